import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { onTestFinished } from "vitest";
import {
  type ClientCapabilities,
  type CodeAction,
  createMessageConnection,
  type Diagnostic,
  type Hover,
  type TextEdit,
} from "vscode-languageserver/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { URI } from "vscode-uri";
import { builtCli, type Files, Folder } from "../support/cli";

/** What VS Code's language client declares, as far as the server looks. */
export const modernClient: ClientCapabilities = {
  textDocument: {
    diagnostic: {},
    codeAction: { dataSupport: true, disabledSupport: true, resolveSupport: { properties: ["edit"] } },
  },
  workspace: {
    configuration: true,
    workspaceFolders: true,
    workspaceEdit: { documentChanges: true },
    diagnostics: { refreshSupport: true },
    didChangeWatchedFiles: { dynamicRegistration: true },
  },
};

interface Options {
  files?: Files;
  /** Workspace folders, relative to the root. */
  folders?: string[];
  capabilities?: ClientCapabilities;
  locale?: string;
  trusted?: boolean;
}

/** Starts `npukit lsp --stdio` on a new folder, until the test ends. Files are named relative to that folder. */
export async function connect({ files = {}, folders = ["."], capabilities = modernClient, ...options }: Options = {}) {
  const folder = new Folder(files);
  const uriOf = (name: string) => (name.startsWith("untitled:") ? name : URI.file(folder.path(name)).toString());

  const server = spawn(process.execPath, [builtCli, "lsp", "--stdio"], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(server, "exit");
  const connection = createMessageConnection(server.stdout, server.stdin);
  onTestFinished(async () => {
    connection.dispose();
    server.kill();
    await exited;
  });

  const documents = new Map<string, TextDocument>();
  const settings = new Map<string, unknown>();
  const pushed = new Map<string, Diagnostic[]>();
  const heard = { messages: [] as string[], log: [] as string[], refreshes: 0 };
  connection.onRequest("workspace/configuration", ({ items }) =>
    items.map(({ scopeUri }) => settings.get(scopeUri) ?? null),
  );
  connection.onRequest("client/registerCapability", () => null);
  connection.onRequest("workspace/diagnostic/refresh", () => void heard.refreshes++);
  connection.onNotification("textDocument/publishDiagnostics", ({ uri, diagnostics }) => {
    pushed.set(uri, diagnostics);
  });
  connection.onNotification("window/showMessage", ({ message }) => void heard.messages.push(message));
  connection.onNotification("window/logMessage", ({ message }) => void heard.log.push(message));
  connection.listen();
  await connection.sendRequest("initialize", {
    processId: process.pid,
    locale: options.locale ?? "en",
    capabilities,
    initializationOptions: { trusted: options.trusted },
    workspaceFolders: folders.map((name) => ({ name, uri: uriOf(name) })),
  });
  await connection.sendNotification("initialized", {});

  const documentOf = (name: string) => documents.get(name) as TextDocument;
  const positionOf = (name: string, text: string) => {
    const offset = documentOf(name).getText().indexOf(text);
    if (offset < 0) throw new Error(`${name} has no ${text}`);
    return documentOf(name).positionAt(offset + 1);
  };
  const about = <T>(method: string, name: string, params = {}) =>
    connection.sendRequest<T>(method, { textDocument: { uri: uriOf(name) }, ...params });

  const client = {
    folder,
    connection,
    heard,
    exited,
    uriOf,
    positionOf,
    about,
    pushed: (name: string) => pushed.get(uriOf(name)),
    /** One of npukit's own requests, about a file. */
    ask: (method: string, name: string, params = {}) =>
      connection.sendRequest<Record<string, never>>(`npukit/${method}`, { uri: uriOf(name), ...params }),

    async open(name: string, text = folder.read(name)) {
      const languageId = /\.(patch|diff)$/.test(name) ? "diff" : "python";
      documents.set(name, TextDocument.create(uriOf(name), languageId, 1, text));
      const textDocument = { uri: uriOf(name), languageId, version: 1, text };
      await connection.sendNotification("textDocument/didOpen", { textDocument });
    },
    /** Types over the first `before`, as an incremental change. */
    async type(name: string, before: string, text: string) {
      const document = documentOf(name);
      const offset = document.getText().indexOf(before);
      const range = { start: document.positionAt(offset), end: document.positionAt(offset + before.length) };
      const contentChanges = [{ range, text }];
      const { uri, version } = TextDocument.update(document, contentChanges, document.version + 1);
      await connection.sendNotification("textDocument/didChange", { textDocument: { uri, version }, contentChanges });
    },
    close: (name: string) =>
      connection.sendNotification("textDocument/didClose", { textDocument: { uri: uriOf(name) } }),
    async changeOnDisk(name: string, text: string | undefined) {
      if (text === undefined) rmSync(folder.path(name));
      else folder.write({ [name]: text });
      const changes = [{ uri: uriOf(name), type: text === undefined ? 3 : 2 }];
      await connection.sendNotification("workspace/didChangeWatchedFiles", { changes });
    },
    async configure(name: string, section: unknown) {
      settings.set(uriOf(name), section);
      await connection.sendNotification("workspace/didChangeConfiguration", { settings: { npukit: section } });
    },

    pull: async (name: string) => (await about<{ items: Diagnostic[] }>("textDocument/diagnostic", name)).items,
    rules: async (name: string) => (await client.pull(name)).map(({ code }) => code),
    textIn: (name: string, { range }: Pick<Diagnostic, "range">) => documentOf(name).getText(range),
    actions(name: string, at: string, only?: string[]) {
      const range = { start: positionOf(name, at), end: positionOf(name, at) };
      return about<CodeAction[]>("textDocument/codeAction", name, { range, context: { diagnostics: [], only } });
    },
    resolve: (action: CodeAction) => connection.sendRequest<CodeAction>("codeAction/resolve", action),
    edited: (name: string, edits: TextEdit[]) => TextDocument.applyEdits(documentOf(name), edits),
    /** The text that the action would leave. */
    async after(name: string, action: CodeAction) {
      const { edit } = await client.resolve(action);
      return client.edited(name, edit.changes?.[uriOf(name)] ?? edit.documentChanges[0].edits);
    },
    async hover(name: string, at: string) {
      const hover = await about<Hover | null>("textDocument/hover", name, { position: positionOf(name, at) });
      return hover?.contents.value as string | undefined;
    },
  };
  return client;
}

export const cudaTest = "import torch\n\n\ndef test_ones():\n    x = torch.ones(2).cuda()\n    assert x.sum() == 2\n";
export const transferImport = "from torch_npu.contrib import transfer_to_npu  # noqa: F401\n";
