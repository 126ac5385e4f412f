import { existsSync } from "node:fs";
import path from "node:path";
import type { Recording } from "../../../facts/recordings";
import { advice } from "../../../text/advice";
import { type Localized, say, sentences, UserError } from "../../../text/localized";
import type { Config } from "../../../workspace/config/config";
import { relativePath } from "../../../workspace/files/paths";
import type { Api, Catalog } from "../../api/catalog";
import { checkoutFor } from "../../api/io/checkout";
import { chooseAPython, type Inquiry, type InquiryOptions, inquire } from "../../api/io/inquiry";
import { shippedCatalog, shippedRecordings } from "../../api/io/tables";
import { gapsOf } from "../gaps";
import { type Subject, subjectsOf } from "../subject";
import type { Home } from "./new-test";

export interface PrepareOptions extends Omit<InquiryOptions, "record"> {
  /** Write a test of a name that seems not to exist. */
  readonly force?: boolean;
  readonly testFiles?: readonly string[];
  /** With which the tests must pass too. */
  readonly otherPythons?: readonly string[];
}

export interface Prepared {
  readonly catalog: Catalog;
  readonly subjects: readonly Subject[];
  /** What the user should know of the tests that they are about to get. */
  readonly remarks: readonly Localized[];
}

function isBetter(a: Recording, b: Recording): boolean {
  const gain = (a.lines?.[0] ?? 0) - (b.lines?.[0] ?? 0) || (b.survivors?.length ?? 0) - (a.survivors?.length ?? 0);
  return gain > 0;
}

/**
 * What the user's PyTorch has just passed, unless the shipped tests are of that release and as good: those have passed
 * on other releases too. Another alias's shipped tests serve as well.
 */
function recordingOf(api: Api, inquiry: Inquiry, hasOwnCalls: boolean): Subject["recording"] {
  const { recording, torch = "" } = inquiry.answerFor(api) ?? {};
  const { apis, torch: shippedTorch } = shippedRecordings();
  const name = [api.name, ...inquiry.catalog.spellingsOf(api)].find((each) => Object.hasOwn(apis, each));
  const shipped = name === undefined ? undefined : apis[name];
  const isOwn = hasOwnCalls || torch !== shippedTorch || !api.name.startsWith("torch.");
  if (recording && (!shipped || isOwn || isBetter(recording, shipped))) return { ...recording, torch };
  return shipped && { ...shipped, torch: shippedTorch };
}

function remarksOn({ asked, tested, recording }: Subject, inquiry: Inquiry, force: boolean): Localized[] {
  const doubt = inquiry.doubtAbout(asked);
  if (doubt?.isWrong && !force) {
    const flag = say("--force writes its test all the same.", "如仍要生成测试，请加 --force。");
    throw new UserError(advice(sentences(doubt.text, flag), doubt.text), "force");
  }
  if (doubt) return [doubt.text];
  const torch = inquiry.answerFor(tested)?.torch;
  const { name } = tested;
  if (!recording) {
    const none = say(`No test of ${name} could be recorded.`, `未能为 ${name} 录制测试。`);
    return [
      torch || inquiry.catalog.listedName(asked) || !name.startsWith("torch.") ? none : sentences(none, chooseAPython),
    ];
  }
  const constant = say(
    `${name} has but one answer, so its tests cannot tell it from a constant.`,
    `${name} 只有一种结果，因此其测试无法将它与常量区分。`,
  );
  const untried = say(
    `The tests of ${name} are those shipped for PyTorch ${recording.torch}; none could be recorded from ${torch}.`,
    `${name} 的测试是内置的 PyTorch ${recording.torch} 版本；未能从 ${torch} 录制。`,
  );
  const { length } = gapsOf(name, recording);
  const partial = say(
    `Mutants and branches of ${name} that its tests miss: ${length}. "npukit audit" lists them.`,
    `${name} 的测试遗漏了 ${length} 个变异体或分支；可运行“npukit audit”查看。`,
  );
  return [
    ...(recording.isConstant ? [constant] : []),
    ...(length > 0 ? [partial] : []),
    ...(torch && torch !== recording.torch ? [untried] : []),
  ];
}

/** The subjects, with only what all the Pythons agree on. */
async function agreed(
  subjects: readonly Subject[],
  { python = "", otherPythons = [], ...options }: PrepareOptions,
): Promise<{ subjects: readonly Subject[]; remarks: Localized[] }> {
  if (otherPythons.length === 0) return { subjects, remarks: [] };
  const given = Object.fromEntries(
    subjects.flatMap(({ tested, recording }) => (recording ? [[tested.name, recording]] : [])),
  );
  const { recordings, answers } = await (await import("./agreement")).agreedBy(
    [python, ...otherPythons],
    given,
    options,
  );
  return {
    subjects: subjects.map((each) => {
      const recording = recordings[each.tested.name];
      return { ...each, recording: recording && each.recording && { ...recording, torch: each.recording.torch } };
    }),
    remarks: answers
      .filter(({ name, definitions }) => !definitions[name])
      .map(({ name, torch }) => say(`PyTorch ${torch} does not have ${name}.`, `PyTorch ${torch} 中没有 ${name}。`)),
  };
}

/** Finds the tests of some APIs. Throws a UserError for a name that is refused. */
export async function prepare(
  names: readonly string[],
  config: Config,
  home: Home,
  options: PrepareOptions,
): Promise<Prepared> {
  const { testFiles = [], force = false } = options;
  const tested = subjectsOf(shippedCatalog(), names).map((subject) => subject.tested);
  const checkout = home.repository === "torch_npu" ? home.root : checkoutFor(home.folder, config);
  const opPlugin =
    home.repository === "op-plugin" ? home.root : checkout && path.join(checkout, "third_party/op-plugin");
  const ofNpu = tested.map(({ name }) => name).filter((name) => /^torch(_npu|\.npu)\./.test(name));
  const definitions =
    ofNpu.length > 0 && home.root
      ? await (await import("./checkout-names")).definitionsInCheckouts(ofNpu, checkout, opPlugin)
      : [];
  const { upstream } = config;
  const findUpstream = async (): Promise<Record<string, Record<string, string[]>>> =>
    upstream ? (await import("./upstream-tests")).upstreamTests(shippedCatalog(), tested, upstream, home.folder) : {};
  const inquiry = await inquire(
    tested.map(({ name }) => name),
    config,
    { ...options, definitions, record: { testFiles, findUpstream, opPlugin } },
  );
  const recorded = subjectsOf(inquiry.catalog, names).map((each) => ({
    ...each,
    recording: recordingOf(each.tested, inquiry, testFiles.length > 0),
  }));
  const { subjects, remarks } = await agreed(recorded, options);
  return {
    catalog: inquiry.catalog,
    subjects,
    remarks: [...inquiry.notes, ...remarks, ...subjects.flatMap((subject) => remarksOn(subject, inquiry, force))],
  };
}

/** Whether the checkout tests these APIs already. */
export async function existingTests(
  { catalog, subjects }: Prepared,
  { root }: Home,
  signal?: AbortSignal,
): Promise<Localized[]> {
  if (root === undefined || !existsSync(path.join(root, "test"))) return [];
  const { firstDirectTest } = await import("../../usage/io/find-tests");
  const remarks: Localized[] = [];
  for (const { asked } of subjects) {
    const { name } = asked;
    const { hit, isComplete } = await firstDirectTest(catalog, asked, path.join(root, "test"), signal);
    const place = hit && `${relativePath(root, hit.file)}:${hit.range.start.line + 1} (${hit.test})`;
    if (place) remarks.push(say(`${name} already has a direct test: ${place}.`, `${name} 已有直接测试：${place}。`));
    else if (!isComplete) {
      remarks.push(
        say(
          `No direct test of ${name} was found, but some of the checkout's files could not be read.`,
          `未找到 ${name} 的直接测试，但代码目录中有些文件无法读取。`,
        ),
      );
    }
  }
  return remarks;
}
