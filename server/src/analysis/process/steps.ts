import { basename } from "node:path";
import { setsDefaultDevice } from "../../facts/operations";
import { transferVariable } from "../../facts/transfer";
import type { Neighbours } from "../../semantic/project";
import { isTestName } from "../../semantic/tests";
import type { Module, Node, Section } from "../../syntax/ast";
import { textOf } from "../../syntax/edits";
import { environmentSettings } from "../../syntax/environment";
import { modulesLoadedBy, neverRunsOnImport } from "../../syntax/imports";
import { withinLimits } from "../../syntax/limits";
import { descendants, literalText, outerFunctions } from "../../syntax/walk";
import { rememberedWeakly } from "../../text/remembered";

/** Something that a file does to its process: it loads a module, or it sets the transfer variable. */
export type Step =
  | { readonly module: string; readonly files: readonly string[]; readonly node: Node }
  | { readonly asksForTransfer: boolean; readonly node: Node };

export function stepsAt(node: Node, neighbours: Neighbours | undefined): Step[] {
  const steps = modulesLoadedBy(node).map(
    (module): Step => ({ module, files: neighbours?.imported(module).map(({ file }) => file) ?? [], node }),
  );
  for (const { name, value } of environmentSettings(node)) {
    if (name === transferVariable) steps.push(transferRequest(literalText(value), node));
  }
  return steps;
}

/** A value that we cannot read is taken to ask for it: nothing else is worth setting. */
export function transferRequest(value: string | undefined, node: Node): Step {
  return { asksForTransfer: (value ?? "1") === "1", node };
}

/** What importing one of the project's files does by itself. */
export interface Loading {
  readonly steps: readonly Step[];
  readonly maySetDefaultDevice: boolean;
}

export function loadingOf(neighbours: Neighbours): Loading | undefined {
  const { file, revision } = neighbours;
  return revision.memoized("loading", file, () => {
    const module = neighbours.module();
    if (!module) return undefined;
    const nodes = withinLimits(() => module.sections.flatMap((section) => nodesRunBy(module, section))) ?? [];
    return {
      steps: nodes.flatMap((node) => stepsAt(node, neighbours)),
      maySetDefaultDevice: !isTestName(basename(file)) && setsDefaultDevice.test(module.text),
    };
  });
}

/** A function or a class is taken to run if it speaks of transfer_to_npu. */
function nodesRunBy(module: Module, section: Section): Node[] {
  const speaksOfTransfer = (span: Node | Section): boolean => /transfer_to_npu/i.test(textOf(module, span));
  if (!speaksOfTransfer(section) && (section.defines || !textOf(module, section).includes("import"))) return [];
  const runs = (node: Node): boolean => (node.kind === "function" ? speaksOfTransfer(node) : !neverRunsOnImport(node));
  return section.statements().flatMap((statement) => (runs(statement) ? descendants(statement, runs) : []));
}

/** The statements and calls with which the checked file's functions import something. */
export const importsInFunctions = rememberedWeakly((module: Module): readonly Node[] =>
  outerFunctions(module.body)
    .filter((node) => textOf(module, node).includes("import") && !isOnlyUnderMain(node))
    .flatMap((node) => descendants(node, (each) => !neverRunsOnImport(each)))
    .filter((node) => modulesLoadedBy(node).length > 0),
);

function isOnlyUnderMain({ parent }: Node): boolean {
  return parent !== undefined && (neverRunsOnImport(parent) || isOnlyUnderMain(parent));
}
