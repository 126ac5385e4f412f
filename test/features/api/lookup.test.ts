import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { supportTables } from "../../../scripts/facts/support";
import { reportOn } from "../../../server/src/features/api/io/lookup";
import { unsupportedApis } from "../../../server/src/features/api/io/tables";
import { apiMarkdown } from "../../../server/src/features/api/markdown";
import { Folder, repository } from "../../support/cli";
import { catalog } from "../../support/scaffolds";
import { section } from "../../support/tables";

const report = (name: string, checkout?: string) => reportOn(catalog.lookUp(name), checkout);
const current = "docs/zh/api/native_api/pytorch_2-12-0/torch.md";

describe("the shipped facts", () => {
  test("cover four releases, with their source and none of its sentences", () => {
    const { releases, apis, source } = catalog.tables;
    const entries = Object.values(apis).flat();
    expect(releases).toEqual(["2.7.1", "2.11.0", "2.12.0", "2.13.0"]);
    for (const release of releases) {
      expect(entries.filter((entry) => entry.releases.includes(release)).length).toBeGreaterThan(3200);
    }
    expect(source).toMatchObject({
      commit: expect.stringMatching(/^\w{40}$/),
      credit: expect.stringContaining("CC BY 4.0"),
    });
    expect(readFileSync(`${repository}/data/generated/support.json`, "utf8")).not.toMatch(/\p{Script=Han}/u);
  });

  test("hold nothing of the machine that generated them", () => {
    expect(readFileSync(`${repository}/data/generated/pytorch.json`, "utf8")).not.toMatch(/0x[\da-f]{8}|site-packages/);
  });

  test("the generator fails on an entry that it cannot read", () => {
    const checkout = new Folder({ [current]: section("### torch.abs") + section("### torch.neg", { marks: ["?"] }) });
    expect(() => supportTables(checkout.root, "0", () => {})).toThrow("torch.md: ### torch.neg");
  });
});

describe("a report", () => {
  test("gives release by hardware, dtypes and links", () => {
    const { kind, releases } = report("torch.nn.utils.rnn.PackedSequence");
    expect(kind).toBe("namedtuple");
    expect(releases[2]).toMatchObject({
      release: "2.12.0",
      hardware: { A2: true, A3: true, "950DT": true },
      dtypes: [{ dtypes: ["float32", "int64"] }],
      pytorchUrl: "https://pytorch.org/docs/2.12/generated/torch.nn.utils.rnn.PackedSequence.html",
      tableUrl: expect.stringMatching(/pytorch_2-12-0\/torch-nn\.md$/),
    });
  });

  test("calls an unlisted API not verified, and still knows what it is", () => {
    const kernel = report("Kernel.index");
    expect(kernel).toMatchObject({
      name: "torch.autograd.profiler_util.Kernel.index",
      known: true,
      kind: "method",
      fields: ["name", "device", "duration"],
    });
    expect(apiMarkdown(kernel, "en")).toContain("Not verified");
    expect(apiMarkdown(kernel, "zh")).toContain("未验证");
    expect(apiMarkdown(kernel, "en")).not.toContain("✘");
  });

  test.each([
    ["torch.nn.modules.linear.Linear", "torch.nn.Linear"],
    ["torch.nn.Linear.to", "torch.nn.Module.to"],
    ["torch_npu.npu.synchronize", "torch.cuda.synchronize"],
    ["torch.npu.NPUGraph.replay", "torch.cuda.CUDAGraph.replay"],
  ])("finds %s under %s", (name, listedAs) => {
    expect(report(name).listedAs).toBe(listedAs);
  });

  test.each([
    ["torch.cuda.CUDAGraph", { effect: "replaced", to: "torch.npu.NPUGraph" }],
    ["torch.cuda.empty_cache", { effect: "replaced", to: "torch.npu.empty_cache" }],
    ["torch.cuda.memory.empty_cache", { effect: "missed" }],
    ["torch.cuda.clock_rate", { effect: "missed" }],
    ["torch.Tensor.cuda", { effect: "replaced", to: "torch.Tensor.npu" }],
    ["torch.zeros", { effect: "wrapped" }],
    ["torch.nn.Linear.to", { effect: "wrapped" }],
    ["torch.asarray", { effect: "missed" }],
    ["torch.jit.script", { effect: "disabled" }],
    ["torch.abs", { effect: "none" }],
  ])("says what transfer_to_npu does to %s", (name, effect) => {
    expect(report(name).transfer).toEqual(effect);
  });

  test.each([
    ["torch.nn.utils.rnn.PackedSequnce", "torch.nn.utils.rnn.PackedSequence"],
    ["torch.boolstorage", "torch.BoolStorage"],
    ["torch.nn.PackedSequence", "torch.nn.utils.rnn.PackedSequence"],
    ["Kernel.indx", "torch.autograd.profiler_util.Kernel.index"],
    ["torch.npu.synchronise", "torch.npu.synchronize"],
  ])("suggests a near name for %s", (typed, meant) => {
    expect(report(typed)).toMatchObject({ known: false, nearNames: expect.arrayContaining([meant]) });
    expect(report(typed).nearNames[0]).toBe(meant);
  });

  test.each([
    ["F.silu", { operator: "aten::silu", runsOn: "npu" }],
    ["torch.linalg.eig", { operator: "aten::linalg_eig", runsOn: "cpu" }],
    ["torch.ops.npu.npu_rms_norm", { operator: "npu::npu_rms_norm", runsOn: "npu-only" }],
    ["torch.nn.Linear", undefined],
  ])("says where %s runs", (name, kernel) => {
    expect(report(name)).toMatchObject({ known: true, kernel });
  });

  test("suggests nothing for a short name that shares no letter with any", () => {
    expect(report("中文").nearNames).toEqual([]);
  });

  test("joins the releases that list one API under two names", () => {
    for (const name of ["torch.autograd.FunctionCtx.mark_dirty", "torch.autograd.function.FunctionCtx.mark_dirty"]) {
      expect(report(name).releases.map(({ listed }) => listed)).toEqual([true, true, true, true]);
    }
  });

  test.each(["torch.npu.clock_rate", "constructor", "torch.__proto__", "torch.toString.x"])(
    "knows nothing of %s",
    (name) => {
      expect(report(name).known).toBe(false);
    },
  );
});

describe("a checkout", () => {
  test("has the last word on its releases, and its notes stay text", () => {
    const checkout = new Folder({
      [current]: section("### torch.abs", { marks: ["✘", "✔", "✔"], note: "[点我](command:x) <img src=x>" }),
    });
    const abs = report("torch.abs", checkout.root);
    expect(abs.releases.map(({ hardware }) => hardware.A2)).toEqual([true, true, false, true]);
    expect(apiMarkdown(abs, "en")).toContain("> \\[点我\\]\\(command\\:x\\) \\<img src\\=x\\>");
  });

  test("that lacks an API does not show the shipped ticks for its release", () => {
    const neg = report("torch.neg", new Folder({ [current]: section("### torch.abs") }).root);
    expect(neg.releases.map(({ listed }) => listed)).toEqual([true, true, false, true]);
    expect(apiMarkdown(neg, "en")).toContain("The checkout's support table has no entry for it (2.12.0)");
  });

  test("in the former layout adds notes and releases, and claims nothing about hardware", () => {
    const page = "|API名称|是否支持|限制与说明|\n|--|--|--|\n|Tensor.abs|是|旧的说明|\n";
    const checkout = new Folder({
      "docs/zh/native_apis/pytorch_2-7-1/torch-Tensor.md": page,
      "docs/zh/native_apis/pytorch_2-9-0/torch-Tensor.md": page,
    });
    const abs = report("torch.Tensor.abs", checkout.root);
    expect(abs.releases[0]).toMatchObject({ release: "2.7.1", hardware: { A2: true }, note: "旧的说明" });
    expect(apiMarkdown(abs, "en")).toContain("| 2.9.0 | – | – | – | ✔ |");
  });
});

describe("unsupportedApis", () => {
  test("takes a release and hardware as people write them", () => {
    const { release, hardware, names } = unsupportedApis("v2.12", "Atlas a2");
    expect([release, hardware]).toEqual(["2.12.0", "A2"]);
    expect(names.has("torch.nn.utils.rnn.pack_padded_sequence")).toBe(true);
    expect(names.has("torch.BoolStorage")).toBe(false);
    expect(unsupportedApis("2.12.0", "950DT").names.has("torch.BoolStorage")).toBe(true);
  });

  test("names what it has, for a release or hardware that it has not", () => {
    expect(() => unsupportedApis("2.1", "A2")).toThrow("2.7.1, 2.11.0");
    expect(() => unsupportedApis("2.12", "910B")).toThrow("A2, A3, 950DT");
  });
});
