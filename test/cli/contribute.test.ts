import { expect, test } from "vitest";
import { Folder } from "../support/cli";
import { numbered, place, target } from "../support/patches";

test("a file goes from its edit to a patch, to another checkout and into the pull request", () => {
  const upstream = new Folder({ [target]: numbered(9) })
    .commit()
    .write({ [target]: `import torch_npu\n${numbered(9)}` });
  const npu = new Folder({ ".gitcode/PULL_REQUEST_TEMPLATE.md": "# 【修改方案】\n" }).commit();
  expect(upstream.npukit(["patch", "export", target, "--to", npu.root]).code).toBe(0);

  const other = new Folder({ [target]: numbered(9) }).commit().write({ [target]: "mine = 1\n" });
  const status = npu.npukit(["patch", "status", "--upstream", other.root, "--format", "json"]);
  expect(JSON.parse(status.stdout)).toEqual([
    { patch: `test_upstream/${place}`, state: "applies", applies: true, detail: null },
  ]);
  const apply = ["patch", "apply", target, "--from", npu.root];
  expect(other.npukit(apply)).toMatchObject({ code: 2, stderr: expect.stringContaining("--force") });
  expect(other.npukit([...apply, "--force"]).code).toBe(0);
  expect(other.read(target)).toBe(upstream.read(target));

  const unrelated = new Folder({ [target]: "other = 1\n" });
  expect(npu.npukit(["patch", "status", "--upstream", unrelated.root])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^conflicts /),
  });

  expect(npu.npukit(["pr", "--out", "pr.md"]).code).toBe(0);
  expect(npu.read("pr.md")).toContain("导入 `torch_npu`");
  expect(npu.npukit(["pr", "--out", "pr.md"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("exists already"),
  });
});

test("the skill is named as its folder, and never replaces an edited one", () => {
  const folder = new Folder();
  const write = () => folder.npukit(["skill", "--out", "skills/npu-tests"]);
  expect([write().code, write().code]).toEqual([0, 0]);
  expect(folder.read("skills/npu-tests/SKILL.md")).toMatch(/^---\nname: npu-tests\ndescription: [^\n]{1,1024}\n/);
  folder.write({ "skills/npu-tests/SKILL.md": "Mine\n" });
  expect([write().code, folder.read("skills/npu-tests/SKILL.md")]).toEqual([2, "Mine\n"]);
});
