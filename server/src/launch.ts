#!/usr/bin/env node
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { Script } from "node:vm";

// Compiling the CLI takes a third of a small check, so the build saves V8's code for it. V8 passes over code that
// another version made. From Node 22 on, module.enableCompileCache() could replace this file.

const bundle = path.join(__dirname, "cli.js");
const codeCache = path.join(__dirname, `cli-${process.platform}-${process.arch}.cache`);

export const script = new Script(`(function (require, module, __dirname) {${readFileSync(bundle, "utf8")}\n})`, {
  filename: bundle,
  cachedData: existsSync(codeCache) ? readFileSync(codeCache) : undefined,
});
script.runInThisContext()(require, { exports: {} }, __dirname);
