import path from "node:path";
import { blanksIn, scaffold } from "../../features/scaffold/file";
import { createFile, homeOf, proposedPath, scaffoldOptions } from "../../features/scaffold/io/new-test";
import { existingTests, prepare } from "../../features/scaffold/io/prepare";
import { applyEdits } from "../../text/edits";
import { type Localized, say } from "../../text/localized";
import { configIn } from "../../workspace/config/load";
import { fileError } from "../../workspace/files/errors";
import { displayPath } from "../../workspace/files/paths";
import { readSource } from "../../workspace/files/read";
import type { Terminal } from "../terminal";

interface Options {
  readonly out?: string;
  readonly append?: string;
  readonly python?: string;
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
  const existing = options.append === undefined ? undefined : readSource(options.append);
  if (existing && !existing.path.endsWith(".py"))
    throw fileError(existing.path, say("it is no .py file", "这不是 .py 文件"));
  const testFiles = options.fromTests?.map((file) => path.resolve(readSource(file).path));

  const cancel = new AbortController();
  process.once("SIGINT", () => cancel.abort());
  const prepared = await prepare(names, config, { ...options, testFiles, signal: cancel.signal, onProgress: tell });
  const { catalog, subjects } = prepared;
  const remarks = [...prepared.remarks, ...(await existingTests(prepared, home, cancel.signal))];
  const written = scaffoldOptions(config, home, language);
  const file = named ?? proposedPath(subjects[0]?.asked ?? catalog.lookUp(""), home, folder);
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
