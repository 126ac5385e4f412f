import { existsSync } from "node:fs";
import { distance } from "fastest-levenshtein";
import type { Definition } from "../../../facts/api";
import { isNpuPath } from "../../../facts/cuda-names";
import { advice } from "../../../text/advice";
import { type Localized, say, sentences, UserError } from "../../../text/localized";
import type { Config } from "../../../workspace/config/config";
import type { BuildOptions } from "../../../workspace/python";
import { didYouMean } from "../../../workspace/suggest";
import type { Api, Catalog } from "../catalog";
import { leafOf } from "../names";
import type { OwnPythonOptions } from "./own-python";
import type { ProbeAnswer, ProbeRequest } from "./probe";
import { shippedCatalog } from "./tables";

export interface InquiryOptions extends OwnPythonOptions, BuildOptions {
  /** False in a folder whose configuration must not choose a program to run. */
  readonly isTrusted?: boolean;
  /** Whether to record tests too, and which existing ones to take calls from. */
  readonly record?: Pick<ProbeRequest, "testFiles" | "opPlugin"> & {
    findUpstream(): Promise<ProbeRequest["upstream"]>;
  };
  /** What is known already, beyond the shipped data. */
  readonly definitions?: readonly (readonly [string, Definition])[];
}

/** Leaves time to import PyTorch within the 30 seconds that a scaffold may take. */
const secondsToRecord = 20;
const secondsForEachTestFile = 60;

/** What is known of some names: the shipped data, and what the user's Python said if one was chosen. */
export class Inquiry {
  readonly catalog: Catalog;

  constructor(
    readonly answers: readonly ProbeAnswer[] = [],
    /** Why a Python that was chosen gave less than it was asked for. */
    readonly notes: readonly Localized[] = [],
    known: InquiryOptions["definitions"] = [],
  ) {
    const definitions = [...known, ...answers.flatMap((answer) => Object.entries(answer.definitions))];
    this.catalog = definitions.length > 0 ? shippedCatalog().with(definitions) : shippedCatalog();
  }

  answerFor({ name }: Api): ProbeAnswer | undefined {
    return this.answers.find((answer) => answer.name === name);
  }

  /** The names that an unknown one may have been meant for. */
  namesLike(api: Api): string[] {
    return [...(this.answerFor(api)?.siblings ?? []), ...this.catalog.namesLike(api)];
  }

  /** For an unknown name: what to tell the user, and whether it is surely or most likely wrong. */
  doubtAbout(api: Api): { text: Localized; isWrong: boolean } | undefined {
    if (this.catalog.knows(api)) return undefined;
    const answer = this.answerFor(api);
    const known = this.namesLike(api);
    const near = didYouMean(api.name, known, 3) ?? say(".", "。");
    const lacking = answer ? say(` in PyTorch ${answer.torch}`, `（PyTorch ${answer.torch} 中没有）`) : say("", "");
    const text = say(`${api.name} is unknown${lacking.en}${near.en}`, `未知的名称 ${api.name}${lacking.zh}${near.zh}`);
    if (answer) return { text, isWrong: true };
    return {
      text: sentences(text, canAsk(api.name) ? chooseAPython : undefined),
      isWrong: known.some((each) => isSlip(api.name, each)),
    };
  }
}

export const chooseAPython = advice(
  say(
    "npukit can ask PyTorch about it. Name a Python that has PyTorch with --python or the `python` setting.",
    "如需直接查询 PyTorch，请用 --python 或 `python` 设置指定装有它的 Python。",
  ),
  say(
    "npukit can ask PyTorch about it. Use Choose Python to pick one that has PyTorch.",
    "如需直接查询 PyTorch，请用“选择 Python”指定装有它的 Python。",
  ),
);

/** A private name is often a public one with an underscore in front, and that is no slip. */
function isSlip(typed: string, known: string): boolean {
  const privacy = (name: string): string => name.replace(/[^.]+/g, (part) => (part.startsWith("_") ? "_" : ""));
  const most = leafOf(typed).length < 6 ? 1 : 2;
  const swapped = [...typed].some(
    (_, at) => typed.slice(0, at) + typed[at + 1] + typed[at] + typed.slice(at + 2) === known,
  );
  return privacy(typed) === privacy(known) && (swapped || distance(typed.toLowerCase(), known.toLowerCase()) <= most);
}

/** The probe loads no torch_npu, and the stand-in's names are no evidence of the real ones. */
function canAsk(name: string): boolean {
  return name.startsWith("torch.") && !isNpuPath(name) && !name.startsWith("torch.ops.npu.");
}

/** Asks the Python that the user chose, and never one that is merely on PATH. One without PyTorch counts as none. */
export async function inquire(asked: readonly string[], config: Config, options: InquiryOptions): Promise<Inquiry> {
  const { python: flag, editorPython, isTrusted = true, record, definitions, signal, onProgress } = options;
  const isOperator = (name: string): boolean =>
    /^torch_npu\.\w+$/.test(name) && definitions?.some(([each]) => each === name) === true;
  const names = asked.filter((name) => canAsk(name) || isOperator(name));
  if (!isTrusted || !(flag || config.python || editorPython) || names.length === 0)
    return new Inquiry([], [], definitions);
  if (flag && /[\\/]/.test(flag) && !existsSync(flag)) {
    throw new UserError(say(`The Python ${flag} was not found.`, `找不到 Python：${flag}。`));
  }
  const { program, notes } = (await import("./own-python")).ownPython(config, options);
  if (program === undefined) return new Inquiry([], notes, definitions);
  const { buildStandin, choosePython } = await import("../../../workspace/python");
  const { probe } = await import("./probe");
  const note = (error: unknown): undefined => {
    if (!(error instanceof UserError) || signal?.aborted) throw error;
    notes.push(sentences(say("Using the shipped data.", "改用内置数据。"), error.text));
    return undefined;
  };
  const python = await choosePython({}, { python: program }).catch(note);
  if (!python) return new Inquiry([], notes, definitions);
  const canRecord = record && (await buildStandin(python, options).then(() => true, note));
  const testFiles = record?.testFiles ?? [];
  const request = {
    names,
    record: canRecord ? names : [],
    seconds: secondsToRecord + secondsForEachTestFile * testFiles.length,
    testFiles,
    opPlugin: record?.opPlugin,
    upstream: canRecord ? await record.findUpstream() : undefined,
  };
  const answers: ProbeAnswer[] = [];
  const report = (name: string | undefined): void =>
    name
      ? onProgress?.(say(`Asking PyTorch ${python.torch} about ${name}`, `正在向 PyTorch ${python.torch} 查询 ${name}`))
      : undefined;
  report(names[0]);
  try {
    for await (const answer of probe(python.program, request, signal)) report(names[answers.push(answer)]);
  } catch (error) {
    note(error);
  }
  const fault = answers.find((answer) => answer.fault)?.fault;
  if (fault) note(new UserError(say(`No test could be tried: ${fault}`, `无法试运行测试：${fault}`)));
  return new Inquiry(answers, notes, definitions);
}
