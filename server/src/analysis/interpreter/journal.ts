import type { Expression, FunctionDefinition, Lambda } from "../../syntax/ast";
import type { Events, ExecutionContext, Flow } from "../flow";

/** What happened to a function. A context is where it was handed to code that we cannot follow. */
export interface Use {
  readonly node: FunctionDefinition | Lambda;
  /** `tried` is a decorator that was followed to its end, so that nothing else calls it. */
  readonly how: "defined" | "followed" | "tried" | ExecutionContext;
}

/** What one part of a run has recorded. Each test has its own, so that it can be run again alone. */
export class Journal {
  readonly events = noEvents();
  readonly decidingProbes: Expression[] = [];
  readonly probesBesideNpu: Expression[] = [];
  readonly uses: Use[] = [];

  /** Takes back the events since a mark. */
  mark(): () => void {
    const lists: unknown[][] = Object.values(this.events);
    const lengths = lists.map((list) => list.length);
    return (): void => {
      for (const [index, list] of lists.entries()) list.length = lengths[index] ?? 0;
    };
  }
}

function noEvents(): Events {
  return {
    calls: [],
    mentions: [],
    references: [],
    operations: [],
    comparisons: [],
    cudaTests: [],
    layerCalls: [],
    deviceScopes: [],
    guards: [],
    hiddenNpuBranches: [],
  };
}

/** The journals as one. */
export function bound(journals: readonly Journal[]): Events & Pick<Flow, "decidingProbes" | "probesBesideNpu"> {
  const events = noEvents();
  for (const key of Object.keys(events) as (keyof Events)[]) {
    const all: unknown[] = events[key];
    for (const journal of journals) for (const event of journal.events[key]) all.push(event);
  }
  const decidingProbes = new Set(journals.flatMap((journal) => journal.decidingProbes));
  return {
    ...events,
    decidingProbes,
    probesBesideNpu: new Set(journals.flatMap((journal) => journal.probesBesideNpu)),
  };
}

/** How each function has been used so far. */
export class Usage {
  private readonly followed = new Set<Use["node"]>();
  private readonly escapes = new Map<Use["node"], ExecutionContext[]>();

  add({ node, how }: Use): void {
    if (how === "followed" || how === "tried") this.followed.add(node);
    if (how === "defined" || how === "tried") this.escapes.delete(node);
    else if (how !== "followed") this.escapes.get(node)?.push(how) ?? this.escapes.set(node, [how]);
  }

  escapesOf(node: Use["node"]): readonly ExecutionContext[] {
    return this.escapes.get(node) ?? [];
  }

  /** It has run as a part of its callers, and has no others. */
  isCovered(node: Use["node"]): boolean {
    return this.followed.has(node) && !this.escapes.has(node);
  }
}
