import { fork } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";
import { createProtocolConnection, type Position } from "vscode-languageserver/node";
import { readSource } from "../../server/src/workspace/files/read";
import { cli, probe } from "./processes";

export interface Typing {
  /** From each keystroke to its diagnostics. */
  readonly latenciesMs: readonly number[];
  /** From the server's start to the first diagnostics. */
  readonly openingCpuMs: number;
  /** The mean. */
  readonly keystrokeCpuMs: number;
  /** In megabytes, after a garbage collection. */
  readonly residentGrowth: number;
  readonly heapGrowth: number;
}

/** The compiler and the heap settle during these, which are not counted. */
const warmUpEdits = 100;

/** Half-typed states with an open bracket and an open quote, and a whole one with a finding. No two lines are alike. */
function lineToType(index: number): string {
  return `value_${index} = torch.ones(${index}, device="npu").numpy()`;
}

/** Types new lines, a key at a time, under matching headers all over a file. Diagnostics are pulled, so nothing debounces. */
export async function typeInto(file: string, edits: number, headerPattern: RegExp): Promise<Typing> {
  const server = fork(cli, ["lsp", "--stdio"], {
    execArgv: ["--expose-gc", "--require", probe],
    stdio: ["pipe", "pipe", "inherit", "ipc"],
  });
  const connection = createProtocolConnection(server.stdout as Readable, server.stdin as Writable);
  connection.listen();
  // This fails the request that is waiting.
  server.on("exit", () => connection.dispose());
  const uri = pathToFileURL(file).href;
  const { text } = readSource(file);
  let version = 0;

  async function findingCount(): Promise<number> {
    return (await connection.sendRequest<{ items: unknown[] }>("textDocument/diagnostic", { textDocument: { uri } }))
      .items.length;
  }

  async function memory(): Promise<NodeJS.MemoryUsage> {
    server.send("memory");
    return (await once(server, "message"))[0];
  }

  async function cpuMs(): Promise<number> {
    server.send("cpu");
    const [{ user, system }] = await once(server, "message");
    return (user + system) / 1000;
  }

  async function press({ at, key }: Keystroke): Promise<number> {
    const start = performance.now();
    const contentChanges = [{ range: { start: at, end: at }, text: key }];
    await connection.sendNotification("textDocument/didChange", {
      textDocument: { uri, version: ++version },
      contentChanges,
    });
    await findingCount();
    return performance.now() - start;
  }

  try {
    await connection.sendRequest("initialize", {
      processId: null,
      rootUri: null,
      capabilities: { textDocument: { diagnostic: {} } },
    });
    await connection.sendNotification("initialized", {});
    await connection.sendNotification("textDocument/didOpen", {
      textDocument: { uri, version, text, languageId: "python" },
    });
    const findingsBefore = await findingCount();
    const openingCpuMs = await cpuMs();
    const keys = keystrokes(text, warmUpEdits + edits, headerPattern);
    for (const keystroke of keys.slice(0, warmUpEdits)) await press(keystroke);
    const before = await memory();
    const latenciesMs: number[] = [];
    const cpuBefore = await cpuMs();
    for (const keystroke of keys.slice(warmUpEdits)) latenciesMs.push(await press(keystroke));
    const keystrokeCpuMs = ((await cpuMs()) - cpuBefore) / edits;
    const after = await memory();
    if ((await findingCount()) === findingsBefore)
      console.error(`What was typed into ${file} changed none of its findings.`);
    const growth = (kind: "rss" | "heapUsed"): number => (after[kind] - before[kind]) / 2 ** 20;
    return { latenciesMs, openingCpuMs, keystrokeCpuMs, residentGrowth: growth("rss"), heapGrowth: growth("heapUsed") };
  } finally {
    connection.dispose();
    server.kill();
  }
}

interface Keystroke {
  readonly at: Position;
  readonly key: string;
}

function keystrokes(text: string, count: number, headerPattern: RegExp): Keystroke[] {
  const lines = text.split(/\r\n?|\n/);
  const keys: Keystroke[] = [];
  for (let index = 0; keys.length < count; index++) {
    const headers = lines.flatMap((each, number) => (headerPattern.test(each) ? [number] : []));
    // A large prime spreads the places, the same way in every run.
    const header = headers[(index * 7919) % headers.length];
    if (header === undefined) throw new Error("The file has no test to type into.");
    const indent = `${/^ */.exec(lines[header] ?? "")?.[0]}    `;
    keys.push({ at: { line: header, character: lines[header]?.length ?? 0 }, key: `\n${indent}` });
    for (const [column, key] of [...lineToType(index)].entries()) {
      keys.push({ at: { line: header + 1, character: indent.length + column }, key });
    }
    lines.splice(header + 1, 0, indent + lineToType(index));
  }
  return keys.slice(0, count);
}
