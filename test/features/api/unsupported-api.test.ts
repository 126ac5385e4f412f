import { beforeAll, expect, test } from "vitest";
import { check } from "../../../server/src/engine/check";
import { defaultSettings } from "../../../server/src/engine/settings";
import { unsupportedApis } from "../../../server/src/features/api/io/tables";
import { engineReady } from "../../../server/src/features/check/io/check";

beforeAll(engineReady);

const on = { select: ["unsupported-api"], unsupported: unsupportedApis("2.12", "950DT") };

function marked(body: string, settings: object = on) {
  const text = `import torch\nfrom torch import BoolStorage as Bools\n\ndef test_it(self, unknown):\n    ${body}\n`;
  return check({ text }, { ...defaultSettings, ...settings })
    .findings.filter(({ rule }) => rule === "unsupported-api")
    .map(({ start, end }) => text.slice(start, end));
}

test.each([
  ["Bools(1)", ["Bools"]],
  ["isinstance(unknown, torch.BoolStorage)", ["BoolStorage"]],
  ["torch.nn.modules.module.Module.to(unknown)", ["to"]],
  ["torch.ones(1).frac()", ["frac"]],
  ["unknown.frac()", []],
  ["with self.assertRaises(RuntimeError): Bools(1)", []],
  ['if torch.ones(1).npu().device.type == "xpu": Bools(1)', []],
])("in %s it marks %j", (body, words) => {
  expect(marked(body).filter((word) => !["ones", "npu"].includes(word))).toEqual(words);
});

test("it needs to be turned on, and a table that has the cross", () => {
  expect(marked("Bools(1)", { unsupported: on.unsupported })).toEqual([]);
  expect(marked("Bools(1)", { select: on.select })).toEqual([]);
  expect(marked("Bools(1)", { ...on, unsupported: unsupportedApis("2.12", "A2") })).toEqual([]);
});
