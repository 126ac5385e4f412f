import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { fixSafely } from "../../../server/src/engine/fix";
import { defaultSettings } from "../../../server/src/engine/settings";
import { migrate } from "../../../server/src/features/migrate/migrate";
import { loadParser } from "../../../server/src/syntax/parser";
import { applyEdits } from "../../../server/src/text/edits";
import { Lines } from "../../../server/src/text/lines";
import { among } from "../../support/project";
import { findingsIn } from "../harness";

// README.md in this folder gives the format.
const prelude = `import os, unittest, pytest, torch
import numpy as np
from torch import nn
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pack_sequence
from unittest import mock
`;
const marker = / {2}# expect: ([a-z0-9, -]+)$/gm;

beforeAll(() => loadParser(path.resolve(__dirname, "../../../dist")));

function casesOf(page) {
  return readFileSync(path.join(__dirname, page), "utf8")
    .split(/^## /m)
    .slice(1)
    .map((section) => {
      const blocks = [...section.matchAll(/^```(?:python|json) ?(.*)\n([\s\S]*?)^```/gm)];
      return { title: section.split("\n")[0], blocks: new Map(blocks.map(([, label, code]) => [label, code])) };
    });
}

function outcomes(file, settings, findings) {
  const quickFix = (title) => {
    const fix = findings.flatMap((finding) => finding.fixes).find((each) => title.test(each.title.en));
    return fix ? applyEdits(file.text, fix.edits()) : "no such fix\n";
  };
  const migrated = (strategy, moveTensors) => {
    const { text } = migrate(file, settings, { strategy, moveTensors });
    expect(migrate({ ...file, text }, settings, { strategy, moveTensors }).text).toBe(text);
    return text;
  };
  return {
    fix: () => applyEdits(file.text, findings[0].fixes.find((fix) => fix.preferred).edits()),
    all: () => quickFix(/^Rewrite all/),
    import: () => quickFix(/^Import transfer_to_npu/),
    ignore: () => quickFix(/^Ignore .* here/),
    "ignore-file": () => quickFix(/^Ignore .* in this file/),
    safe: () => fixSafely(file, settings).text,
    explicit: () => migrated("explicit", false),
    transfer: () => migrated("transfer", false),
    move: () => migrated("explicit", true),
  };
}

for (const page of readdirSync(__dirname).filter((name) => name.endsWith(".md") && name !== "README.md")) {
  describe(page, () => {
    test.each(casesOf(page).map((each) => [each.title, each.blocks]))("%s", (title, blocks) => {
      const code = blocks.get("");
      const head = /^\s*(import|from) torch/m.test(code) ? "" : prelude;
      const file = among(head + code.replace(marker, ""), Object.fromEntries(blocks));
      const configured = JSON.parse(blocks.get("settings") ?? "{}");
      const settings = {
        ...defaultSettings,
        ...configured,
        extendSelect: /\(with (.+)\)$/.exec(title)?.slice(1) ?? [],
      };
      const findings = findingsIn(file, settings);

      const lines = new Lines(file.text);
      const marked = file.text.split("\n").map((line, index) => {
        const rules = findings.filter(({ start }) => lines.positionAt(start).line === index).map(({ rule }) => rule);
        return rules.length > 0 ? `${line}  # expect: ${rules.join(", ")}` : line;
      });
      expect(marked.join("\n").slice(head.length)).toBe(code);

      const results = outcomes(file, settings, findings);
      for (const [label, expected] of blocks) {
        if (label === "" || label === "settings" || label.includes(".")) continue;
        const wanted = expected === "unchanged\n" ? file.text.slice(head.length) : expected;
        expect(results[label]().replace(head, ""), label).toBe(wanted);
      }
    });
  });
}
