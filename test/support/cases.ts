import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";

// README.md in that folder gives the format.
const folder = path.resolve(__dirname, "../rules/cases");
const prelude = `import os, unittest, pytest, torch
import numpy as np
from torch import nn
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pack_sequence
from unittest import mock
`;
const marker = / {2}# expect: ([a-z0-9, -]+)$/gm;

function casesOf(page) {
  return readFileSync(path.join(folder, page), "utf8")
    .split(/^## /m)
    .slice(1)
    .map((section) => {
      const found = [...section.matchAll(/^```(?:python|json|toml) ?(.*)\n([\s\S]*?)^```/gm)];
      const blocks = new Map(found.map(([, label, code]) => [label, code]));
      const code = blocks.get("");
      const head = /^\s*(import|from) torch/m.test(code) ? "" : prelude;
      const files = Object.fromEntries([...blocks].filter(([label]) => label.includes(".")));
      return { page, title: section.split("\n")[0], blocks, code, head, text: head + code.replace(marker, ""), files };
    });
}

export function allCases() {
  return readdirSync(folder)
    .filter((name) => name.endsWith(".md") && name !== "README.md")
    .flatMap(casesOf);
}
