import { runCli } from "./cli/program";

async function startServer(): Promise<void> {
  await (await import("./lsp/server")).startServer();
}

runCli(process.argv.slice(2), startServer).then((code) => {
  process.exitCode = code;
});
