import { describe, expect, test } from "vitest";
import { draftPullRequest } from "../../../server/src/features/pr/io/draft";
import { configIn } from "../../../server/src/workspace/config/load";
import { type Files, Folder } from "../../support/cli";
import { patchOf, place, target } from "../../support/patches";
import { cloneOf } from "../../support/releases";

const template =
  "# 【合入来源】\r\n\r\n- [ ] 需求\r\n\r\n# 【修改方案】\r\n> 提示\r\n\r\n# 【功能验证】\r\n\r\n# 【CheckList】\r\n- [ ] 自检\r\n";
const environments = '[environments.old]\nrelease = "2.7.1"\n[environments.new]\nrelease = "2.12.0"\n';

const testFile = `"""Validates torch.nn.utils.rnn.PackedSequence."""
import torch
from torch.nn.utils.rnn import PackedSequence, pad_sequence
from torch.testing._internal.common_utils import TestCase


class TestX(TestCase):
    def test_pinned(self):
        self.assertFalse(PackedSequence(torch.ones(2).npu(), torch.tensor([2])).is_pinned())

    def test_pad_sequence(self):
        pad_sequence([torch.ones(2)])

    def test_plain(self):
        self.assertEqual(1, 1)
`;

function checkout(settings = environments) {
  return new Folder({ ".gitcode/PULL_REQUEST_TEMPLATE.md": template, "npukit.toml": settings }).commit();
}

const draft = async (folder: Folder, base?: string) =>
  (await draftPullRequest(folder.root, await configIn(folder.root), base)).text;

test("lists a new file's APIs, tests and devices in the template, and ticks nothing", async () => {
  const text = await draft(checkout().write({ [target]: testFile }));
  expect(text).toContain("- `torch.nn.utils.rnn.PackedSequence`\n- `torch.nn.utils.rnn.PackedSequence.is_pinned`\n\n");
  expect(text).toMatch(/test_pinned` \| NPU \|.*\n.*test_pad_sequence` \| CPU \|.*\n.*test_plain` \| 未见张量 \|/);
  expect(text).toMatch(/\| `torch.nn.utils.rnn.PackedSequence` \| A2 ✔/);
  expect(text).toMatch(/- \[ \] 需求.*> 提示.*- \[ \] 自检.*# 【资料变更】/s);
  expect(text).not.toMatch(/\[x\]|通过/);
  expect(text.match(/没有运行日志/g)).toHaveLength(2);
});

test.each([
  ["test_silu", "torch.nn.functional.silu(torch.full((2,), 1.0))", "- `torch.nn.functional.silu`\n"],
  ["test_activation", "torch.nn.functional.silu(torch.ones(2))", "- `torch.nn.functional.silu`\n"],
  ["test_more", "PackedSequence(x, y)", "- `torch.nn.utils.rnn.PackedSequence`\n"],
])("the APIs of an existing file are those of its new %s", async (name, body, apis) => {
  const folder = checkout()
    .write({ [target]: testFile })
    .commit();
  const text = await draft(folder.write({ [target]: `${testFile}\n    def ${name}(self):\n        ${body}\n` }));
  expect(text).toContain(`**一、API 范围**\n\n${apis}\n`);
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
  expect(text).toContain("- `torch.nn.utils.rnn.pad_sequence`\n");
  expect(text).not.toContain("test_pinned");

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
  expect(text).toContain("映射到 NPU（1 处：`TestX.test_pinned`）");
  expect(text).toContain("| `TestX.test_pinned` | NPU |");
});

test("takes committed changes from a base, and refuses when there is none", async () => {
  const folder = checkout()
    .write({ [target]: testFile, "torch_npu/x.py": "" })
    .commit();
  await expect(draft(folder)).rejects.toThrow("No test or patch has changed");
  expect(await draft(folder, "HEAD~1")).toContain("除测试外，还改动了 `torch_npu/x.py`");
});

test("a comment in GBK is no change to the test that holds it", async () => {
  const text = `# coding: gbk\n${testFile.replace("(1, 1)", "(1, 1)  # \xd6\xd0")}`;
  const folder = checkout()
    .write({ [target]: Buffer.from(text.replace(".npu()", ""), "latin1") })
    .commit();
  const result = await draft(folder.write({ [target]: Buffer.from(text, "latin1") }));
  expect(result).toContain("TestX.test_pinned");
  expect(result).not.toContain("TestX.test_plain");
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
