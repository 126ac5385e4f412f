import { readFileSync } from "node:fs";
import path from "node:path";
import { packageRoot } from "../../../workspace/files/paths";
import { disk } from "../../../workspace/files/tree";
import { createFile } from "../../scaffold/io/new-test";

/** Writes the skill into a folder, and gives its path. Throws a UserError rather than replace another text. */
export async function writeSkill(folder = ".agents/skills/torch-npu-api-tests"): Promise<string> {
  const shipped = readFileSync(path.join(packageRoot(), "data/skill.md"), "utf8");
  // The format wants a skill named as its folder, in these characters.
  const name = /^(?=.{1,64}$)[a-z\d]+(-[a-z\d]+)*$/.exec(path.basename(path.resolve(folder)))?.[0];
  const text = name ? shipped.replace(/^name: .*/m, `name: ${name}`) : shipped;
  const file = path.resolve(folder, "SKILL.md");
  if (disk.textOf(file) !== text) await createFile(file, text);
  return file;
}
