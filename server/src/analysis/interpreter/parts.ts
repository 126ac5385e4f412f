import type { FunctionDefinition, Node } from "../../syntax/ast";
import { enclosing } from "../../syntax/walk";
import type { Definition, Interpreter } from "./interpreter";
import { Journal, Usage } from "./journal";

/** A stretch of the run. One that is a test's can be run again, from the state that it started in. */
interface Part {
  journal: Journal;
  readonly test?: Definition["callable"]["node"];
  readonly run?: () => void;
}

/** The functions inside helpers that a test has followed, which later tests then need not run on their own. */
function closuresFollowed({ uses }: Journal, test: FunctionDefinition): Set<Node> {
  const isInHelper = (node: Node): boolean => {
    const outer = enclosing(node, "function");
    return outer !== undefined && outer !== test && (enclosing(outer, "function") === undefined || isInHelper(outer));
  };
  return new Set(
    uses.filter(({ node, how }) => (how === "followed" || how === "tried") && isInHelper(node)).map(({ node }) => node),
  );
}

/** A run as a row of journals, in which one test's can be replaced. */
export class Parts {
  private readonly parts: Part[];

  constructor(private readonly machine: Interpreter) {
    this.parts = [{ journal: machine.journal }];
  }

  /** What follows is no test's own. */
  startSetUp(): void {
    this.parts.push({ journal: this.open() });
  }

  runTest({ callable }: Definition, body: () => void): void {
    const { machine } = this;
    const { store, context } = machine;
    const run = (): void => {
      const { store: outerStore, context: outerContext } = machine;
      [machine.store, machine.context] = [store, context];
      body();
      [machine.store, machine.context] = [outerStore, outerContext];
    };
    this.parts.push({ journal: this.open(), test: callable.node, run });
    run();
  }

  /**
   * Runs a test whose body has changed. Gives false if the test has not run before, or if later
   * tests would now run differently.
   */
  rerun(test: FunctionDefinition): boolean {
    const { machine } = this;
    machine.usage = new Usage();
    for (const part of this.parts) {
      if (part.test === test) {
        const before = closuresFollowed(part.journal, test);
        part.journal = this.open();
        part.run?.();
        const now = closuresFollowed(part.journal, test);
        if (now.size !== before.size || [...now].some((node) => !before.has(node))) return false;
      } else for (const use of part.journal.uses) machine.usage.add(use);
    }
    return this.parts.some((part) => part.test === test);
  }

  /** All the journals, and last that of `ending`, which depends on the others and so is never kept. */
  endWith(ending: () => void): Journal[] {
    const last = this.open();
    ending();
    return [...this.parts.map(({ journal }) => journal), last];
  }

  private open(): Journal {
    this.machine.journal = new Journal();
    return this.machine.journal;
  }
}
