import { outlineOf } from "../../syntax/outline";
import type { ResultLine } from "./apply";
import { type Hunk, newLines } from "./parse";

/** What PyTorch's tests mean by these names, whose imports a patch seldom shows. */
const customaryImports = [
  "import unittest",
  "import numpy as np",
  "import torch",
  "import torch.nn as nn",
  "import torch.nn.functional as F",
  "import torch.nn.utils.rnn as rnn_utils",
  "from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence",
  "from torch.testing._internal.common_utils import TestCase",
];

const indentStep = 4;
const testClass = "class TestExcerpt(TestCase):";

/**
 * For each hunk that adds something, a Python file made of the statements that it shows whole and outside any block
 * that it hides but for a class and a function: a hidden `if` or `with assertRaises` could make a fault harmless.
 */
export function excerptsOf(hunks: readonly Hunk[]): ResultLine[][] {
  const prelude = [...customaryImports];
  const fileSuppressions = hunks.flatMap(({ lines }) =>
    newLines(lines).flatMap((line) => /#\s*npukit:\s*ignore-file.*/.exec(line.text) ?? []),
  );
  return hunks.flatMap((hunk) => {
    const shown = wholeStatements(hunk);
    const around = [...fileSuppressions, ...prelude, ...hiddenHeaders(shown, hunk)];
    prelude.push(...importsIn(shown));
    const adds = shown.some(({ origin }) => origin?.mark === "+");
    return adds ? [[...around.map((text) => ({ text })), ...shown]] : [];
  });
}

export function textOf(lines: readonly ResultLine[]): string {
  return lines.map((line) => `${line.text}\n`).join("");
}

function indentOf(text: string): number {
  return text.search(/\S/);
}

function isCode(text: string): boolean {
  return /^\s*[^\s#]/.test(text);
}

function wholeStatements(hunk: Hunk): ResultLine[] {
  const lines = newLines(hunk.lines).map((origin) => ({ text: origin.text, origin }));
  // An odd number of these leaves it open which lines are inside a string.
  if ((textOf(lines).match(/"""|'''/g)?.length ?? 0) % 2 === 1) return [];
  const deepest = /^(async )?def /.test(hunk.heading) ? indentStep : 2 * indentStep;
  let limit = deepest;
  let start = lines.findIndex(({ text }) => {
    if (!isCode(text) || indentOf(text) > limit) return false;
    // These go on with a statement that began above the hunk, and so does all that is further in.
    if (/^\s*([)\]}]|(elif|else|except|finally)\b)/.test(text)) limit = indentOf(text);
    else if (!/,\s*(#.*)?$/.test(text) || /[([{]/.test(text)) return true;
    return false;
  });
  if (start < 0) return [];
  while (start > 0 && !isCode(lines[start - 1]?.text ?? "")) start--;
  const rest = lines.slice(start);
  const text = textOf(rest);
  const cut = outlineOf(text).lines.find((line) => line.closers !== "");
  return cut ? rest.slice(0, text.slice(0, cut.start).split("\n").length - 1) : rest;
}

function hiddenHeaders(shown: readonly ResultLine[], { heading }: Hunk): string[] {
  const first = shown.find((line) => isCode(line.text))?.text ?? "";
  if (indentOf(first) <= 0) return [];
  if (indentOf(first) > indentStep) return [testClass, `${" ".repeat(indentStep)}def test_excerpt(self):`];
  const inClass = heading === "" ? /^\s*(@|def |async def )/.test(first) : heading.startsWith("class ");
  return [inClass ? testClass : "def test_excerpt():"];
}

function importsIn(shown: readonly ResultLine[]): string[] {
  const text = textOf(shown);
  return outlineOf(text)
    .lines.filter((line) => line.indent === 0)
    .flatMap(({ start, end }) =>
      /^(import|from)\s/.test(text.slice(start, end)) ? text.slice(start, end).split("\n") : [],
    );
}
