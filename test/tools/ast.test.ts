import path from "node:path";
import { expect, test } from "vitest";
import { Folder, repository } from "../support/cli";
import { seeds } from "../support/seeds";

const python = process.env.NPUKIT_AST_PYTHON ?? "python3";

function compare(folder, ...dirs) {
  const script = ["--import", "tsx", "scripts/compare-ast.ts", "--python", python, ...dirs];
  return folder.run(process.execPath, script, { cwd: path.relative(folder.root, repository) });
}

test("the trees of our samples, and of a part of Python's own library, are CPython's", () => {
  const folder = new Folder({
    ...Object.fromEntries(seeds.map(({ text }, index) => [`seed${index}.py`, text])),
    "fields.py": `print(f"{row["#"].a():'^9} {f'{b("'''")}'}", c())\nd()\n`,
  });
  const where = "import sys, sysconfig; assert sys.version_info >= (3, 12); print(sysconfig.get_path('stdlib'))";
  const library = folder.run(python, ["-c", where]).stdout.trim();
  const { code, stdout } = compare(
    folder,
    folder.root,
    ...["unittest", "asyncio", "email"].map((name) => path.join(library, name)),
  );
  expect(stdout).toMatch(/^0 of \d{5,} nodes differ/);
  expect(code).toBe(0);
});
