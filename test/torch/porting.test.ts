import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Folder } from "../support/cli";
import { patchOf } from "../support/patches";
import { cloneOf, pytorchOf } from "../support/releases";
import { python } from "../support/standin";

const findTorch = "import importlib.util; print(importlib.util.find_spec('torch').origin)";
const sitePackages = path.resolve(execFileSync(python, ["-c", findTorch], { encoding: "utf8" }).trim(), "../..");

test.each(["common_device_type", "common_nn", "common_cuda"])("a patch of PyTorch's %s is ported", (name) => {
  const file = `torch/testing/_internal/${name}.py`;
  const stored = `test_upstream/${file}.patch`;
  const lines = readFileSync(path.join(sitePackages, file), "utf8").split(/(?<=\n)/);
  // Edits of four authors, two lines apart: each is within the context of another's hunk.
  const places = fc.sample(fc.integer({ min: 0, max: Math.floor(lines.length / 10) - 1 }), { seed: 9, numRuns: 5 });
  const authors = ["release", "ours", "theirs", "earlier"];
  const editedBy = (...present: string[]) =>
    lines
      .map((line, index) => {
        const author = places.includes(Math.floor(index / 10)) ? authors[(index % 10) / 2] : undefined;
        return present.includes(author) ? `# ${author} ${index}\n${line.trimEnd()}  # changed\n` : line;
      })
      .join("");

  const upstream = pytorchOf({ "v2.7.1": { [file]: editedBy("release") }, "v2.12.0": { [file]: editedBy() } });
  const npu = cloneOf({
    "v2.12.0": { [stored]: patchOf(editedBy(), editedBy("earlier"), file) },
    "v2.7.1": { [stored]: patchOf(editedBy("release"), editedBy("release", "theirs"), file) },
  });
  npu.write({ [stored]: patchOf(editedBy(), editedBy("earlier", "ours"), file) }).commit();
  expect(npu.npukit(["port", "--to", "v2.7.1", "--upstream", upstream.root]).code).toBe(0);

  const release = new Folder({ [file]: editedBy("release") });
  release.run("patch", ["-p1", "--fuzz=0"], { input: npu.git("show", `topic-v2.7.1:${stored}`) });
  expect(release.read(file)).toBe(editedBy("release", "theirs", "ours"));
});
