import { readFileSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { Folder, repository } from "../support/cli";
import { clean, faulty } from "../support/samples";

/** Uses each part that the package must carry beside its bundle. */
function installAndUse(source: string) {
  const project = new Folder({ "package.json": "{}", "npukit.toml": 'ignore = ["review"]', "test_a.py": faulty });
  const { code, stderr } = project.run("npm", ["install", "--no-audit", "--no-fund", source]);
  expect(code, stderr).toBe(0);
  const npukit = (...args: string[]) => project.run(project.path("node_modules/.bin/npukit"), args);
  expect(npukit("check").stdout).toContain("test_a.py:5:");
  expect(npukit("check", "--fix").code).toBe(0);
  expect(project.read("test_a.py")).toBe(clean);
  expect(npukit("rule", "batch-sizes-on-npu").stdout).toContain("PackedSequence");
  expect(npukit("api", "torch.abs").stdout).toContain("2.12");
  const request = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params: { capabilities: {} } });
  const script = '(printf %s "$0"; sleep 5) | node_modules/.bin/npukit lsp --stdio';
  expect(project.run("sh", ["-c", script, `Content-Length: ${request.length}\r\n\r\n${request}`]).stdout).toContain(
    "hoverProvider",
  );
  expect(project.read("node_modules/npukit/dist/THIRD-PARTY-NOTICES.txt")).toContain("tree-sitter");
}

function tarball() {
  const folder = new Folder();
  return folder.path(folder.run("npm", ["pack", "--silent", repository]).stdout.trim().split("\n").at(-1) ?? "");
}

test("the CLI runs from an npm pack tarball", () => {
  installAndUse(tarball());
});

test("the CLI runs from a git install of the committed tree", () => {
  installAndUse(`git+${pathToFileURL(repository)}`);
});

test("the manual's pre-commit recipe stops a commit that brings a fault in, and no other", () => {
  const recipe = /```yaml\n(# \.pre-commit-config\.yaml\n.*?)```/s.exec(
    readFileSync(path.join(repository, "docs/ci.md"), "utf8"),
  )?.[1];
  const home = new Folder();
  expect(home.run("npm", ["install", "--global", "--prefix", home.root, tarball()]).code).toBe(0);
  const env = { PATH: `${home.path("bin")}${path.delimiter}${process.env.PATH}`, PRE_COMMIT_HOME: home.path("cache") };
  const project = new Folder({ ".pre-commit-config.yaml": recipe ?? "", "test/test_old.py": faulty }).commit();
  expect(project.run("pre-commit", ["install"], { env }).code).toBe(0);
  const commit = (files: Record<string, string>) => {
    project.write(files).git("add", "--all");
    return project.run("git", ["commit", "--message", "Change"], { env });
  };

  const harmless = commit({ "test/test_old.py": `# Moved down.\n${faulty}`, "train.py": faulty });
  expect(harmless.stderr).toMatch(/npukit\.+Passed/);
  expect(harmless.code).toBe(0);
  const refused = commit({ "test/test_新.py": faulty });
  expect(refused.stderr).toContain("test/test_新.py:5:");
  expect(refused.code).toBe(1);
  expect(commit({ "test/test_新.py": clean }).code).toBe(0);
});
