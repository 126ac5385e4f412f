import path from "node:path";
import { shippedCatalog } from "../../features/api/io/tables";
import { blanksIn, scaffold } from "../../features/scaffold/file";
import { createFile, homeOf, scaffoldOptions } from "../../features/scaffold/io/new-test";
import { assertRunByCi, placeFor } from "../../features/scaffold/io/placement";
import { existingTests, prepare } from "../../features/scaffold/io/prepare";
import { subjectsOf } from "../../features/scaffold/subject";
import { applyEdits } from "../../text/edits";
import { type Localized, say, UserError } from "../../text/localized";
import { configIn } from "../../workspace/config/load";
import { fileError } from "../../workspace/files/errors";
import { displayPath } from "../../workspace/files/paths";
import { readSource } from "../../workspace/files/read";
import type { Terminal } from "../terminal";

interface Options {
  readonly out?: string;
  readonly append?: string;
  readonly python?: readonly string[];
  readonly fromTests?: readonly string[];
  readonly force?: boolean;
  readonly format: string;
}

/** Writes a new test file, or adds to one, and prints its path. */
export async function newTest(names: readonly string[], options: Options, terminal: Terminal): Promise<number> {
  const { language } = terminal;
  const tell = (text: Localized): void => terminal.err(`${text[language]}\n`);
  const named = options.append ?? options.out;
  const folder = named === undefined ? "." : path.dirname(named);
  const config = await configIn(folder);
  const home = homeOf(folder, config);
  const [first] = subjectsOf(shippedCatalog(), names);
  const { file, exists } =
    named === undefined
      ? await placeFor(first?.asked ?? shippedCatalog().lookUp(""), home, folder)
      : { file: named, exists: options.append !== undefined };
  assertRunByCi(file, home);
  const existing = exists ? readSource(file) : undefined;
  if (existing && !existing.path.endsWith(".py"))
    throw fileError(existing.path, say("it is no .py file", "这不是 .py 文件"));
  const testFiles = options.fromTests?.map((file) => path.resolve(readSource(file).path));

  const cancel = new AbortController();
  process.once("SIGINT", () => cancel.abort());
  const [python, ...otherPythons] = options.python ?? [];
  if (options.python?.includes("")) throw new UserError(say("the value of --python is empty", "--python 的取值为空"));
  const asking = { force: options.force, python, otherPythons, testFiles, signal: cancel.signal, onProgress: tell };
  const prepared = await prepare(names, config, home, asking);
  const { catalog, subjects } = prepared;
  const remarks = [...prepared.remarks, ...(await existingTests(prepared, home, cancel.signal))];
  const written = scaffoldOptions(config, home, language);
  let added: string;
  if (existing) {
    await (await import("../../features/check/io/check")).engineReady();
    const { additionTo } = await import("../../features/scaffold/io/append");
    const { setUp, tests } = additionTo(existing.text, prepared, written);
    await (await import("../../workspace/files/write")).replaceSource(
      existing,
      applyEdits(existing.text, [...setUp, tests]),
    );
    added = tests.text;
  } else {
    added = scaffold(catalog, subjects, written);
    await createFile(file, added);
  }
  if (exists && named === undefined) {
    remarks.unshift(
      say(
        "Added to the file that tests this module already. --out writes a new one.",
        "已添加到该模块现有的测试文件中。如需新建文件，请用 --out。",
      ),
    );
  }
  const blanks = blanksIn(added);
  const result = { file: displayPath(file), blanks, remarks: remarks.map((remark) => remark[language]) };
  terminal.out(`${options.format === "json" ? JSON.stringify(result, null, 2) : result.file}\n`);
  remarks.forEach(tell);
  const toDo = say(
    `The file fails until you fill in its TODO ${blanks === 1 ? "line" : `lines (${blanks})`}.`,
    `填写其中的 ${blanks} 处 TODO 之前，该文件的测试会失败。`,
  );
  if (blanks > 0) tell(toDo);
  return 0;
}
