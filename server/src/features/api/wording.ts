import { anyHardware, type DtypeNote } from "../../facts/support";
import { advice } from "../../text/advice";
import { type Language, type Localized, say } from "../../text/localized";
import type { ApiReport, ReleaseSupport } from "./describe";
import type { Kernel } from "./kernels";
import type { TransferEffect } from "./on-npu";

/** A report in words, for the hover and the terminal to lay out. Code stands between backticks. */
export interface Wording {
  /** The name, with its signature if it has one. */
  readonly title: string;
  readonly subtitle: string | undefined;
  /** Which name the table is for, where that is not the title's. */
  readonly caption: string | undefined;
  /** Release by hardware, with a header row. Empty if no release lists the API. */
  readonly table: readonly (readonly string[])[];
  readonly facts: readonly string[];
  /** A checkout's own words, which are no part of npukit and must stay text. */
  readonly notes: readonly { readonly label: string; readonly lines: readonly string[] }[];
  readonly links: readonly { readonly label: string; readonly url: string }[];
}

const kinds: Readonly<Record<NonNullable<ApiReport["kind"]>, Localized>> = {
  module: say("Module", "模块"),
  class: say("Class", "类"),
  namedtuple: say("Namedtuple", "具名元组"),
  function: say("Function", "函数"),
  method: say("Method", "方法"),
  "static method": say("Static method", "静态方法"),
  property: say("Property", "属性"),
  value: say("Value", "值"),
};

const notVerified = say("not verified", "未验证");

export function wordingOf(report: ApiReport, language: Language): Wording {
  const listed = report.releases.filter((each) => each.listed);
  const { pytorchUrl, tableUrl, release } = listed.findLast((each) => each.tableUrl) ?? listed.at(-1) ?? {};
  const links = [
    { label: say(`PyTorch ${release} documentation`, `PyTorch ${release} 文档`)[language], url: pytorchUrl },
    { label: say(`torch_npu ${release} support table`, `torch_npu ${release} 支持清单`)[language], url: tableUrl },
  ];
  return {
    title: report.name + (report.signature ?? ""),
    subtitle: subtitleOf(report)?.[language],
    caption: listed.length === 0 ? undefined : captionOf(report)?.[language],
    table: listed.length === 0 ? [] : tableOf(report.releases, language),
    facts: factsOf(report, listed).flatMap((fact) => fact?.[language] ?? []),
    notes: byReleases(listed, ({ note }) => note).map(([releases, note]) => ({
      label: say(`Note in the checkout (${releases})`, `代码目录中的说明（${releases}）`)[language],
      lines: plainLines(note),
    })),
    links: links.flatMap(({ label, url }) => (url ? [{ label, url }] : [])),
  };
}

/** The tables list CUDA's names, and mean their NPU twins. */
function captionOf({ name, npuName }: ApiReport): Localized | undefined {
  if (!npuName || npuName === name) return undefined;
  return say(
    `This table is for \`${npuName}\`, not for \`${name}\` as written:`,
    `下表针对的是 \`${npuName}\`，而不是 \`${name}\` 这一写法：`,
  );
}

export function subtitleOf({ kind, module, fields }: ApiReport): Localized | undefined {
  if (!kind) return undefined;
  const place = module ? say(`, defined in \`${module}\``, `，定义于 \`${module}\``) : say("", "");
  const names = fields?.map((field) => `\`${field}\``);
  const tuple = names ? say(` Fields: ${names.join(", ")}.`, `字段：${names.join("、")}。`) : say("", "");
  return say(`${kinds[kind].en}${place.en}.${tuple.en}`, `${kinds[kind].zh}${place.zh}。${tuple.zh}`);
}

function tableOf(releases: readonly ReleaseSupport[], language: Language): string[][] {
  const columns = [...new Set(releases.flatMap(({ hardware }) => Object.keys(hardware)))].sort(
    (a, b) => Number(a === anyHardware) - Number(b === anyHardware),
  );
  const mark = ({ hardware, listed }: ReleaseSupport, column: string): string => {
    if (!listed) return notVerified[language];
    return hardware[column] === undefined ? "–" : hardware[column] ? "✔" : "✘";
  };
  const title = (column: string): string => (column === anyHardware ? say("Unspecified", "未注明")[language] : column);
  return [
    [say("Release", "版本")[language], ...columns.map(title)],
    ...releases.map((each) => [each.release, ...columns.map((column) => mark(each, column))]),
  ];
}

/** Each distinct answer once, with the releases that give it. */
function byReleases<T>(listed: readonly ReleaseSupport[], ask: (each: ReleaseSupport) => T | undefined): [string, T][] {
  const answers = new Map<string, { releases: string[]; answer: T }>();
  for (const each of listed) {
    const answer = ask(each);
    if (answer === undefined) continue;
    const key = JSON.stringify(answer);
    answers.set(key, { answer, releases: [...(answers.get(key)?.releases ?? []), each.release] });
  }
  return [...answers.values()].map(({ releases, answer }) => [releases.join(", "), answer]);
}

function factsOf(report: ApiReport, listed: readonly ReleaseSupport[]): (Localized | undefined)[] {
  const { listedAs, npuName, nearNames, releases, known, torch, kernel, opInfo } = report;
  const missing = releases.flatMap(({ release, missingInCheckout }) => (missingInCheckout ? [release] : [])).join(", ");
  const types = Object.entries(report.annotations ?? {}).map(
    ([name, type]) => `\`${name}: ${type.replace(/[`\p{Cc}]/gu, " ")}\``,
  );
  const bases = report.bases?.map((base) => `\`${base}\``) ?? [];
  const all = releases.map(({ release }) => release).join(", ");
  const near = nearNames.map((name) => `\`${name}\``);
  const scope = (some: string): Localized =>
    some === listed.map(({ release }) => release).join(", ") ? say("", "") : say(` (${some})`, `（${some}）`);
  const when = (condition: unknown, text: Localized): Localized | undefined => (condition ? text : undefined);
  return [
    when(
      missing,
      say(
        `The checkout's support table has no entry for it (${missing}), though the shipped one has. A test of it needs one added.`,
        `代码目录中的支持清单未收录它（${missing}），而内置清单已收录。提交其测试时需要补充该条目。`,
      ),
    ),
    when(
      listed.length === 0 && !missing && kernel?.runsOn !== "npu-only",
      say(
        `Not verified: no support table lists it (${all}). That does not mean that it is unsupported.`,
        `未验证：各版本的支持清单（${all}）均未收录，这并不表示不支持。`,
      ),
    ),
    when(!known && torch, say(`Unknown: PyTorch ${torch} does not have it.`, `未知名称：PyTorch ${torch} 中没有它。`)),
    when(
      !known && !torch,
      advice(
        say(
          "Unknown: it is not among the public PyTorch names that npukit knows. To look a private one up, choose a Python that has PyTorch, with `--python` or the `python` setting.",
          "未知名称：它不在 npukit 已知的 PyTorch 公开名称中。如需查询私有名称，请用 `--python` 或 `python` 设置指定装有 PyTorch 的 Python。",
        ),
        say(
          "Unknown: it is not among the public PyTorch names that npukit knows. To look a private one up, use Choose Python to pick one that has PyTorch.",
          "未知名称：它不在 npukit 已知的 PyTorch 公开名称中。如需查询私有名称，请用“选择 Python”指定装有 PyTorch 的 Python。",
        ),
      ),
    ),
    when(near.length, say(`Did you mean ${near.join(", ")}?`, `是否想查 ${near.join("、")}？`)),
    when(types.length, say(`Types: ${types.join(", ")}`, `类型：${types.join("、")}`)),
    when(bases.length, say(`Bases: ${bases.join(", ")}`, `基类：${bases.join("、")}`)),
    kernel && kernelFact(kernel),
    when(
      opInfo,
      say(
        `PyTorch tests it through the OpInfo entry \`${opInfo}\`.`,
        `PyTorch 通过 OpInfo 条目 \`${opInfo}\` 测试它。`,
      ),
    ),
    when(listedAs, say(`Listed as \`${listedAs}\`.`, `清单中的名称为 \`${listedAs}\`。`)),
    when(npuName, say(`NPU name: \`${npuName}\``, `NPU 形式名称：\`${npuName}\``)),
    ...byReleases(listed, ({ dtypes }) => dtypes).flatMap(([some, notes]) =>
      notes.map((note) => dtypeFact(note, scope(some))),
    ),
    ...byReleases(listed, ({ cpuFallback }) => cpuFallback).map(([some]) =>
      say(`It may fall back to the CPU${scope(some).en}.`, `可能回退至 CPU 执行${scope(some).zh}。`),
    ),
    when(
      listed.some(({ hasRemarks }) => hasRemarks) && listed.every(({ note }) => note === undefined),
      say("The support table has more remarks on it.", "支持清单中还有其他说明。"),
    ),
    when(known, transferFact(report.transfer)),
  ];
}

export function kernelFact({ operator, runsOn }: Kernel): Localized {
  switch (runsOn) {
    case "npu":
      return say(`The NPU has a kernel for \`${operator}\`.`, `NPU 有 \`${operator}\` 的算子实现。`);
    case "cpu":
      return say(
        `The NPU has no kernel for \`${operator}\`: it falls back to the CPU.`,
        `NPU 没有 \`${operator}\` 的算子实现，会回退至 CPU 执行。`,
      );
    case "npu-only":
      return say(
        `\`${operator}\` is torch_npu's own: it has an NPU kernel and no CPU kernel.`,
        `\`${operator}\` 是 torch_npu 的自定义算子：只有 NPU 实现，没有 CPU 实现。`,
      );
  }
}

function dtypeFact({ argument, dtypes, hardware }: DtypeNote, releases: Localized): Localized {
  const of = argument ? say(` of \`${argument}\``, `\`${argument}\` `) : say("", "");
  const on = hardware ? say(` on ${hardware.join(", ")}`, `在 ${hardware.join("、")} 上`) : say("", "");
  return say(
    `Listed dtypes${of.en}${on.en}${releases.en}: ${dtypes.join(", ")}`,
    `${of.zh}${on.zh}列出的数据类型${releases.zh}：${dtypes.join("、")}`,
  );
}

function transferFact(transfer: TransferEffect): Localized {
  switch (transfer.effect) {
    case "replaced":
      return say(
        `transfer_to_npu replaces it with \`${transfer.to}\`.`,
        `transfer_to_npu 会将其替换为 \`${transfer.to}\`。`,
      );
    case "wrapped":
      return say(
        "transfer_to_npu turns CUDA into NPU in its arguments.",
        "transfer_to_npu 会将其参数中的 CUDA 改为 NPU。",
      );
    case "disabled":
      return say(
        "transfer_to_npu disables it: it returns its argument as it is.",
        "transfer_to_npu 会将其禁用：它原样返回参数。",
      );
    case "missed":
      return say(
        "transfer_to_npu does not cover it: CUDA stays CUDA here.",
        "transfer_to_npu 未覆盖它：此处的 CUDA 仍是 CUDA。",
      );
    case "none":
      return say("transfer_to_npu does not patch it.", "transfer_to_npu 不会修改它。");
  }
}

/** Without the docs' own tags, and without control characters that would drive a terminal. */
function plainLines(note: string): string[] {
  return note
    .replace(/<\/?(term|font|sup|sub)\b[^>]*>|\*\*/g, "")
    .replaceAll("&#8226;", "-")
    .split(/\n|<br ?\/?>/)
    .map((line) => line.replace(/\p{Cc}/gu, " ").trimEnd())
    .filter((line) => !/^\s*(```\w*)?$/.test(line));
}
