import { type Files, Folder } from "./cli";

export const template = { ".gitcode/PULL_REQUEST_TEMPLATE.md": "# 【修改方案】\n\n# 【功能验证】\n" };

export const testOf = (...lines: string[]) => `import torch
from torch.testing._internal.common_utils import TestCase, run_tests


class TestX(TestCase):
    def test_x(self):
${lines.map((line) => `        ${line}\n`).join("")}

if __name__ == "__main__":
    run_tests()
`;

/** A clone of a torch_npu with these branches, on a new branch `topic` from the first. */
export function cloneOf(branches: Record<string, Files>, folder = new Folder()) {
  folder.write(template).commit("Start");
  folder.git("remote", "add", "origin", "https://example.invalid/torch_npu.git");
  for (const [name, files] of Object.entries(branches)) {
    folder.git("switch", "--quiet", "--detach", "main");
    folder.write(files).commit(`Release ${name}`);
    folder.git("update-ref", `refs/remotes/origin/${name}`, "HEAD");
  }
  folder.git("switch", "--quiet", "--no-track", "--create", "topic", `origin/${Object.keys(branches)[0]}`);
  return folder;
}

/** A clone of PyTorch with these tags, at the last. */
export function pytorchOf(tags: Record<string, Files>, folder = new Folder()) {
  for (const [tag, files] of Object.entries(tags)) folder.write(files).commit(tag).git("tag", tag);
  return folder;
}
