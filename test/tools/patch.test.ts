import { chmodSync, readdirSync, rmSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { applyHunks } from "../../server/src/features/patch/apply";
import { faultsOf } from "../../server/src/features/patch/faults";
import { exportPatch } from "../../server/src/features/patch/io/export";
import { statusOfPatches } from "../../server/src/features/patch/io/status";
import { parsePatch } from "../../server/src/features/patch/parse";
import { Folder } from "../support/cli";
import { damage, patchOf, place, target, versions } from "../support/patches";

const ours = (base: string, text: string) =>
  applyHunks(
    base,
    parsePatch(text).files.flatMap((file) => file.hunks),
  );

function gnuPatch(folder: Folder, base: string, input: string) {
  const { code, stdout } = folder
    .write({ [target]: base })
    .run("patch", ["-p1", "--no-backup-if-mismatch", "-f"], { input });
  return { applies: code === 0, fuzzy: stdout.includes("fuzz"), text: folder.read(target) };
}

test("on a file that has drifted, hunks land where GNU patch puts them", () => {
  const folder = new Folder();
  const property = fc.property(versions, ({ original, edited, drifted }) => {
    const text = patchOf(original, edited);
    const [theirs, result] = [gnuPatch(folder, drifted, text), ours(drifted, text)];
    expect(result.rejected.length === 0).toBe(theirs.applies);
    if (theirs.applies)
      expect([result.text, result.placed.some(({ fuzz }) => fuzz > 0)]).toEqual([theirs.text, theirs.fuzzy]);
  });
  fc.assert(property, { seed: 6, numRuns: 1000 });
});

test("a damaged patch with no fault is one that GNU patch reads as we do", () => {
  const folder = new Folder();
  const property = fc.property(versions, damage, ({ original, edited }, spoil) => {
    const text = spoil(patchOf(original, edited));
    const result = ours(original, text);
    fc.pre(faultsOf(parsePatch(text), text, place).length === 0 && result.rejected.length === 0);
    expect(gnuPatch(folder, original, text)).toMatchObject({ applies: true, text: result.text });
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});

test.each(["test/test_a.py", "test/a b/test_测试.py"])("the export of %s is proved with GNU patch", async (name) => {
  const upstream = new Folder({ [name]: "a = 1\n" }).commit().write({ [name]: "a = 2\n" });
  const { message } = await exportPatch(upstream.path(name), new Folder().commit().root, false);
  expect(message.en).toContain("it applies with patch -p1");
});

const dated = (year: number) => `\t${year}-01-01 00:00:00.000000000 +0000`;
const moved = "test/nn/test_moved.py";
const crlf = (text: string) => text.replaceAll("\n", "\r\n");
const headers = (from: string, to: string) => (text: string) =>
  text.replace(/^diff .*\n--- .*\n\+\+\+ .*/, `${from}\n+++ ${to}`);

/** The ways in which a patch reaches us. Each gets the edit's two texts. */
const forms: Record<string, (before: string, after: string) => string> = {
  plain: patchOf,
  "saved with CRLF": (before, after) => crlf(patchOf(before, after)),
  "of a CRLF file": (before, after) => patchOf(crlf(before), crlf(after)),
  "of a file with no last newline": (before, after) => patchOf(before.slice(0, -1), after),
  "with its marker lost": (before, after) => patchOf(before.slice(0, -1), after.slice(0, -1)).replace(/^\\.*\n/gm, ""),
  rename: (before, after) =>
    headers(
      `diff --git a/${target} b/${moved}\nrename from ${target}\nrename to ${moved}\n--- a/${target}`,
      `b/${moved}`,
    )(patchOf(before, after)),
  "plain rename": () =>
    `diff --git a/${target} b/${moved}\nsimilarity index 100%\nrename from ${target}\nrename to ${moved}\n`,
  "against a backup": (before, after) => headers(`--- a/${target}.orig`, `b/${target}`)(patchOf(before, after)),
  "to a copy": (before, after) => headers(`--- a/${target}`, `b/${moved}`)(patchOf(before, after)),
  new: (_, after) => headers("--- /dev/null", `b/${target}`)(patchOf("", after)),
  "new by diff -N": (_, after) =>
    headers(`--- a/${target}${dated(1970)}`, `b/${target}${dated(2026)}`)(patchOf("", after)),
  "from an empty file": (_, after) => patchOf("", after),
  deleted: (before) => headers(`--- a/${target}`, "/dev/null")(patchOf(before, "")),
  "deleted by diff -N": (before) =>
    headers(`--- a/${target}${dated(2026)}`, `b/${target}${dated(1970)}`)(patchOf(before, "")),
  "in two steps": (before, after) => patchOf(before, after) + patchOf(after, `${after}more = 1\n`),
};

test("status says of each form of patch, on each form of file, what GNU patch does", { timeout: 120_000 }, async () => {
  const [npu, upstream] = [new Folder(), new Folder()];
  const form = fc.constantFrom(...Object.keys(forms));
  const shape = fc.constantFrom("same", "drifted", "crlf", "unterminated", "absent", "empty");
  const property = fc.asyncProperty(versions, form, shape, async ({ original, edited, drifted }, name, kind) => {
    const input = forms[name](original, edited);
    fc.pre(/^(@@|rename)/m.test(input));
    const text = { same: original, drifted, crlf: crlf(original), unterminated: original.slice(0, -1), empty: "" }[
      kind
    ];
    rmSync(upstream.path("test"), { recursive: true, force: true });
    if (text !== undefined) upstream.write({ [target]: text });
    const [{ applies, state }] = await statusOfPatches(
      npu.write({ [`test_upstream/${place}`]: input }).root,
      upstream.root,
    );
    const { code, stdout } = upstream.run("patch", ["-p1", "--no-backup-if-mismatch", "-f"], { input });
    expect([applies, applies && state === "fuzzy"], input + stdout).toEqual([
      code === 0,
      code === 0 && stdout.includes("fuzz"),
    ]);
  });
  await fc.assert(property, { seed: 8, numRuns: 1500, endOnFailure: true });
});

test("an interrupted export leaves nothing behind", () => {
  const upstream = new Folder({ [target]: "a = 1\n" }).commit().write({ [target]: "a = 2\n" });
  const [npu, temporary] = [new Folder().commit(), new Folder()];
  const programs = new Folder({ patch: "#!/bin/sh\nkill -INT $PPID\n" });
  chmodSync(programs.path("patch"), 0o755);
  const env = { TMPDIR: temporary.root, PATH: `${programs.root}:${process.env.PATH}` };
  expect(upstream.npukit(["patch", "export", target, "--to", npu.root], { env }).code).toBeNull();
  expect([readdirSync(temporary.root), npu.git("status", "--porcelain")]).toEqual([[], ""]);
});
