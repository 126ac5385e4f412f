import { advice } from "../../text/advice";
import { type Localized, say } from "../../text/localized";

const outcomeNames = {
  added: say("added", "已添加"),
  updated: say("updated", "已更新"),
  unchanged: say("says so already", "已是如此"),
  absent: say("this PyTorch lacks it", "该版本的 PyTorch 没有它"),
  unknown: advice(
    say("left out: if this PyTorch has it, use --release", "未添加：如果该版本的 PyTorch 有它，请用 --release 指定"),
    say("left out: this PyTorch may lack it", "未添加：该版本的 PyTorch 可能没有它"),
  ),
  unproved: say("left out: no NPU log of this release", "未添加：没有该版本的 NPU 日志"),
  "no-page": say("left out: its module has no page", "未添加：没有它所在模块的页面"),
  "by-hand": say("left out: edit this page by hand", "未添加：请手动修改该页面"),
} as const;

/** What became of one API in one release's tables. */
export interface EntryResult {
  readonly name: string;
  readonly release: string;
  readonly outcome: keyof typeof outcomeNames;
  readonly hardware: readonly string[];
  /** Absolute. */
  readonly page?: string;
}

export interface Addition<File> {
  readonly results: readonly EntryResult[];
  readonly notes: readonly Localized[];
  readonly edits: readonly { readonly file: File; readonly text: string }[];
}

/** Whether the user has an entry to write. */
export function isLeftToUser({ outcome }: EntryResult): boolean {
  return outcome === "no-page" || outcome === "by-hand";
}

/** The headings, then a row for each API and release. */
export function entryTable(results: readonly EntryResult[], show: (page: string) => string): Localized[][] {
  const plain = (text: string): Localized => say(text, text);
  return [
    [plain("API"), say("Release", "版本"), say("Hardware", "硬件"), say("Outcome", "结果"), say("Page", "页面")],
    ...results.map(({ name, release, hardware, outcome, page }) => [
      plain(name),
      plain(release),
      plain(page ? hardware.join(", ") : ""),
      outcomeNames[outcome],
      plain(page ? show(page) : ""),
    ]),
  ];
}

export const refusals = {
  noTables: say(
    "There are no support tables here. They are on torch_npu's master branch: check it out, or set `checkout`.",
    "这里没有支持清单。它们在 torch_npu 的 master 分支上：请切换到该分支，或设置 `checkout`。",
  ),
  nameReleases: advice(
    say("Or name the releases that have it, with --release.", "也可以用 --release 指定包含它的版本。"),
    say(
      "Or name the releases that have it, with `npukit support add` in the terminal.",
      "也可以在终端用 `npukit support add` 指定包含它的版本。",
    ),
  ),
  private: (name: string): Localized =>
    say(
      `${name} is private: a part of its name starts with an underscore. The tables are for PyTorch's public API, so a private one needs no entry. Write 不涉及 under 资料变更.`,
      `${name} 是私有接口：其名称中有以下划线开头的部分。支持清单面向 PyTorch 的公开 API，私有接口无需补充。资料变更请填写“不涉及”。`,
    ),
  notNative: (name: string): Localized =>
    say(
      `${name} is not PyTorch's own, and the tables list only what is.`,
      `${name} 不是 PyTorch 原生 API，而支持清单只收录原生 API。`,
    ),
  module: (name: string): Localized =>
    say(`${name} is a module. Name the functions and classes in it.`, `${name} 是模块。请指定其中的函数或类。`),
  unproved: (name: string): Localized =>
    advice(
      say(
        `No kept log shows that the tests of ${name}, as they are now, pass on hardware that the tables name. A dry run does not count. Run them with npukit run, or name the hardware that you ran them on with --hardware.`,
        `没有日志表明 ${name} 的当前测试在支持清单所列的硬件上通过。模拟运行不能作为依据。请用 npukit run 运行测试，或用 --hardware 指定你验证过的硬件。`,
      ),
      say(
        `No kept log shows that the tests of ${name}, as they are now, pass on hardware that the tables name. A dry run does not count. Run them on the NPU, or tick the hardware that you ran them on.`,
        `没有日志表明 ${name} 的当前测试在支持清单所列的硬件上通过。模拟运行不能作为依据。请在 NPU 上运行测试，或勾选你验证过的硬件。`,
      ),
    ),
  unknown: (value: string, known: readonly string[]): Localized =>
    say(
      `The tables have no ${JSON.stringify(value)}; they have ${known.join(", ")}.`,
      `支持清单中没有 ${JSON.stringify(value)}；现有：${known.join("、")}。`,
    ),
} as const;
