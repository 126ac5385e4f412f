import path from "node:path";
import { shippedCatalog } from "../../features/api/io/tables";
import { nearNames } from "../../features/api/near-names";
import { createFile, proposeTest } from "../../features/scaffold/io/new-test";
import { say } from "../../text/localized";
import { configIn } from "../../workspace/config/load";
import { displayPath } from "../../workspace/files/paths";
import type { Terminal } from "../terminal";

/** Writes a new test file and prints its path. */
export async function newTest(
  names: readonly string[],
  { out }: { out?: string },
  terminal: Terminal,
): Promise<number> {
  const { language } = terminal;
  const folder = out === undefined ? "." : path.dirname(out);
  const proposal = proposeTest(names, folder, await configIn(folder), language);
  const file = out ?? proposal.path;
  await createFile(file, proposal.text);
  terminal.out(`${displayPath(file)}\n`);
  const catalog = shippedCatalog();
  for (const api of proposal.apis.filter((each) => !catalog.knows(each))) {
    const near = nearNames(catalog, api);
    const hint =
      near.length > 0 ? say(`; did you mean ${near.join(", ")}?`, `；是否想写 ${near.join("、")}？`) : say("", "");
    const warning = say(`npukit does not know ${api.name}${hint.en}`, `npukit 不认识 ${api.name}${hint.zh}`);
    terminal.err(`${warning[language]}\n`);
  }
  const { blanks } = proposal;
  const toDo = say(
    `The file fails until you fill in its TODO ${blanks === 1 ? "line" : `lines (${blanks})`}.`,
    `填写其中的 ${blanks} 处 TODO 之前，该文件的测试会失败。`,
  );
  if (blanks > 0) terminal.err(`${toDo[language]}\n`);
  return 0;
}
