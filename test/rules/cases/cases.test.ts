import path from "node:path";
import { beforeAll, expect, test } from "vitest";
import { fixSafely } from "../../../server/src/engine/fix";
import { defaultSettings } from "../../../server/src/engine/settings";
import { migrate } from "../../../server/src/features/migrate/migrate";
import { loadParser } from "../../../server/src/syntax/parser";
import { applyEdits } from "../../../server/src/text/edits";
import { Lines } from "../../../server/src/text/lines";
import { allCases } from "../../support/cases";
import { among } from "../../support/project";
import { findingsIn } from "../harness";

beforeAll(() => loadParser(path.resolve(__dirname, "../../../dist")));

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

test.each(allCases())("$page: $title", ({ title, blocks, code, head, text, files }) => {
  const file = among(text, files);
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
