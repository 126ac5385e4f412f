import type { MessagePort } from "node:worker_threads";
import type { Diagnostic } from "vscode-languageserver/node";
import { checkText, isPatch, settingsOf } from "../features/check/io/check";
import { checkPatchFile } from "../features/patch/io/check";
import { pristineCommit } from "../features/patch/io/upstream";
import { type FileTree, RecordingTree } from "../semantic/files";
import { Lines } from "../text/lines";
import { type Language, type Localized, UserError } from "../text/localized";
import { remembered } from "../text/remembered";
import { fileError } from "../workspace/files/errors";
import { digestOf, type Fingerprint, Fingerprints } from "../workspace/files/fingerprint";
import { readSource } from "../workspace/files/read";
import { diskForOnePass, orNothing } from "../workspace/files/tree";
import type { ConfiguredFile } from "../workspace/search";
import { diagnosticOf } from "./findings";
import { uriOf } from "./uris";

/** All that a file's findings were worked out from. */
export interface Basis {
  /** A digest of its text and its configuration and, for a patch, of the upstream commit. */
  readonly own: string;
  readonly reads: Fingerprint;
}

export interface CheckJob {
  /** A file whose `basis` still stands is passed over. */
  readonly files: readonly (ConfiguredFile & { readonly basis: Basis | undefined })[];
  /** The editor's texts, which stand in for those on the disk. */
  readonly openTexts: ReadonlyMap<string, string>;
  readonly language: Language;
}

export interface FileResult {
  readonly path: string;
  readonly diagnostics: Diagnostic[];
  readonly failures: readonly { readonly rule: string; readonly error: unknown }[];
  /** Absent if it could not be checked. */
  readonly basis?: Basis;
  /** Why the file could not be checked. */
  readonly refusal?: Localized;
}

/** Runs in a thread of its own, so that typing and hovering never wait for it. Posts one result for each file that it checks. */
export async function runCheckJob(job: CheckJob, port: MessagePort): Promise<void> {
  const disk = diskForOnePass();
  const tree: FileTree = { ...disk, textOf: (file: string) => job.openTexts.get(file) ?? disk.textOf(file) };
  const fingerprints = new Fingerprints(tree);
  const commitIn = remembered(orNothing(pristineCommit));
  for (const { path, config, basis } of job.files) {
    let text = job.openTexts.get(path);
    try {
      // An editor does not count a BOM as a column.
      text ??= readSource(path).text.replace(/^\uFEFF/, "");
      const upstream = isPatch(path) && config.upstream && commitIn(config.upstream);
      const own = digestOf(JSON.stringify([config, upstream]) + text);
      if (basis?.own === own && fingerprints.isValid(basis.reads)) continue;
      const recording = new RecordingTree(tree);
      const result = await checkOne({ path, config }, text, recording, job.language);
      port.postMessage({ ...result, basis: { own, reads: fingerprints.of(recording) } } satisfies FileResult);
    } catch (error) {
      port.postMessage(failed(path, error, text !== undefined));
    }
  }
}

async function checkOne(
  { path, config }: ConfiguredFile,
  text: string,
  tree: FileTree,
  language: Language,
): Promise<FileResult> {
  const { findings, failures } = isPatch(path)
    ? checkPatchFile(path, text, config.upstream, await settingsOf(config), tree)
    : await checkText(path, text, config, tree);
  const document = { uri: uriOf(path), lines: new Lines(text) };
  const diagnostics = findings.map((finding) => diagnosticOf(finding, document, language));
  return { path, failures, diagnostics };
}

function failed(path: string, error: unknown, wasRead: boolean): FileResult {
  if (!(error instanceof UserError)) return { path, diagnostics: [], failures: [{ rule: "check", error }] };
  // Only the reader's errors name the file already.
  return { path, diagnostics: [], failures: [], refusal: (wasRead ? fileError(path, error.text) : error).text };
}
