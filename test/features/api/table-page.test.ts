import { describe, expect, test } from "vitest";
import { factsInNote } from "../../../server/src/features/api/table-notes";
import { readTablePage } from "../../../server/src/features/api/table-page";
import { section } from "../../support/tables";

const read = (markdown: string) => readTablePage("torch.md", markdown);
const names = (markdown: string) => read(markdown).entries.map(({ name }) => name);

describe("a section for each API", () => {
  test("gives hardware, link and NPU name, with CRLF and a BOM too", () => {
    const markdown = section("### torch.cuda.init", { marks: ["✔", "&#10004;", "✘"], npuName: "torch.npu.init" });
    for (const text of [markdown, `\uFEFF${markdown.replaceAll("\n", "\r\n")}`]) {
      expect(read(text).entries).toEqual([
        {
          name: "torch.cuda.init",
          line: 0,
          entry: {
            hardware: { A2: true, A3: true, "950DT": false },
            page: "torch.md",
            link: "generated/torch.cuda.init.html",
            npuName: "torch.npu.init",
          },
        },
      ]);
    }
  });

  test.each([
    ["Tensor.abs", "torch.Tensor.abs", "torch.Tensor.abs"],
    ["Optimizer.step", "torch.optim.Optimizer.step", "torch.optim.Optimizer.step"],
    ["torch.torch.default_generator", "torch", "torch.default_generator"],
    ["torch.Tensor.abs\\_", "torch.Tensor.abs_", "torch.Tensor.abs_"],
  ])("completes the link text %s", (linkText, linked, name) => {
    expect(names(section("### heading", { linkText, linked }))).toEqual([name]);
  });

  test("counts a class with no table as a heading, and reads its members", () => {
    const member = section('> <font size="3">step()</font>', { linkText: "Thing.step", linked: "elsewhere" });
    const markdown = `## Group\n\n### <code><i>class</i></code> torch.optim.Thing\n\n${member}`;
    expect(read(markdown).headingsOnly).toEqual(["torch.optim.Thing"]);
    expect(names(markdown)).toEqual(["torch.optim.Thing.step"]);
  });

  test("keeps reading a note past a comment in its code", () => {
    const note = "例如\n\n```python\n# 注释\nx = 1\n```\n\n- `input`仅支持fp16";
    expect(read(section("### torch.abs", { note })).entries[0].entry.dtypes).toEqual([
      { argument: "input", dtypes: ["float16"] },
    ]);
  });

  test.each([
    ["an unknown mark", section("### torch.abs", { marks: ["✔", "?", "✔"] })],
    ["no table", section("### torch.abs", { marks: [] })],
    ["a name that is none", section("### torch.abs", { linkText: "torch.a b" })],
    ["a table and no labels", "### torch.abs\n\n| A2 | ✔ |\n"],
  ])("reports an entry with %s", (_, markdown) => {
    expect(read(markdown)).toEqual({ entries: [], headingsOnly: [], unreadable: ["### torch.abs"] });
  });

  test("reads a verdict in words", () => {
    const { entries } = read("### torch.abs\n\n**是否支持**：是，暂不支持<term>Ascend 950DT</term>\n");
    expect(entries[0].entry.hardware).toEqual({ any: true, "950DT": false });
  });
});

test("the former layout has a row for each API", () => {
  const markdown = `|API名称|NPU形式名称|是否支持|限制与说明|
|--|--|--|--|
|torch.cuda.init|torch.npu.init|是|-|
|Tensor.abs<br>试用|-|否|支持bf16，fp32<br>其他|`;
  expect(read(markdown).entries).toEqual([
    {
      name: "torch.cuda.init",
      line: 2,
      entry: { hardware: { any: true }, page: "torch.md", npuName: "torch.npu.init" },
    },
    {
      name: "Tensor.abs",
      line: 3,
      note: "支持bf16，fp32\n其他",
      entry: {
        hardware: { any: false },
        page: "torch.md",
        dtypes: [{ dtypes: ["bfloat16", "float32"] }],
        hasRemarks: true,
      },
    },
  ]);
});

test.each([
  [
    "`q`、`k`仅支持bf16和fp16",
    { dtypes: ["q", "k"].map((argument) => ({ argument, dtypes: ["bfloat16", "float16"] })) },
  ],
  [
    "- <term>Atlas A2 训练系列产品</term>、<term>Atlas A3 训练系列产品</term>：`self`仅支持int8",
    { dtypes: [{ argument: "self", dtypes: ["int8"], hardware: ["A2", "A3"] }] },
  ],
  ["- 可能回退至CPU执行", { cpuFallback: true }],
  ["不支持uint8", { hasRemarks: true }],
  ["某模式下，`input`仅支持fp16", { hasRemarks: true }],
])("the note %s gives only what it says outright", (note, facts) => {
  expect(factsInNote(note)).toEqual(facts);
});
