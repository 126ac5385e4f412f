import { spawn } from "node:child_process";
import path from "node:path";
import { createInterface } from "node:readline";
import { program } from "commander";
import { globbySync } from "globby";
import { engineReady } from "../server/src/features/check/io/check";
import type { Node } from "../server/src/syntax/ast";
import { textOf } from "../server/src/syntax/edits";
import { parseModule } from "../server/src/syntax/module";
import { forEachChild } from "../server/src/syntax/walk";
import { Lines } from "../server/src/text/lines";
import { readSource } from "../server/src/workspace/files/read";

// npukit splits lines and reduces them to shapes before tree-sitter sees them. This holds the result against CPython's.

/** In the words of ast_nodes.py. */
function nodesIn(text: string): string[] {
  const module = parseModule(text);
  const found: string[] = [];
  const visit = (node: Node, outer: string): void => {
    const scope = node.kind === "function" || node.kind === "class" ? `${outer}.${node.name.id}` : outer;
    if (/^(call|attribute|subscript|lambda)$/.test(node.kind))
      found.push(`${node.kind} ${node.start}-${node.end} in ${scope}`);
    const isAnnotated = node.kind === "assignment" && /^\s*:/.test(text.slice(node.targets[0]?.end, node.end));
    const isCounted = /^(assignment|return|import|with|for|unfinished)$/.test(node.kind);
    if (isCounted && !isAnnotated && !/^async\s/.test(textOf(module, node)))
      found.push(`statement ${node.start} in ${scope}`);
    forEachChild(node, (child) =>
      node.kind === "arm" && node.keyword === "case" && child === node.test ? undefined : visit(child, scope),
    );
  };
  visit(module, "");
  return found;
}

function differences(file: string, theirs: readonly string[]): string[] {
  const text = readSource(file).text.replace(/^\uFEFF/, "");
  const ours = nodesIn(text);
  const only = (sign: string, these: readonly string[], others: ReadonlySet<string>): string[] =>
    these
      .filter((node) => !others.has(node))
      .map((node) => `${sign} ${file}:${new Lines(text).positionAt(Number(/\d+/.exec(node)?.[0])).line + 1} ${node}`);
  return [...only("+", ours, new Set(theirs)), ...only("-", theirs, new Set(ours))];
}

async function compare(dirs: readonly string[], { python }: { python: string }): Promise<void> {
  await engineReady();
  // npm runs a script in the package's folder; the paths are from where the user typed them.
  const files = dirs.flatMap((dir) =>
    globbySync("**/*.py", { cwd: path.resolve(process.env.INIT_CWD ?? ".", dir), absolute: true }),
  );
  const peer = spawn(python, [path.join(__dirname, "../scripts/ast_nodes.py")], { stdio: ["pipe", "pipe", "inherit"] });
  peer.stdin.end(files.join("\n"));
  const tally = { answered: 0, files: 0, nodes: 0, differing: 0 };
  for await (const line of createInterface(peer.stdout)) {
    const file = files[tally.answered++] as string;
    const theirs: string[] | null = JSON.parse(line);
    if (!theirs) continue;
    const found = differences(file, theirs);
    for (const difference of found.slice(0, 5)) console.log(difference);
    tally.files++;
    tally.nodes += theirs.length;
    tally.differing += found.length;
  }
  console.log(
    `${tally.differing} of ${tally.nodes} nodes differ, in the ${tally.files} of ${files.length} files that CPython parses.`,
  );
  process.exitCode = Number(tally.differing > 0 || tally.files === 0 || tally.answered < files.length);
}

void program
  .name("npm run compare-ast --")
  .description("Compare npukit's trees with those of CPython's ast module.")
  .argument("<dir...>")
  .option("--python <path>", "Python 3.12 or later", process.env.NPUKIT_AST_PYTHON ?? "python3")
  .action(compare)
  .parseAsync();
