import { describe, expect, test } from "vitest";
import { type DraftOptions, draftPullRequest } from "../../../server/src/features/pr/io/draft";
import { redacted } from "../../../server/src/features/run/privacy";
import { configIn } from "../../../server/src/workspace/config/load";
import { type Files, Folder } from "../../support/cli";
import { patchOf, place, target } from "../../support/patches";
import { cloneOf, testOf } from "../../support/releases";

const template =
  "# 【合入来源】\r\n\r\n- [ ] 需求\r\n\r\n# 【修改方案】\r\n> 提示\r\n\r\n# 【功能验证】\r\n\r\n# 【CheckList】\r\n- [ ] 自检\r\n";
const environments = '[environments.old]\nrelease = "2.7.1"\n[environments.new]\nrelease = "2.12.0"\n';

const testFile = `"""Validates torch.nn.utils.rnn.PackedSequence."""
import torch
from torch.nn.utils.rnn import PackedSequence, pad_sequence
from torch.testing._internal.common_utils import TestCase


class TestX(TestCase):
    def test_is_pinned(self):
        self.assertFalse(PackedSequence(torch.ones(2).npu(), torch.tensor([2])).is_pinned())

    def test_pad_sequence(self):
        pad_sequence([torch.ones(2)])

    def test_plain(self):
        self.assertEqual(1, 1)
`;

function checkout(settings = environments) {
  return new Folder({ ".gitcode/PULL_REQUEST_TEMPLATE.md": template, "npukit.toml": settings }).commit();
}

const draft = async (folder: Folder, options: DraftOptions = {}) =>
  (await draftPullRequest(folder.root, await configIn(folder.root), options)).text;

const apisIn = (text: string) => text.split(/\*\*[一二]、.*/)[1].match(/(?<=^- `)[\w.]+/gm) ?? [];
const blanksIn = (text: string) => text.match(/(?<=【待填写】\*\* ).*/g) ?? [];
const sectionOf = (text: string, title: string) => text.split(`# 【${title}】\n\n`)[1].split("\n# ")[0];
const packed = "torch.nn.utils.rnn.PackedSequence";

test("lists a new file's APIs, tests and devices in the template, and ticks nothing", async () => {
  const text = await draft(checkout().write({ [target]: testFile }));
  expect(apisIn(text)).toEqual([packed, `${packed}.is_pinned`]);
  expect(text).toContain("unsorted_indices=None)`：具名元组，定义于 `torch.nn.utils.rnn`");
  expect(text).toContain("使用 `PackedSequence`、`PackedSequence.is_pinned`；1 处断言 |");
  expect(text).toContain("`batch_sizes` 留在 CPU 上");
  expect(text).toMatch(/test_is_pinned` \| NPU \|.*\n.*test_pad_sequence` \| CPU \|.*\n.*test_plain` \| 未见张量 \|/);
  expect(text).toMatch(/\| `torch.nn.utils.rnn.PackedSequence` \| A2 ✔/);
  expect(text).toMatch(/- \[ \] 需求.*> 提示.*- \[ \] 自检.*# 【资料变更】/s);
  expect(text).not.toMatch(/\[x\]|通过/);
  expect(text.match(/没有运行日志/g)).toHaveLength(2);
});

test.each([
  ["test_silu", "torch.nn.functional.silu(torch.full((2,), 1.0))", "torch.nn.functional.silu"],
  ["test_activation", "torch.nn.functional.silu(torch.ones(2))", "torch.nn.functional.silu"],
  ["test_more", "PackedSequence(x, y)", packed],
])("the APIs of an existing file are those of its new %s", async (name, body, api) => {
  const folder = checkout()
    .write({ [target]: testFile })
    .commit();
  const text = await draft(folder.write({ [target]: `${testFile}\n    def ${name}(self):\n        ${body}\n` }));
  expect(apisIn(text)).toEqual([api]);
});

test("a changed support table is named, and adds no blank; another changed file does", async () => {
  const asked = async (other: string) => {
    const text = await draft(checkout().write({ [target]: testFile, [other]: "x\n" }));
    expect(text).toContain(`\`${other}\``);
    return blanksIn(text).some((each) => each.includes(other));
  };
  expect([await asked("docs/zh/api/native_api/pytorch_2-12-0/torch.md"), await asked("setup.py")]).toEqual([
    false,
    true,
  ]);
});

test("the user root is hidden, but not as a word of a test's name", () => {
  const text = "test_root_level: root, cache_alice";
  expect(redacted(text, [{ user: ["root", "alice"] }])).toBe("test_root_level: <user>, cache_<user>");
});

test("says what a patch adapts and, with upstream, in which tests", async () => {
  const original = testFile.replace(/^.*\n/, "");
  const adapted = original
    .replace("[torch.ones(2)]", "[torch.ones(2).npu()]")
    .replace("import torch\n", "$&import torch_npu\n");
  const upstream = new Folder({ [target]: original }).commit();
  const patch = { [`test_upstream/${place}`]: patchOf(original, adapted) };

  const text = await draft(checkout(`upstream = '${upstream.root}'\n${environments}`).write(patch));
  expect(text).toContain("- 导入 `torch_npu`（1 处）\n- 把数据迁移到 NPU（1 处：`TestX.test_pad_sequence`）");
  expect(apisIn(text)).toEqual(["torch.nn.utils.rnn.pad_sequence"]);
  expect(text).not.toContain("test_is_pinned");

  const alone = await draft(checkout().write(patch));
  expect(alone).toContain("- 把数据迁移到 NPU（1 处）");
  expect(alone).not.toContain("通过");
});

test("an import of transfer_to_npu counts for the tests that use CUDA", async () => {
  const original = testFile.replace(".npu()", ".cuda()");
  const adapted = original.replace("import torch\n", "$&from torch_npu.contrib import transfer_to_npu\n");
  const text = await draft(
    checkout()
      .write({ [target]: original })
      .commit()
      .write({ [target]: adapted }),
  );
  expect(text).toContain("映射到 NPU（1 处：`TestX.test_is_pinned`）");
  expect(text).toContain("| `TestX.test_is_pinned` | NPU |");
});

test("an import that only moves is neither added nor removed", async () => {
  const imports = "import torch_npu\nfrom torch_npu.contrib import transfer_to_npu";
  const original = testFile.replace(".npu()", ".cuda()");
  const upstream = new Folder({ [target]: original }).commit();
  const patch = (after: string, comment: string) => ({
    [`test_upstream/${place}`]: patchOf(original, original.replace(after, `$&${imports}${comment}\n`)),
  });
  const folder = checkout(`upstream = '${upstream.root}'`).write(patch('."""\n', "")).commit();
  const text = await draft(folder.write(patch("import TestCase\n", "  # noqa: F401")));
  expect(text).toContain("- 调整导入语句的位置（1 处）");
  expect(text).not.toMatch(/transfer_to_npu|导入 `torch_npu`|其他修改/);
});

test("takes committed changes from a base, and refuses when there is none", async () => {
  const folder = checkout()
    .write({ [target]: testFile, "torch_npu/x.py": "" })
    .commit();
  await expect(draft(folder)).rejects.toThrow("No test or patch has changed");
  expect(await draft(folder, { base: "HEAD~1" })).toContain("除测试外，还改动了 `torch_npu/x.py`");
});

test("a comment in GBK is no change to the test that holds it", async () => {
  const text = `# coding: gbk\n${testFile.replace("(1, 1)", "(1, 1)  # \xd6\xd0")}`;
  const folder = checkout()
    .write({ [target]: Buffer.from(text.replace(".npu()", ""), "latin1") })
    .commit();
  const result = await draft(folder.write({ [target]: Buffer.from(text, "latin1") }));
  expect(result).toContain("TestX.test_is_pinned");
  expect(result).not.toContain("TestX.test_plain");
});

describe("the task", () => {
  const calling = (name: string, call: string) => testOf(`self.assertTrue(${call})`).replace("test_x", name);
  const conj = calling("test_is_conj", "torch.is_conj(torch.ones(2).npu())");
  const branch = (text = conj) => cloneOf({ "v2.12.0": {} }).write({ [target]: text });

  test("gives the title and the issue's link, and only missing evidence is blank", () => {
    const folder = branch();
    const { title, text, blanks } = JSON.parse(folder.npukit(["pr", "--issue", "#29", "--format", "json"]).stdout);
    expect([title, text.split("\n")[0]]).toEqual(["[v2.12.0] test: add test cases for torch.is_conj", title]);
    expect(text).toContain("<https://gitcode.com/Ascend/pytorch/issues/29>");
    expect([blanks, ...blanksIn(text)]).toEqual([
      3,
      ...[/--upstream/, /--python/, /npukit run/].map((each) => expect.stringMatching(each)),
    ]);
    expect(folder.npukit(["pr", "--issue", "soon"])).toMatchObject({ code: 2, stdout: "" });
    expect(folder.npukit(["pr", "--api", "torch.is_cnoj"]).stderr).toContain('did you mean "torch.is_conj"');
  });

  test.each([
    ["torch.is_conj", /^不涉及。.*均已标为支持/],
    ["torch._utils._get_device_index", /^不涉及。.*私有接口/],
    ["torch.autograd.profiler_util.Kernel.index", /^(?!.*不涉及).*未收录.*待填写.*support add/s],
    ["torch.nn.utils.rnn.pack_padded_sequence", /^(?!.*不涉及).*A2 ✘.*待填写/s],
  ])("decides whether %s needs documents", async (api, verdict) => {
    const text = await draft(branch(), { apis: [api] });
    expect([sectionOf(text, "资料变更"), sectionOf(text, "接口变更")]).toEqual(
      [verdict, /^不涉及/].map((each) => expect.stringMatching(each)),
    );
  });

  test("that changes more than tests is never said to concern no interface", async () => {
    const text = await draft(branch().write({ "torch_npu/x.py": "" }));
    expect(text).not.toMatch(/不涉及。本次|^不涉及|不修改 API/m);
  });

  test("has no API that is a test's own attribute", async () => {
    const model = "class Net(torch.nn.Module):\n    def __init__(self):\n        self.head = make()\n\n\n";
    const text = calling("test_head_of_silu", "Net().head(torch.nn.functional.silu(x))").replace("class", `${model}$&`);
    expect(apisIn(await draft(branch(text)))).toEqual(["torch.nn.functional.silu"]);
  });

  test("is a class without the methods that its tests only call, or a method without its class", async () => {
    const text = `"""${packed}"""\n${calling("test_basic", `${packed}(torch.ones(2), torch.tensor([2])).is_pinned()`)}`;
    expect(apisIn(await draft(branch(text)))).toEqual([packed]);
    expect(apisIn(await draft(branch(text).commit("test: PackedSequence.is_pinned")))).toEqual([`${packed}.is_pinned`]);
  });

  test("of a wide patch is named by its commit, or else is asked for", async () => {
    const names = ["abs", "cos", "sin", "tan", "exp"];
    const tests = names.map((name) => `def test_${name}(self):\n        torch.${name}(torch.ones(2))`);
    const original = testOf("pass").replace(/def test_x.*\n.*/, tests.join("\n\n    "));
    const upstream = new Folder({ [target]: original }).commit();
    const folder = cloneOf({ "v2.12.0": { "npukit.toml": `upstream = '${upstream.root}'` } });
    folder.write({ [`test_upstream/${place}`]: patchOf(original, original.replaceAll("(2)", "(2).npu()")) });
    expect(blanksIn(await draft(folder))[0]).toContain("--api");
    const text = await draft(folder.commit("test: adapt torch.tan in test_x.py"));
    expect(apisIn(text)).toEqual(["torch.tan"]);
    expect(text).toContain(`\`${target}\` 已有 \`torch.tan\` 的用例，因此以补丁的方式适配`);
  });

  test.each([
    ["test: adapt test_x.py for torch_npu", "torch.abs(x)", ["torch.abs"]],
    ["test: adapt test_x.py for torch_npu", "run(x)", []],
    ["test: adapt debug_set_inlining", "torch.abs(x)", []],
  ])("of a patch is guessed only if nothing speaks against it: %s, %s", async (title, call, apis) => {
    const body = (name: string, line: string) => `def ${name}(self):\n        x = torch.ones(2)\n        ${line}`;
    const tests = `${body("test_abs", "torch.abs(x)")}\n\n    ${body("test_more", call)}`;
    const original = testOf("pass").replace(/def test_x.*\n.*/, tests);
    const upstream = new Folder({ [target]: original }).commit();
    const folder = cloneOf({ "v2.12.0": { "npukit.toml": `upstream = '${upstream.root}'` } });
    folder.write({ [`test_upstream/${place}`]: patchOf(original, original.replaceAll("(2)", "(2).npu()")) });
    expect(apisIn(await draft(folder.commit(title)))).toEqual(apis);
  });

  async function searched(files: Files, edits: Files = {}) {
    const upstream = new Folder({ "version.txt": "2.12.0a0\n", "test/test_other.py": "", ...files })
      .commit()
      .write(edits);
    const text = await draft(branch().write({ "npukit.toml": `upstream = '${upstream.root}'` }));
    return text.split(/\*\*[二三]、.*/)[1];
  }

  test("is searched for in PyTorch's own tests, without the author's edits there", async () => {
    expect(await searched({}, { "test/test_other.py": conj })).toMatch(/PyTorch 2.12.0.*未发现直接使用.*因此在/s);
    const passing = await searched({ "test/test_a.py": conj.replace("test_is_conj", "test_views") });
    expect(passing).toMatch(/1 个带断言.*`test\/test_a.py`（`TestX.test_views`）.*因此在/s);
    expect(passing).not.toContain("待填写");
    expect(blanksIn(await searched({ "test/test_a.py": conj }))).toEqual([expect.stringContaining("为何另写用例")]);
  });

  test("is not said to be in PyTorch's tests under its NPU name", async () => {
    const upstream = new Folder({ "test/test_a.py": calling("test_size", "torch.BoolStorage().size()") });
    const folder = branch().write({ "npukit.toml": `upstream = '${upstream.root}'` });
    const text = await draft(folder, { apis: ["torch.BoolStorage", "torch_npu.npu.BoolStorage"] });
    expect(text.match(/`[\w.]+`(?=：有 1 个用例)/g)).toEqual(["`torch.BoolStorage`"]);
  });

  test("is never said to have no test after a search that left a file out", async () => {
    const text = await searched({ "test/test_a.py": Buffer.from(`${conj}# \xff\n`, "latin1") });
    expect(text).toContain("检索未完成");
    expect(text).not.toContain("未发现");
  });
});

describe("a committed file with hosts or variables", () => {
  const secret = '[environments.a2]\nssh = "npu-7"\nenv = { TOKEN = "s3cret" }\n';
  const change = (files: Files) =>
    cloneOf({ "v2.12.0": {}, master: {} })
      .write({ [target]: testFile, ...files })
      .commit();
  const history = (folder: Folder) => folder.git("log", "--patch", "origin/master..topic-master");

  test.each([
    ["npukit.toml", secret],
    ["test/nn/npukit.toml", secret],
    ["pyproject.toml", secret.replace("[", "[tool.npukit.")],
    [".vscode/settings.json", '{"npukit.environments": {"a2": {"env": {"TOKEN": "s3cret"}}}}'],
  ])("%s is named first, and is not ported", (name, text) => {
    const folder = change({ [name]: text });
    const first = expect.stringMatching(`^warning: ${name} is committed`);
    const { stdout, stderr } = folder.npukit(["pr"]);
    expect([stderr, stdout.split("\n")[0]]).toEqual([first, expect.stringContaining(name)]);
    expect(stdout).not.toMatch(/只改动了测试|s3cret/);
    expect(folder.npukit(["port", "--to", "master"]).stderr).toEqual(first);
    expect(history(folder)).toContain(target);
    expect(history(folder)).not.toContain("s3cret");
  });

  test("is still in the commits after a later one has removed it", () => {
    const folder = change({ "npukit.toml": secret });
    folder.git("rm", "npukit.toml");
    expect(folder.commit().npukit(["port", "--to", "master"]).stderr).toContain("npukit.toml is committed");
    expect(history(folder)).not.toContain("s3cret");
  });

  test("is no concern if it sets only rules, or is not committed", () => {
    const folder = change({ "npukit.toml": 'ignore = ["review"]\n' }).write({ "test/npukit.toml": secret });
    expect(folder.npukit(["pr"])).toMatchObject({
      stdout: expect.stringContaining("还改动了 `npukit.toml`。"),
      stderr: expect.stringMatching(/^Drafted/),
    });
    folder.npukit(["port", "--to", "master"]);
    expect(history(folder)).toContain("+ignore");
  });
});
