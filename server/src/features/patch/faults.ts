import { patchFolder, placesFor } from "../../facts/patch-place";
import { type Edit, insert, replace, type Span } from "../../text/edits";
import { type Localized, say, sentences } from "../../text/localized";
import { choppedLines, type FilePatch, type Hunk, newLines, oldLines, type Patch } from "./parse";

/** Something wrong with a patch's form. */
export interface Fault extends Span {
  readonly message: Localized;
  /** `patch -p1` would refuse the patch or leave part of it out. Otherwise it copes, though git may not. */
  readonly fatal: boolean;
  readonly repair?: { readonly title: Localized; readonly edit: Edit };
}

const exportAgain = say("Fix it, or export the patch again.", "请修正，或重新导出补丁。");

/** In text order. `place` is the patch's path below `test_upstream/`, if it is there. */
export function faultsOf(patch: Patch, text: string, place: string | undefined): Fault[] {
  const garbled = garbledHeader(text);
  // The other faults would only follow from it.
  if (garbled) return [garbled];
  const hunks = patch.files.flatMap((file) => file.hunks);
  const isLast = (hunk: Hunk): boolean => text.slice(hunk.lines.at(-1)?.end ?? hunk.header.end).trim() === "";
  return [
    ...missingParts(patch, text),
    ...patch.interruptions.map(interruption),
    ...hunks.flatMap((hunk) => wrongCounts(hunk, hunk === hunks.at(-1) && isLast(hunk)) ?? []),
    ...patch.files.flatMap(disorder),
    ...(place === undefined ? [] : misplaced(patch.files, place)),
    ...unmarkedContext(hunks, text),
    ...missingNewline(hunks.at(-1), text),
  ].sort((a, b) => a.start - b.start);
}

function fault({ start, end }: Span, fatal: boolean, message: Localized, repair?: Fault["repair"]): Fault {
  return { start, end, fatal, message, repair };
}

/** How a header looks after a trip through a terminal, a web page or an old editor. None shows to the eye. */
const garblings: readonly (readonly [header: RegExp, cause: Localized])[] = [
  [
    /(?<=^|\n)(\p{Cc}\[[\d;]*m)+@@ -\d[^\r\n]*/u,
    say(
      "The patch holds a terminal's colour codes, as `git diff --color` writes them.",
      "补丁含有终端颜色代码，例如 `git diff --color` 的输出。",
    ),
  ],
  [
    /(?<=^|\n)@@[-+\d, ]*\u00A0[^\r\n]*/,
    say(
      "This hunk's header has no-break spaces, as in text copied from a web page.",
      "此块头含有不换行空格，常见于从网页复制的文本。",
    ),
  ],
  [
    /(?<=\r)\+\+\+ [^\r\n]*(?=\r@@ -\d)/,
    say("The patch's lines end in CR alone, and `patch` needs LF.", "补丁只用 CR 换行，而 `patch` 需要 LF。"),
  ],
];

function garbledHeader(text: string): Fault | undefined {
  for (const [header, cause] of garblings) {
    const match = header.exec(text);
    if (match) {
      return fault({ start: match.index, end: match.index + match[0].length }, true, sentences(cause, exportAgain));
    }
  }
  return undefined;
}

function missingParts({ files, orphans }: Patch, text: string): Fault[] {
  const headless = say(
    "No `---` and `+++` lines name a file for this hunk: `patch` skips it and `git apply` refuses the patch.",
    "此补丁块之前没有指明文件的 `---` 和 `+++` 行：`patch` 会跳过它，`git apply` 会拒绝整个补丁。",
  );
  const empty = say("No hunk follows, so nothing would change.", "其后没有补丁块，不会产生任何修改。");
  const faults = [
    ...orphans.slice(0, 1).map((hunk) => fault(hunk.header, true, sentences(headless, exportAgain))),
    ...files.flatMap((file) => (file.hunks.length > 0 ? [] : fault(file.header, true, sentences(empty, exportAgain)))),
  ];
  // git writes a rename, a change of mode or a new empty file with no hunk.
  if (faults.length > 0 || files.length > 0 || /^(rename to|new mode|new file mode) /m.test(text)) return faults;
  const noDiff = say("This file holds no unified diff.", "此文件不含统一格式的差异内容。");
  return [fault({ start: 0, end: text.search(/[\r\n]|$/) }, true, sentences(noDiff, exportAgain))];
}

function interruption(line: Span): Fault {
  const message = say(
    "This line belongs to no hunk: `patch` skips the changes after it and `git apply` refuses the patch.",
    "此行不属于任何补丁块：`patch` 会跳过其后的修改，`git apply` 会拒绝整个补丁。",
  );
  // An empty line has nothing to underline but its line end.
  return fault({ start: line.start, end: Math.max(line.end, line.start + 1) }, true, sentences(message, exportAgain));
}

function wrongCounts(hunk: Hunk, endsFile: boolean): Fault | undefined {
  const [old, added] = [oldLines(hunk.lines).length, newLines(hunk.lines).length];
  if (old === hunk.old.count && added === hunk.new.count) return undefined;
  const counts = say(
    `The header counts ${hunk.old.count} old and ${hunk.new.count} new lines, but the hunk has ${old} and ${added}.`,
    `块头声明了 ${hunk.old.count} 个旧行和 ${hunk.new.count} 个新行，但实际为 ${old} 和 ${added}。`,
  );
  if (endsFile && choppedLines(hunk) > 0) {
    // Recounting would make it worse: with less context after than before, a hunk fits only at the end of a file.
    const chopped = say(
      "Its last lines of context are missing: `git apply` refuses the patch, and `patch` guesses that they were empty.",
      "末尾的上下文行缺失：`git apply` 会拒绝该补丁，`patch` 则假定它们是空行。",
    );
    return fault(hunk.header, false, sentences(counts, chopped, exportAgain));
  }
  const edit = replace(
    { start: hunk.header.start, end: hunk.header.start + hunk.header.text.indexOf(" @@") },
    `@@ -${hunk.old.first},${old} +${hunk.new.first},${added}`,
  );
  const repair = { title: say("Recount the hunk's lines", "重新计算补丁块的行数"), edit };
  const extra = hunk.lines.slice(hunk.lines.length - (old - hunk.old.count));
  const onlyContext = old > hunk.old.count && old - hunk.old.count === added - hunk.new.count;
  if (endsFile && onlyContext && extra.every((line) => line.mark === " ")) {
    if (extra.every((line) => line.text === "")) return undefined;
    return fault(
      hunk.header,
      false,
      sentences(counts, say("The extra context is ignored.", "多出的上下文会被忽略。")),
      repair,
    );
  }
  const harm = say("`patch` refuses it or leaves lines out.", "`patch` 会拒绝它，或漏掉部分行。");
  return fault(hunk.header, true, sentences(counts, harm, exportAgain), repair);
}

function disorder({ hunks }: FilePatch): Fault[] {
  const message = say(
    "This hunk is for earlier lines than the one before it, and `patch` takes hunks only in order.",
    "此补丁块的位置在前一块之前，而 `patch` 只能按顺序应用补丁块。",
  );
  return hunks
    .filter((hunk, index) => hunk.old.first < (hunks[index - 1]?.old.first ?? 0))
    .map((hunk) => fault(hunk.header, true, sentences(message, exportAgain)));
}

function misplaced(files: readonly FilePatch[], place: string): Fault[] {
  return files
    .filter(({ path }) => !placesFor(path).includes(place))
    .map(({ header, path }) => {
      const proper = `${patchFolder}/${placesFor(path)[0]}`;
      const message = say(
        `\`patch -p1\` reads this path as ${path}, which does not match the patch's place. Correct the path, or move these hunks to ${proper}.`,
        `\`patch -p1\` 会把此路径读作 ${path}，与补丁所在的位置不符。请修正路径，或把这些补丁块移到 ${proper}。`,
      );
      return fault(header, false, message);
    });
}

/** git takes an empty line for an empty line of context, but not when it ends in CRLF. */
function unmarkedContext(hunks: readonly Hunk[], text: string): Fault[] {
  const line = hunks.flatMap(({ lines }) => lines).find(({ start }) => text.startsWith("\n\r\n", start - 1));
  const message = say(
    "Empty lines of context have lost their leading space. `patch` copes, but with CRLF `git apply` refuses the patch.",
    "空的上下文行丢失了行首的空格。`patch` 可以处理，但在 CRLF 换行下 `git apply` 会拒绝该补丁。",
  );
  return line ? [fault({ start: line.start, end: line.start + 2 }, false, sentences(message, exportAgain))] : [];
}

function missingNewline(hunk: Hunk | undefined, text: string): Fault[] {
  const last = hunk?.lines.at(-1);
  if (!last || text.endsWith("\n") || text.includes("\n", last.end)) return [];
  const fatal = last.mark !== " ";
  const message = fatal
    ? say(
        "The patch has no final newline: `patch` and `git apply` both refuse it.",
        "补丁末尾缺少换行符：`patch` 和 `git apply` 都会拒绝它。",
      )
    : say(
        "The patch has no final newline: `git apply` may refuse it, and `patch` drops its last line of context.",
        "补丁末尾缺少换行符：`git apply` 可能拒绝它，`patch` 会丢弃最后一行上下文。",
      );
  const ending = text.includes("\r\n") && !text.endsWith("\r") ? "\r\n" : "\n";
  const repair = { title: say("Add the final newline", "补上末尾的换行符"), edit: insert(text.length, ending) };
  return [fault({ start: last.start - 1, end: last.end }, fatal, message, repair)];
}
