import type { MessagePort } from "node:worker_threads";
import type { Diagnostic } from "vscode-languageserver/node";
import { checkText } from "../features/check/io/check";
import { Lines } from "../text/lines";
import { type Language, type Localized, UserError } from "../text/localized";
import { fileError } from "../workspace/files/errors";
import { readSource } from "../workspace/files/read";
import { diskForOnePass, type FileTree } from "../workspace/files/tree";
import type { ConfiguredFile } from "../workspace/search";
import { diagnosticOf } from "./findings";
import { uriOf } from "./uris";

export interface CheckJob {
  readonly files: readonly ConfiguredFile[];
  /** The editor's texts, which stand in for those on the disk. */
  readonly openTexts: ReadonlyMap<string, string>;
  readonly language: Language;
}

export interface FileResult {
  readonly path: string;
  readonly diagnostics: Diagnostic[];
  readonly failures: readonly { readonly rule: string; readonly error: unknown }[];
  /** Why the file could not be checked. */
  readonly refusal?: Localized;
}

/** Runs in a thread of its own, so that typing and hovering never wait for it. Posts one result a file. */
export async function runCheckJob(job: CheckJob, port: MessagePort): Promise<void> {
  const disk = diskForOnePass();
  const tree: FileTree = { ...disk, textOf: (file: string) => job.openTexts.get(file) ?? disk.textOf(file) };
  for (const file of job.files) port.postMessage(await checkOne(file, tree, job));
}

async function checkOne(
  { path, config }: ConfiguredFile,
  tree: FileTree,
  { openTexts, language }: CheckJob,
): Promise<FileResult> {
  let text = openTexts.get(path);
  try {
    // An editor does not count a BOM as a column.
    text ??= readSource(path).text.replace(/^\uFEFF/, "");
    const { findings, failures } = await checkText(path, text, config, tree);
    const document = { uri: uriOf(path), lines: new Lines(text) };
    return { path, failures, diagnostics: findings.map((finding) => diagnosticOf(finding, document, language)) };
  } catch (error) {
    if (!(error instanceof UserError)) return { path, diagnostics: [], failures: [{ rule: "check", error }] };
    // Only the reader's errors name the file already.
    const refusal = (text === undefined ? error : fileError(path, error.text)).text;
    return { path, diagnostics: [], failures: [], refusal };
  }
}
