// Uses the CLI and the language server on a small project, and writes down all that they give, in one form for any host.
// Arguments: the CLI's file, the file to write, and the command that starts this Node if that is not its own path.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { type CodeAction, createMessageConnection, type Diagnostic } from "vscode-languageserver/node";
import { URI } from "vscode-uri";

const [cli = "", transcript = "", node = process.execPath, ...nodeArgs] = process.argv.slice(2);
const temporary = realpathSync(mkdtempSync(path.join(tmpdir(), "npukit-")));
const root = path.join(temporary, "My 项目");
const options = { cwd: root, env: { ...process.env, XDG_CACHE_HOME: path.join(temporary, "cache") } };
const steps: string[] = [];

const cuda = `import torch
from torch.testing._internal.common_utils import TestCase, run_tests


class TestAdd(TestCase):
    def test_add(self):
        x = torch.ones(2).cuda()  # 中文
        self.assertEqual(x.sum().item(), 2)


if __name__ == "__main__":
    run_tests()
`;

const files = {
  "npukit.toml": 'exclude = ["test\\\\legacy"]\r\nlicense-header = ""\r\n',
  ".gitignore": "test/built/\r\n",
  "tools/__init__.py": "",
  "tools/samples.py": "import torch\n\n\ndef sample():\n    return torch.ones(2).npu()\n",
  "test/conftest.py": "import pytest, torch\n\n\n@pytest.fixture\ndef ones():\n    return torch.ones(2).npu()\n",
  "test/nn/test_helped.py":
    "from tools.samples import sample\n\n\ndef test_it(ones):\n    assert sample().numpy().any()\n    assert ones.numpy().any()\n",
  "test/nn/test_crlf.py": `\uFEFF${cuda.replaceAll("\n", "\r\n")}`,
  "test/nn/test_guard.py": cuda.replace(
    "        x =",
    "        if not torch.cuda.is_available():\n            return\n$&",
  ),
  "test/中文 目录/test_plain.py": cuda,
  "test/legacy/test_excluded.py": cuda,
  "test/built/test_ignored.py": cuda,
  "test/.hidden/test_hidden.py": cuda,
  "test_upstream/test/test_a.py.patch":
    "--- a/test/test_a.py\n+++ b/test/test_a.py\n@@ -1,2 +1,3 @@\n import torch\n+x = torch.ones(2).npu().numpy()\n y = 1\n",
};

function write(name: string, text: string): void {
  mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
  writeFileSync(path.join(root, name), text);
}

function reset(): void {
  for (const [name, text] of Object.entries(files)) write(name, text);
}

/** As VS Code writes it: on Windows, the drive's letter is small and its colon is escaped. */
function uriOf(name: string): string {
  return URI.file(path.join(root, name)).toString();
}

function note(title: string, result: unknown): void {
  const text = typeof result === "string" ? result : JSON.stringify(result, null, 1);
  // Other programs read the CLI's URIs, and the editor those of the server.
  const rootUri = typeof result === "string" ? pathToFileURL(root).href : uriOf(".");
  const packageUri = URI.file(path.resolve(cli, "../..")).toString();
  steps.push(`=== ${title}\n${text.replaceAll(rootUri, "<root>").replaceAll(packageUri, "<npukit>")}\n`);
}

/** Paths are given as the host's shell would complete them. */
function npukit(args: readonly string[], more: { input?: string; env?: object } = {}, title?: string): void {
  const given = args.map((each) => each.replaceAll("/", path.sep).replace("<root>", root));
  const env = { ...options.env, ...more.env };
  const ran = spawnSync(node, [...nodeArgs, path.resolve(cli), ...given], { ...options, ...more, env });
  if (ran.error) throw ran.error;
  note(title ?? `npukit ${args.join(" ")}`, `${ran.stdout}-- stderr\n${ran.stderr}-- code ${ran.status}`);
}

function show(name: string): void {
  note(name, readFileSync(path.join(root, name), "utf8").split("\n"));
}

function useCommands(): void {
  npukit(["check"]);
  npukit(["check", "--format", "json"]);
  write("tools/samples.py", files["tools/samples.py"].replace(".npu()", ""));
  npukit(["check", "./test/nn/", "--format", "github"]);
  reset();
  npukit(["check", "<root>/test/中文 目录", "--format", "sarif"]);
  npukit(["check", "test/nn/test_helped.py"], { env: { LC_ALL: "zh_CN.UTF-8" } });
  npukit(["check", "--force-exclude", "test/legacy/test_excluded.py"]);
  npukit(["check", "test/none.py"]);
  const matched =
    process.platform === "win32" ? ["<root>/test/n?/test_*d.py"] : ["test/nn/test_guard.py", "test/nn/test_helped.py"];
  npukit(["check", ...matched], {}, "npukit check with wildcards");
  npukit(["check", "--fix", "--stdin-filename", "test/test_typed.py"], { input: cuda });
  npukit(["check", "--diff"]);
  npukit(["check", "--fix"]);
  show("test/nn/test_crlf.py");
  show("test/中文 目录/test_plain.py");
  reset();
  npukit(["migrate", "test/nn", "--diff"]);
  npukit(["migrate", "test/nn"]);
  show("test/nn/test_crlf.py");
  show("test/nn/test_guard.py");
  npukit(["api", "torch.abs"]);
  npukit(["new", "torch.abs", "--out", "test/new/test_abs.py"]);
  show("test/new/test_abs.py");
  npukit(["new", "torch.nn.functional.relu"]);
  npukit(["rule", "mixed-devices"]);
}

async function useServer(): Promise<void> {
  const server = spawn(node, [...nodeArgs, path.resolve(cli), "lsp", "--stdio"], options);
  const exited = once(server, "exit");
  const connection = createMessageConnection(server.stdout, server.stdin);
  connection.onRequest(() => null);
  connection.onNotification("window/showMessage", (params) => note("message", params));
  connection.listen();
  async function ask<T>(method: string, params: object): Promise<T> {
    const result = await connection.sendRequest<T>(method, params);
    note(method, result);
    return result;
  }
  async function open(name: keyof typeof files): Promise<{ uri: string }> {
    const textDocument = {
      uri: uriOf(name),
      languageId: "python",
      version: 1,
      text: files[name].replace("\uFEFF", ""),
    };
    await connection.sendNotification("textDocument/didOpen", { textDocument });
    return { uri: textDocument.uri };
  }
  const pull = (textDocument: object): Promise<{ items: Diagnostic[] }> =>
    ask("textDocument/diagnostic", { textDocument });

  await connection.sendRequest("initialize", {
    processId: null,
    capabilities: { textDocument: { diagnostic: {} }, workspace: { workspaceFolders: true } },
    workspaceFolders: [{ name: "project", uri: uriOf(".") }],
  });
  await connection.sendNotification("initialized", {});
  const helped = await open("test/nn/test_helped.py");
  await pull(helped);
  await ask("textDocument/hover", { textDocument: helped, position: { line: 5, character: 12 } });
  write("tools/samples.py", files["tools/samples.py"].replace(".npu()", ""));
  const changes = [{ uri: uriOf("tools/samples.py"), type: 2 }];
  await connection.sendNotification("workspace/didChangeWatchedFiles", { changes });
  await pull(helped);
  await pull(await open("test/legacy/test_excluded.py"));

  const crlf = await open("test/nn/test_crlf.py");
  const { items: diagnostics } = await pull(crlf);
  const at = { textDocument: crlf, range: diagnostics[0]?.range, context: { diagnostics } };
  await ask<CodeAction[]>("textDocument/codeAction", at);
  for (const method of ["status", "fixAll", "tests"]) await ask(`npukit/${method}`, crlf);
  await ask("npukit/migrate", { ...crlf, strategy: "transfer", moveTensors: false });
  await ask("npukit/checkWorkspace", {});
  await ask("npukit/testFiles", {});
  await ask("npukit/createTest", { names: ["torch.neg"], path: path.join(root, "test", "test_neg.py") });
  await connection.sendRequest("shutdown");
  await connection.sendNotification("exit");
  note("exit", await exited);
  connection.dispose();
}

async function main(): Promise<void> {
  try {
    reset();
    useCommands();
    reset();
    await useServer();
  } finally {
    writeFileSync(transcript, steps.join(""));
    rmSync(temporary, { recursive: true });
  }
}

void main();
