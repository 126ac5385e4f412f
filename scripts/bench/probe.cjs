// Loaded into the measured process, which can then say how much memory it uses.
process.on("exit", () => require("node:fs").writeSync(2, `\npeak ${process.resourceUsage().maxRSS}\n`));
process.on("message", () => {
  globalThis.gc();
  process.send(process.memoryUsage());
});
