import { existsSync } from "node:fs";
import path from "node:path";
import { advice } from "../../../text/advice";
import { type Localized, say, sentences, UserError } from "../../../text/localized";
import type { Config } from "../../../workspace/config/config";
import { relativePath } from "../../../workspace/files/paths";
import type { Api, Catalog } from "../../api/catalog";
import { chooseAPython, type Inquiry, type InquiryOptions, inquire } from "../../api/io/inquiry";
import { shippedCatalog, shippedRecordings } from "../../api/io/tables";
import { type Subject, subjectsOf } from "../subject";
import type { Home } from "./new-test";

export interface PrepareOptions extends Omit<InquiryOptions, "record"> {
  /** Write a test of a name that seems not to exist. */
  readonly force?: boolean;
  readonly testFiles?: readonly string[];
}

export interface Prepared {
  readonly catalog: Catalog;
  readonly subjects: readonly Subject[];
  /** What the user should know of the tests that they are about to get. */
  readonly remarks: readonly Localized[];
}

/** What the user's PyTorch has just passed, if there is such a thing. Another alias's shipped tests serve as well. */
function recordingOf(api: Api, inquiry: Inquiry): Subject["recording"] {
  const { recording, torch = "" } = inquiry.answerFor(api) ?? {};
  if (recording?.verdict === "real") return { ...recording, torch };
  const { apis, torch: shippedTorch } = shippedRecordings();
  const name = [api.name, ...inquiry.catalog.spellingsOf(api)].find((each) => Object.hasOwn(apis, each));
  const shipped = name === undefined ? undefined : apis[name];
  if (recording && (torch !== shippedTorch || !shipped)) return { ...recording, torch };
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
  return [
    ...(recording.verdict === "constant" ? [constant] : []),
    ...(torch && torch !== recording.torch ? [untried] : []),
  ];
}

/** Finds the tests of some APIs. Throws a UserError for a name that is refused. */
export async function prepare(names: readonly string[], config: Config, options: PrepareOptions): Promise<Prepared> {
  const tested = subjectsOf(shippedCatalog(), names).map((subject) => subject.tested.name);
  const inquiry = await inquire(tested, config, { ...options, record: { testFiles: options.testFiles ?? [] } });
  const subjects = subjectsOf(inquiry.catalog, names).map((each) => ({
    ...each,
    recording: recordingOf(each.tested, inquiry),
  }));
  const remarks = subjects.flatMap((subject) => remarksOn(subject, inquiry, options.force === true));
  return { catalog: inquiry.catalog, subjects, remarks: [...inquiry.notes, ...remarks] };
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
