import { execSync, spawnSync } from "node:child_process";
import path from "node:path";
import { bin, name, version } from "../package.json";

const cwd = path.resolve(__dirname, "..");

console.log("Building the extension...");
try {
  execSync("npm run package", { cwd, stdio: "pipe" });
} catch (error) {
  const { stdout, stderr } = error as { stdout: Buffer; stderr: Buffer };
  console.error(`${stdout}${stderr}`);
  process.exit(1);
}

console.log("\n$ npukit check examples\n");
const { status } = spawnSync(process.execPath, [bin.npukit, "check", "examples"], { cwd, stdio: "inherit" });
// The examples are faulty on purpose, so 1 is the right exit code.
if (status !== 1) {
  console.error(`The check should have found faults in examples/, but it exited with ${status}.`);
  process.exit(1);
}

console.log(`
The examples are faulty on purpose. To see their findings as you type, install the extension:

    code --install-extension ${name}-${version}.vsix
    code examples

or choose "Extensions: Install from VSIX..." in VS Code's command palette. To check your own tests here:

    node ${bin.npukit} check PATH
`);
