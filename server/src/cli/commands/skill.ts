import { writeSkill } from "../../features/skill/io/write";
import { displayPath } from "../../workspace/files/paths";
import type { Terminal } from "../terminal";

export async function skill({ out }: { out?: string }, terminal: Terminal): Promise<number> {
  terminal.out(`${displayPath(await writeSkill(out))}\n`);
  return 0;
}
