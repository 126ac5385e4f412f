// Loaded into the measured process, which can then say how much memory and time it uses.
process.on("exit", () => require("node:fs").writeSync(2, `\npeak ${process.resourceUsage().maxRSS}\n`));
process.on("message", (question) => {
  if (question === "memory") globalThis.gc();
  process.send(question === "memory" ? process.memoryUsage() : process.cpuUsage());
});
