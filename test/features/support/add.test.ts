import { describe, expect, test } from "vitest";
import { environmentOn, hostOf } from "../../support/card";
import { type Files, Folder } from "../../support/cli";
import { testOf } from "../../support/releases";
import { section } from "../../support/tables";

const pageIn = (release: string, page = "torch.md") => `docs/zh/api/native_api/pytorch_${release}/${page}`;
const page = pageIn("2-12-0");
const entries = (...names: string[]) => names.map((name) => section(`### torch.${name}`)).join("");
const sorted = `# torch\n\n${entries("abs", "cos", "sin", "tan")}`;
const onA2 = { marks: ["✔", "✘", "✘"] };

function add(files: Files | Folder, ...args: string[]) {
  const folder = files instanceof Folder ? files : new Folder(files);
  const result = folder.npukit(["support", "add", ...args, "--format", "json"]);
  const outcomes = JSON.parse(result.stdout || "[]").map(({ release, outcome }) => `${release} ${outcome}`);
  return { folder, outcomes, ...result };
}

test.each([
  ["plain", (text: string) => text],
  ["CRLF and a BOM", (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
])("an entry takes its place in a sorted page, and no other byte changes: %s", (_, saved) => {
  const { folder, code } = add({ [page]: saved(sorted) }, "torch.exp", "--hardware", "a2");
  const link = /\S+exp\]\((.*)\)/.exec(folder.read(page))[1];
  expect([code, link]).toEqual([0, expect.stringMatching(/docs\/2\.12\/generated\/torch\.exp\.html/)]);
  const entry = section("### torch.exp", onA2).replace(/https.*html/, link);
  expect(folder.read(page)).toBe(saved(sorted.replace("### torch.sin", `${entry}$&`)));
  expect(add(folder, "torch.exp", "--hardware", "A2").outcomes).toEqual(["2.12.0 unchanged"]);
});

test("an entry that exists gains its tick, and keeps the others and its note", () => {
  const text = (marks: string[]) => entries("abs") + section("### torch.exp", { marks, note: "仅支持fp32" });
  const { folder, outcomes } = add({ [page]: text(["✔", "✘", "✘"]) }, "torch.exp", "--hardware", "A3");
  expect([outcomes, folder.read(page)]).toEqual([["2.12.0 updated"], text(["✔", "✔", "✘"])]);
});

test("a member goes inside its class, on its module's page", () => {
  const nn = pageIn("2-12-0", "torch-nn.md");
  const files = { [page]: sorted, [nn]: entries("nn.Linear", "nn.ReLU") };
  const { folder } = add(files, "torch.nn.Linear.reset_parameters", "--hardware", "A2");
  expect(folder.read(page)).toBe(sorted);
  expect(folder.read(nn)).toMatch(/Linear\n.*>reset_parameters\(\)<.*<\/div>\n\n<\/div>\n\n### torch\.nn\.ReLU/s);
});

test("the former layout gets a row, which claims no hardware that its neighbours leave out", () => {
  const former = "docs/zh/native_apis/pytorch_2-7-1/torch.md";
  const yes = "是<br>暂不支持<term>Ascend 950DT</term>";
  const head = `|API名称|是否支持|限制与说明|\n|--|--|--|\n|torch.abs|${yes}|支持fp32|\n`;
  const { folder } = add({ [former]: `${head}|torch.cos|否|-|\n` }, "torch.cos", "torch.exp", "--hardware", "A2,A3");
  expect(folder.read(former)).toBe(`${head}|torch.cos|${yes}|-|\n|torch.exp|${yes}|-|\n`);
});

test("a release that lacks the API gets no entry, and --diff writes nothing", () => {
  const files = { [pageIn("2-7-1")]: sorted, [page]: sorted };
  const { folder, outcomes } = add(files, "torch.hash_tensor", "--hardware", "A2", "--diff");
  expect([outcomes, folder.read(page)]).toEqual([["2.7.1 absent", "2.12.0 added"], sorted]);
  const { stdout } = folder.npukit(["support", "add", "torch.hash_tensor", "--hardware", "A2", "--diff"]);
  expect(folder.run("git", ["apply"], { input: stdout }).code).toBe(0);
  expect(folder.read(page)).toContain("### torch.hash_tensor");
});

test("a module with no page is left to the user", () => {
  expect(add({ [page]: sorted }, "torch.fft.fft", "--hardware", "A2")).toMatchObject({
    code: 1,
    outcomes: ["2.12.0 no-page"],
  });
});

test.each([
  [["torch._utils._get_device_index", "--hardware", "A2"], "is private"],
  [["torch.exp", "torch.cumsun", "--hardware", "A2"], "torch.cumsum"],
  [["torch.exp", "--hardware", "A9"], "A2, A3, 950DT"],
  [["torch.exp", "--hardware", "A2", "--release", "2.3"], "they have 2.12.0"],
  [["torch.exp"], "No kept log"],
])("%j is refused", (args, why) => {
  const { folder, code, stderr } = add({ [page]: sorted }, ...args);
  expect([code, stderr, folder.read(page)]).toEqual([2, expect.stringContaining(why), sorted]);
});

describe("with no --hardware", () => {
  const file = "test/test_x.py";
  const good = testOf("self.assertIsNone(torch.exp(torch.ones(2).npu()))");

  function afterRun(text: string, hasCard = true) {
    const host = hostOf("2.12.0", hasCard);
    host.write({ "torch/__init__.py": `${host.read("torch/__init__.py")}def exp(x): pass\n` });
    const files = { [pageIn("2-7-1")]: sorted, [page]: sorted, [file]: text, "npukit.toml": environmentOn("a", host) };
    const folder = new Folder(files).commit();
    expect(folder.npukit(["run", file]).stdout).toContain("passed");
    return folder;
  }

  test("a log proves its own release and hardware, until the test changes", () => {
    const folder = afterRun(good);
    const { stdout, outcomes } = add(folder, "torch.exp", "--diff");
    expect([outcomes, JSON.parse(stdout)[1].hardware]).toEqual([["2.7.1 unproved", "2.12.0 added"], ["A2"]]);
    expect(add(folder.write({ [file]: `${good}# more\n` }), "torch.exp").code).toBe(2);
  });

  test.each([
    ["had no NPU", testOf("self.assertIsNone(torch.exp(1))"), false],
    ["kept the API on the CPU", testOf("torch.ones(2).npu()", "self.assertIsNone(torch.exp(torch.ones(2)))"), true],
    ["asserted nothing", testOf("torch.exp(torch.ones(2).npu())"), true],
  ])("a run that %s proves nothing", (_, text, hasCard) => {
    expect(add(afterRun(text, hasCard), "torch.exp").stderr).toContain("No kept log");
  });
});
