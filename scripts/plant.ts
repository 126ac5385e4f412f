import path from "node:path";
import { Option, program } from "commander";
import { check } from "../server/src/engine/check";
import { defaultSettings } from "../server/src/engine/settings";
import { engineReady } from "../server/src/features/check/io/check";
import type { Call, Module, Node } from "../server/src/syntax/ast";
import { nameSpan } from "../server/src/syntax/edits";
import { parseModule } from "../server/src/syntax/module";
import { descendants, dottedName, enclosing, literalText, siblingsOf } from "../server/src/syntax/walk";
import { applyEdits, type Edit, replace } from "../server/src/text/edits";
import { Lines } from "../server/src/text/lines";
import { filesIn } from "../server/src/workspace/files/find";
import { sourceAt } from "../server/src/workspace/files/neighbours";
import { readSource } from "../server/src/workspace/files/read";
import { diskForOnePass } from "../server/src/workspace/files/tree";

// Plants one fault in each real file that has a place for it, and counts how many a check finds. No file is written.

function isMove({ callee, args, keywords }: Call, device: string): boolean {
  if (callee.kind !== "attribute" || keywords.length > 0) return false;
  return callee.name === device
    ? args.length === 0
    : callee.name === "to" && args.length === 1 && literalText(args[0]) === device;
}

function dropped(move: Call): Edit[] {
  return move.callee.kind === "attribute"
    ? [replace({ start: move.start + move.callee.objectLength, end: move.end }, "")]
    : [];
}

/** In one expression, or through a name that the next statement reads. */
function isFollowedByNumpy({ parent }: Node): boolean {
  if (parent?.kind === "assignment") {
    const siblings = siblingsOf(parent);
    const next = siblings[siblings.indexOf(parent) + 1];
    const name = parent.targets[0] && dottedName(parent.targets[0]);
    return (next ? descendants(next) : []).some(
      (each) =>
        each.kind === "name" && each.id === name && each.parent?.kind === "attribute" && isFollowedByNumpy(each),
    );
  }
  if (parent?.kind !== "attribute" || !parent.parent) return false;
  return parent.name === "numpy" || (parent.name === "detach" && isFollowedByNumpy(parent.parent));
}

/** Each gives the edit for a call, if that is a place for its fault. */
const faults: Readonly<Record<string, (call: Call) => Edit[]>> = {
  // In a helper of that name, the value is on the NPU by the author's own word.
  "dropped-cpu": (call: Call): Edit[] =>
    isMove(call, "cpu") && isFollowedByNumpy(call) && enclosing(call, "function")?.name.id.startsWith("npu_")
      ? dropped(call)
      : [],
  // The value may be on the CPU already, so some of these are no faults.
  "dropped-any-cpu": (call: Call): Edit[] => (isMove(call, "cpu") && isFollowedByNumpy(call) ? dropped(call) : []),
  "dropped-npu": (call: Call): Edit[] => (isMove(call, "npu") ? dropped(call) : []),
  cuda: (call: Call): Edit[] =>
    call.callee.kind === "attribute" && call.callee.name === "npu" && isMove(call, "npu")
      ? [replace(nameSpan(call.callee), "cuda")]
      : [],
};

/** All of a file's places, or the middle one. */
function placesIn(module: Module, fault: (call: Call) => Edit[], isEvery = false): Edit[] {
  const edits = descendants(module).flatMap((node) => (node.kind === "call" ? fault(node) : []));
  return edits.filter((_, index) => isEvery || index === Math.floor(edits.length / 2));
}

async function plant(dir: string, options: { fault?: string[]; missed?: boolean; every?: boolean }): Promise<void> {
  await engineReady();
  const tree = diskForOnePass();
  const faultCount = (file: string, text: string): number =>
    check(sourceAt(file, text, tree), defaultSettings).findings.filter(
      ({ severity }) => severity === "error" || severity === "warning",
    ).length;
  const tallies = (options.fault ?? Object.keys(faults)).map((name) => ({ name, planted: 0, found: 0 }));
  // npm runs a script in the package's folder; the path is from where the user typed it.
  for (const file of await filesIn(path.resolve(process.env.INIT_CWD ?? ".", dir))) {
    const text = file.endsWith(".py") ? readSource(file).text : "";
    const module = parseModule(text);
    let before: number | undefined;
    for (const tally of tallies) {
      for (const edit of placesIn(module, faults[tally.name] ?? ((): Edit[] => []), options.every)) {
        before ??= faultCount(file, text);
        tally.planted++;
        if (faultCount(file, applyEdits(text, [edit])) > before) tally.found++;
        else if (options.missed)
          console.log(`${tally.name} ${file}:${new Lines(text).positionAt(edit.start).line + 1}`);
      }
    }
  }
  for (const { name, planted, found } of tallies)
    console.log(
      `${name}: found ${found} of ${planted}${planted > 0 ? ` (${((100 * found) / planted).toFixed(1)}%)` : ""}`,
    );
}

void program
  .name("npm run plant --")
  .description("Plant faults in a folder's tests, one in each file, and give the share that a check finds.")
  .argument("<dir>")
  .addOption(new Option("--fault <kind...>", "plant just these").choices(Object.keys(faults)))
  .option("--every", "plant at each place in turn, not just one in each file")
  .option("--missed", "list the places where nothing was found")
  .action(plant)
  .parseAsync();
