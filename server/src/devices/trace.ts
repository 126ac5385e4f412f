import { isTestName } from "../facts/test-framework";
import { transferModule } from "../facts/transfer";
import type { Module } from "../python/ast";
import { enclosing } from "../python/walk";
import { type Flow, type Mention, siteWith, type Test, type TestClass } from "./flow";
import type { Neighbours } from "./neighbours";
import { Process, stepsUnder } from "./process";
import { relevantFunctions } from "./relevance";
import { importedBases } from "./run/attributes";
import { Machine } from "./run/machine";
import { RootRunner } from "./run/roots";
import { runBlock } from "./run/statements";
import { tensor } from "./values";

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
export function trace(module: Module, options: TraceOptions): Flow {
  const { neighbours, transferIsOn, cues, needsNames } = options;
  const process = new Process(transferIsOn);
  for (const conftest of neighbours?.conftests() ?? []) process.run(conftest);
  // A file that runs itself has no collector, and looking for one costs.
  const runsItself = /\b(run_tests|main)\(/.test(module.text.slice(module.body.at(-1)?.start));
  const collector = runsItself ? undefined : neighbours?.collector();
  if (collector) process.run(collector.file, collector.module);

  const machine = new Machine(module, process, neighbours, needsNames);
  machine.store.set(machine.defaultDevice, tensor({ place: "cpu", by: module, asCuda: false }));
  runBlock(machine, module.body);
  machine.exit = undefined;

  if (collector) process.run(collector.file);
  if (!process.transfer && module.text.includes("transfer_to_npu")) {
    // An import in any function patches the whole process, and we cannot tell which test runs first.
    const step = stepsUnder(module, module).find(
      (each) => "module" in each && each.module === transferModule && enclosing(each.node, "function"),
    );
    if (step) process.take(step, neighbours);
  }
  const transfer = process.transfer !== undefined;
  machine.site = siteWith(machine.site, { transfer });
  const { classes, tests } = testsOf(machine);
  // transfer_to_npu changes calls that name no device, such as torch.jit.script.
  new RootRunner(machine, cues && !transfer ? relevantFunctions(module, cues) : (): boolean => true).run();
  const { decidingProbes, probesBesideNpu } = machine;
  let mentions = needsNames ? machine.events.mentions : undefined;
  return {
    ...machine.events,
    process,
    decidingProbes,
    probesBesideNpu,
    classes,
    tests,
    get mentions(): Mention[] {
      mentions ??= trace(module, { ...options, needsNames: true }).mentions;
      return mentions;
    },
  };
}

function testsOf(machine: Machine): Pick<Flow, "classes" | "tests"> {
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
    site,
  } of machine.definitions.values()) {
    if (node.kind === "function" && isTestName(node.name.id) && !enclosing(node, "function"))
      tests.push({ node, owner: classes.get(owner), site });
  }
  return { classes: [...classes.values()], tests };
}
