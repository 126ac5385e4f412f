import { structuredPatch } from "diff";
import type { TestSubject } from "./subjects";

/** A run of changed lines. */
export interface ChangedLines {
  /** Where it starts in the new text, counted from 0. */
  readonly line: number;
  readonly removed: string[];
  readonly added: string[];
  /** The imports that the file has both before and after, in another place. */
  readonly moved?: readonly string[];
}

export type Adaptation =
  | "transfer-added"
  | "transfer-removed"
  | "torch-npu-imported"
  | "import-moved"
  | "cuda-rewritten"
  | "tensors-moved"
  | "device-named"
  | "assertions-added"
  | "tests-added"
  | "skip-added"
  | "skip-removed"
  | "other";

/** `first` counts from 1, and each line starts with its mark. */
export function changesInHunk(first: number, lines: readonly string[]): ChangedLines[] {
  const changes: ChangedLines[] = [];
  let line = first - 1;
  let open: ChangedLines | undefined;
  for (const text of lines) {
    if (text.startsWith(" ")) open = undefined;
    else if (!open && !text.startsWith("\\")) {
      open = { line, removed: [], added: [] };
      changes.push(open);
    }
    if (text.startsWith("-")) open?.removed.push(text.slice(1));
    if (text.startsWith("+")) open?.added.push(text.slice(1));
    if (/^[ +]/.test(text)) line++;
  }
  return changes;
}

export function changesBetween(before: string, after: string): ChangedLines[] {
  const { hunks } = structuredPatch("", "", before, after, "", "", { context: 1, stripTrailingCr: true });
  const changes = hunks.flatMap(({ newStart, lines }) => changesInHunk(newStart, lines));
  const added = new Set(changes.flatMap((each) => each.added.map(codeOf)));
  const moved = changes
    .flatMap(({ removed }) => removed.map(codeOf))
    .filter((line) => /^(from|import)\s/.test(line) && added.has(line));
  return changes.map((each) => ({ ...each, moved }));
}

function codeOf(line: string): string {
  return line.replace(/(^|\s)#.*/, "").trimEnd();
}

/** What a change does, going by what it has more or less of afterwards. */
export function adaptationsIn(change: ChangedLines): Adaptation[] {
  const isMoved = (line: string): boolean => change.moved?.includes(codeOf(line)) ?? false;
  const removed = change.removed.filter((line) => !isMoved(line));
  const added = change.added.filter((line) => !isMoved(line));
  const count = (lines: readonly string[], pattern: RegExp): number =>
    lines.flatMap((line) => codeOf(line).match(pattern) ?? []).length;
  const gain = (pattern: RegExp): number => count(added, pattern) - count(removed, pattern);
  const transfer = gain(/^\s*(from|import)\s.*\btransfer_to_npu\b/g);
  const skips = gain(/@[\w.]*\bskip\w*|\bskipTest\(/g);
  const isRewrite = gain(/cuda|nccl/gi) < 0 && gain(/(?<![a-z])npu|privateuse1|hccl/gi) > 0;
  const isMove = gain(/\.npu\(|(\.to\(|device\s*=\s*)["']npu/g) > 0;
  const tests = gain(/^\s*def test/g);
  const found: [Adaptation, boolean][] = [
    ["transfer-added", transfer > 0],
    ["transfer-removed", transfer < 0],
    ["torch-npu-imported", gain(/^\s*import torch_npu\b/g) > 0],
    ["import-moved", change.added.some(isMoved)],
    ["cuda-rewritten", isRewrite],
    ["tensors-moved", !isRewrite && isMove],
    ["device-named", !isRewrite && !isMove && gain(/\.to\([\w.]*device|\bdevice(_type)?\s*=(?!=)/g) > 0],
    ["assertions-added", tests <= 0 && gain(/\bassert/g) > 0],
    ["tests-added", tests > 0],
    ["skip-added", skips > 0],
    ["skip-removed", skips < 0],
  ];
  const kinds = found.filter(([, holds]) => holds).map(([kind]) => kind);
  const isNamed = kinds.some((kind) => kind !== "import-moved");
  return isNamed || [...removed, ...added].every((line) => codeOf(line) === "") ? kinds : [...kinds, "other"];
}

/** Importing transfer_to_npu adapts the tests that use CUDA without changing a line of theirs. */
export function touches(change: ChangedLines, { firstLine, lastLine, speaksOfCuda }: TestSubject): boolean {
  const { line, added } = change;
  if (speaksOfCuda && adaptationsIn(change).includes("transfer-added")) return true;
  return line <= lastLine && line + Math.max(added.length, 1) > firstLine;
}
