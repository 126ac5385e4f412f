import type { Callable } from "../domain/values";
import type { ExecutionContext } from "../flow";

/** What happened to a function. A context is where it was handed to code that we cannot follow. */
export interface Use {
  readonly node: Callable["node"];
  /** `tried` is a decorator that was followed to its end, so that nothing else calls it. */
  readonly how: "defined" | "followed" | "tried" | ExecutionContext;
}

/** How far a context is from code that must work on an NPU host. 0 for such code. */
export function remotenessOf({ reach, tolerates, isOffNpu, mayBeSkipped, mocked }: ExecutionContext): number {
  const doubts = [tolerates.length > 0, isOffNpu, mocked.length > 0, mayBeSkipped];
  const start = ["live", "guarded", "dormant", "unreachable"].indexOf(reach);
  return doubts.reduce((remoteness, doubt) => 2 * remoteness + Number(doubt), start);
}

/** How each function has been used so far, which decides whether it must also run on its own, and where. */
export class Usage {
  readonly uses: Use[] = [];
  private readonly followed = new Set<Use["node"]>();
  /** The least remote of the contexts in which it was handed on. */
  private readonly escapes = new Map<Use["node"], ExecutionContext>();

  add(node: Use["node"], how: Use["how"]): void {
    this.uses.push({ node, how });
    if (how === "followed" || how === "tried") this.followed.add(node);
    if (how === "defined" || how === "tried") this.escapes.delete(node);
    else if (how !== "followed") {
      const best = this.escapes.get(node);
      if (!best || remotenessOf(how) < remotenessOf(best)) this.escapes.set(node, how);
    }
  }

  /** It has run as a part of its callers, and has no others. */
  isCovered(node: Use["node"]): boolean {
    return this.followed.has(node) && !this.escapes.has(node);
  }

  /** Where to run a function on its own: where it is defined, unless all that may call it is more remote. */
  contextOf({ node, decoration: { context } }: Callable): ExecutionContext {
    const best = this.escapes.get(node);
    return best && remotenessOf(best) > remotenessOf(context) ? best : context;
  }
}
