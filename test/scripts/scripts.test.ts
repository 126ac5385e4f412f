import { readFileSync } from "node:fs";
import path from "node:path";
import Ajv from "ajv";
import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { Folder, repository } from "../support/cli";
import { clean, faulty } from "../support/samples";

function script(folder: Folder, name: string, ...args: string[]) {
  const command = [
    path.join(repository, "node_modules/tsx/dist/cli.mjs"),
    path.join(repository, "scripts", name),
    ...args,
  ];
  return folder.run(process.execPath, command, { env: { INIT_CWD: folder.root } });
}

const read = (name: string) => readFileSync(path.join(repository, name), "utf8");

test("the import check reports each wrong direction, and no right one", () => {
  const wrong = {
    "client/src/a.ts": 'import { a } from "../../server/src/text/edits";',
    "server/src/analysis/a.ts": 'import type {\n  Rule,\n} from "../rules/rule";',
    "server/src/cli/a.ts": 'await import("../lsp/server");',
    "server/src/engine/a.ts": 'import { Parser } from "web-tree-sitter";',
    "server/src/engine/b.ts": 'const fs = require("node:fs");',
    "server/src/features/run/a.ts": 'import "./io/a";',
    "server/src/misc/a.ts": "",
    "server/src/rules/a.ts": 'export { b } from "./b";',
  };
  const right = {
    "client/src/ok.ts": 'import { a } from "../../server/src/protocol";',
    "server/src/main.ts": 'import "./cli/a";\nimport "./lsp/server";',
    "server/src/rules/ok.ts": 'import "../fixes/a";\nimport "./rule";\nimport "../syntax/ast";',
    "server/src/rules/registry.ts": 'import "./a";',
    "server/src/workspace/ok.ts": 'import "node:fs";',
  };
  const folder = new Folder({ ...wrong, ...right });
  const { code, stdout } = script(folder, "check-imports.ts", folder.root);
  expect(stdout.match(/^[^:\n]+/gm)).toEqual(Object.keys(wrong));
  expect(code).toBe(1);
});

test("the corpus script shows what changed since its last run", () => {
  const folder = new Folder({ "c/test_a.py": faulty, "c/test_b.py": clean });
  const run = () => script(folder, "corpus.ts", "c", "--baseline", "kept.json").stdout;
  expect(run()).toMatch(/^cuda-without-transfer +1 +1$/m);
  folder.write({ "c/test_a.py": clean, "c/test_b.py": faulty });
  expect(run()).toMatch(/^\+ test_b\.py:5:.*\n- test_a\.py:5:.*\n.*\ncuda-without-transfer +1 +1 +1 +1\n/);
});

describe("the configuration's JSON schema", () => {
  const published = read("docs/generated/npukit.schema.json");

  test("is current: npx tsx scripts/config-schema.ts writes it", () => {
    const folder = new Folder();
    script(folder, "config-schema.ts", "schema.json");
    expect(published).toBe(folder.read("schema.json"));
  });

  test("accepts the manual's examples, and not an unknown rule", () => {
    const validate = new Ajv().compile(JSON.parse(published));
    const examples = [...read("docs/configuration.md").matchAll(/```toml\n(.*?)```/gs)].map(([, text]) => parse(text));
    expect(examples.length).toBeGreaterThan(0);
    for (const example of examples) expect(validate(example) || validate.errors).toBe(true);
    expect(validate({ ignore: ["nope"] })).toBe(false);
  });

  test("has no key that the manual leaves out", () => {
    const { properties } = JSON.parse(published);
    const keys = Object.keys({ ...properties, ...properties.environments.additionalProperties.properties });
    expect(keys.filter((key) => !read("docs/configuration.md").includes(`\n| \`${key}\` `))).toEqual([]);
  });
});

test("the notices cover what is bundled, and no development tool", () => {
  const names = read("dist/THIRD-PARTY-NOTICES.txt").match(/(?<=^={80}\n)\S+/gm);
  expect(names).toEqual(
    expect.arrayContaining(["tree-sitter-python", "web-tree-sitter", "zod", "fast-glob", "vscode-jsonrpc"]),
  );
  expect(names).not.toContain("vitest");
});
