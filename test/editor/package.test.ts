import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { rules } from "../../server/src/rules/registry";
import { vsix } from "./code-server";

test("the .vsix is under 3 MB", () => {
  expect(statSync(vsix).size).toBeLessThan(3_000_000);
});

test("it holds the icon, the licence, the notices and every rule's pages, and no source", () => {
  const files = execFileSync("npx", ["vsce", "ls", "--no-dependencies"], { encoding: "utf8" }).split("\n");
  const pages = rules.flatMap(({ name }) => [`docs/rules/${name}.md`, `docs/rules/zh-CN/${name}.md`]);
  const wanted = ["media/icon.png", "LICENSE", "dist/THIRD-PARTY-NOTICES.txt", ...pages];
  expect(wanted.filter((file) => !files.includes(file))).toEqual([]);
  expect(files.filter((file) => /\.(ts|py)$/.test(file) && !file.startsWith("python/"))).toEqual([]);
});
