import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { maxCachePages } from "../../server/src/workspace/files/results";
import { builtCli, cleanEnv, Folder } from "../support/cli";

const pages = "cache/npukit/findings";

function project() {
  const folder = new Folder({
    "p/npukit.toml": "",
    "p/test/test_a.py":
      "import torch\nfrom helpers import make\n\n\ndef test_a():\n    make().numpy()\n    torch.ones(1).cuda()\n",
    "p/test/helpers.py": "import torch\n\n\ndef make():\n    return torch.ones(2).npu()\n",
  });
  const env = { XDG_CACHE_HOME: folder.path("cache") };
  const check = (...args) => folder.npukit(["check", "test/test_a.py", ...args], { cwd: "p", env });
  const rules = (...args) => JSON.parse(check("--format", "json", ...args).stdout).map(({ rule }) => rule);
  const page = () => folder.path(`${pages}/${readdirSync(folder.path(pages))[0]}`);
  return { folder, env, check, rules, page };
}

const both = ["cpu-only-argument", "cuda-without-transfer"];

test("a second run prints what the first did, from the cache, unless that is turned off", () => {
  const { folder, check, rules, page } = project();
  const fresh = check("--no-cache");
  expect(fresh.stdout).toContain("test/helpers.py:5:26");
  expect(existsSync(folder.path("cache"))).toBe(false);
  expect([check(), check()]).toEqual([fresh, fresh]);

  // A page that is forged with care shows that it is what gets read.
  const json = readFileSync(page(), "utf8").split("\n")[1].replace("cpu-only-argument", "mixed-devices");
  writeFileSync(page(), `${createHash("sha1").update(json).digest("base64")}\n${json}`);
  expect(rules()).toEqual(["mixed-devices", "cuda-without-transfer"]);
  expect(rules("--no-cache")).toEqual(both);
});

test("a change to anything that the check read is seen", () => {
  const { folder, rules } = project();
  expect(rules()).toEqual(both);
  folder.write({ "p/conftest.py": "from torch_npu.contrib import transfer_to_npu\n" });
  expect(rules()).toEqual(["cpu-only-argument"]);
  rmSync(folder.path("p/conftest.py"));
  expect(rules()).toEqual(both);
  expect(rules("--ignore", "cpu-only-argument")).toEqual(["cuda-without-transfer"]);
  folder.write({ "p/npukit.toml": 'transfer = "on"\n' });
  expect(rules()).toEqual(["cpu-only-argument"]);
  folder.write({ "p/test/helpers.py": folder.read("p/test/helpers.py").replace("npu", "cpu") });
  expect(rules()).toEqual([]);
  folder.write({ "p/test/test_a.py": folder.read("p/test/test_a.py").replace("make()", "make().npu()") });
  expect(rules()).toEqual(["cpu-only-argument"]);
});

test("a cache that is damaged or cannot be written changes no result", () => {
  const { folder, check, page } = project();
  const fresh = check();
  for (const damage of [(text) => text.slice(0, -9), (text) => text.replace("cpu-only", "gpu-only"), () => "\0"]) {
    writeFileSync(page(), damage(readFileSync(page(), "utf8")));
    expect(check()).toEqual(fresh);
  }
  rmSync(folder.path("cache"), { recursive: true });
  folder.write({ cache: "a file where the folder should be" });
  expect(check()).toEqual(fresh);
});

test("runs at the same time agree", async () => {
  const { folder, env, check } = project();
  const options = { cwd: folder.path("p"), env: { ...cleanEnv, ...env } };
  const run = () =>
    promisify(execFile)(process.execPath, [builtCli, "check", "test/test_a.py"], options).catch((error) => error);
  const outputs = (await Promise.all([run(), run(), run()])).map(({ stdout }) => stdout);
  expect([...outputs, check().stdout]).toEqual(Array(4).fill(check("--no-cache").stdout));
});

test.each([
  ["count", maxCachePages + 5, ""],
  ["size", 40, "x".repeat(2 ** 20)],
])("the oldest pages go when the cache is past its %s", (_, count, contents) => {
  const { folder, check } = project();
  for (let index = 0; index < count; index++) {
    folder.write({ [`${pages}/old${index}`]: contents });
    utimesSync(folder.path(`${pages}/old${index}`), index + 1, index + 1);
  }
  check();
  const left = readdirSync(folder.path(pages));
  expect(left.length).toBeLessThanOrEqual(contents ? 32 : maxCachePages);
  expect(left).toContain(`old${count - 1}`);
  expect(left).not.toContain("old0");
});
