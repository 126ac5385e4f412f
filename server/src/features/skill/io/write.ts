import { readFileSync } from "node:fs";
import path from "node:path";
import { packageRoot } from "../../../workspace/files/paths";
import { disk } from "../../../workspace/files/tree";
import { createFile } from "../../scaffold/io/new-test";

const usualName = "torch-npu-api-tests";
const description =
  "Writes or adapts the test of a PyTorch API for torch_npu (Ascend/pytorch), and measures it with the npukit CLI, with no NPU. Use it for an API consistency task (API 一致性任务), a new file under test/, a test_upstream patch, a support-table entry or their pull request.";

/** Writes the skill into a folder, and gives its path. Throws a UserError rather than replace another text. */
export async function writeSkill(folder = `.agents/skills/${usualName}`): Promise<string> {
  const shipped = readFileSync(path.join(packageRoot(), "data/skill.md"), "utf8");
  // The format wants a skill named as its folder, in these characters.
  const name = /^(?=.{1,64}$)[a-z\d]+(-[a-z\d]+)*$/.exec(path.basename(path.resolve(folder)))?.[0];
  const text = `---\nname: ${name ?? usualName}\ndescription: ${description}\n---\n\n${shipped}`;
  const file = path.resolve(folder, "SKILL.md");
  if (disk.textOf(file) !== text) await createFile(file, text);
  return file;
}
