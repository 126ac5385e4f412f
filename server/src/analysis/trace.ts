import { isTestName } from "../facts/test-framework";
import { transferModule } from "../facts/transfer";
import type { FunctionDefinition, Module } from "../syntax/ast";
import { enclosing } from "../syntax/walk";
import { globalsDeclaredIn } from "../syntax/words";
import { tensor } from "./domain/values";
import { contextWith, type Flow, type Mention, type Test, type TestClass } from "./flow";
import { importedBases } from "./interpreter/attributes";
import { Interpreter } from "./interpreter/interpreter";
import { bound } from "./interpreter/journal";
import { Parts } from "./interpreter/parts";
import { RootRunner } from "./interpreter/roots";
import { runBlock } from "./interpreter/statements";
import type { Neighbours } from "./neighbours";
import { Process, speaksOfTransfer, stepsUnder, transferMentionsIn } from "./process";
import { relevantFunctions, testsNamedIn } from "./relevance";

export interface TraceOptions {
  readonly neighbours: Neighbours | undefined;
  /** TORCH_TRANSFER_TO_NPU is set outside the file. */
  readonly transferIsOn: boolean;
  /** Only functions that these patterns lead to are run. Undefined runs them all. */
  readonly cues: readonly RegExp[] | undefined;
  /** `mentions` will be read. They are most of a flow's size, so otherwise a second run notes them when they are. */
  readonly needsNames: boolean;
}

/** Follows a file as an NPU host with no CUDA would run it. Nothing is executed. */
export class Trace {
  flow: Flow;
  private readonly machine: Interpreter;
  private readonly parts: Parts;
  private readonly runner: RootRunner;
  private readonly definitions: Pick<Flow, "classes" | "tests">;
  private readonly premises: string;

  /** `wanted` is run whatever the cues. */
  constructor(
    private readonly module: Module,
    private readonly options: TraceOptions,
    wanted?: FunctionDefinition,
  ) {
    this.machine = runTopLevel(module, options);
    this.definitions = testsOf(this.machine);
    this.premises = this.currentPremises();
    // transfer_to_npu changes calls that name no device, such as torch.jit.script.
    const isRelevant =
      options.cues && !this.machine.context.transfer ? relevantFunctions(module, options.cues) : undefined;
    this.parts = new Parts(this.machine);
    this.runner = new RootRunner(this.machine, this.parts, (node) => node === wanted || (isRelevant?.(node) ?? true));
    this.runner.runTests();
    this.flow = this.finish();
  }

  /**
   * Brings the flow up to date after the body of one function has changed. That can be done for a test that no other
   * code depends on. Otherwise it gives false, and the trace is of no more use.
   */
  rerun(edited: FunctionDefinition): boolean {
    const { module } = this;
    // A branch at the top level is judged by what its functions hold.
    const isPlain = edited.parent === module || (edited.parent?.kind === "class" && edited.parent.parent === module);
    const isOnItsOwn = isPlain && !testsNamedIn(module.text).has(edited.name.id) && !speaksOfTransfer(module, edited);
    if (!isOnItsOwn || !this.keepsPremises() || !this.parts.rerun(edited)) return false;
    this.flow = this.finish();
    return this.keepsPremises();
  }

  private keepsPremises(): boolean {
    return !this.machine.isEntangled && this.currentPremises() === this.premises;
  }

  /** What every test's run starts from, and some test might change. */
  private currentPremises(): string {
    const { process, genericClasses, starImports } = this.machine;
    const { module } = this;
    const fromText = [runsItself(module), transferMentionsIn(module.text), globalsDeclaredIn(module.text)];
    return [...fromText, process.state, genericClasses.size, starImports.length].join();
  }

  private finish(): Flow {
    const { module, options } = this;
    const events = bound(this.parts.endWith(() => this.runner.runHelpers()));
    let mentions = options.needsNames ? events.mentions : undefined;
    return {
      ...events,
      ...this.definitions,
      process: this.machine.process,
      get mentions(): Mention[] {
        mentions ??= new Trace(module, { ...options, needsNames: true }).flow.mentions;
        return mentions;
      },
    };
  }
}

function runsItself({ text, body }: Module): boolean {
  return /\b(run_tests|main)\(/.test(text.slice(body.at(-1)?.start));
}

function runTopLevel(module: Module, { neighbours, transferIsOn, needsNames }: TraceOptions): Interpreter {
  const process = new Process(transferIsOn);
  for (const conftest of neighbours?.conftests() ?? []) process.run(conftest);
  // A file that runs itself has no collector, and looking for one costs.
  const collector = runsItself(module) ? undefined : neighbours?.collector();
  if (collector) process.run(collector.file, collector.module);

  const machine = new Interpreter(module, process, neighbours, needsNames);
  machine.store.set(machine.defaultDevice, tensor({ place: "cpu", by: module, asCuda: false }));
  runBlock(machine, module.body);
  machine.exit = undefined;

  if (collector) process.run(collector.file);
  if (!process.transfer && speaksOfTransfer(module, module)) {
    // An import in any function patches the whole process, and we cannot tell which test runs first.
    const step = stepsUnder(module, module).find(
      (each) => "module" in each && each.module === transferModule && enclosing(each.node, "function"),
    );
    if (step) process.take(step, neighbours);
  }
  machine.context = contextWith(machine.context, { transfer: process.transfer !== undefined });
  return machine;
}

function testsOf(machine: Interpreter): Pick<Flow, "classes" | "tests"> {
  const classes = new Map(
    [...machine.classes.values()].map((type): [unknown, TestClass] => {
      const bases = importedBases(type);
      return [type, { node: type.node, bases, isDeviceGeneric: machine.genericClasses.has(type.node) }];
    }),
  );
  const tests: Test[] = [];
  for (const {
    callable: { node },
    owner,
    context,
  } of machine.definitions.values()) {
    if (node.kind === "function" && isTestName(node.name.id) && !enclosing(node, "function"))
      tests.push({ node, owner: classes.get(owner), context });
  }
  return { classes: [...classes.values()], tests };
}
