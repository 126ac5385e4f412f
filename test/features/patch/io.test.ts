import { chmodSync, existsSync } from "node:fs";
import { afterEach, describe, expect, test, vi } from "vitest";
import { applyPatch, WouldLoseWork } from "../../../server/src/features/patch/io/apply";
import { exportPatch } from "../../../server/src/features/patch/io/export";
import { statusOfPatches } from "../../../server/src/features/patch/io/status";
import { type Files, Folder } from "../../support/cli";
import { numbered, patchOf, place, target } from "../../support/patches";

const original = numbered(30);
const adapted = original
  .replace("line_1 = 0\n", "$&import torch_npu\n")
  .replace("line_15 = 0", "line_15 = ones(3).npu()");
const stored = `test_upstream/${place}`;

function checkouts(patches: Files = { [stored]: patchOf(original, adapted) }) {
  const upstream = new Folder({ [target]: original }).commit();
  const npu = new Folder(patches).commit();
  const file = upstream.path(target);
  return {
    upstream,
    npu,
    apply: (force = false) => applyPatch(file, npu.root, force),
    exportText: (text: string | Uint8Array, force = false) => {
      upstream.write({ [target]: text });
      return exportPatch(file, npu.root, force);
    },
  };
}

afterEach(() => void vi.unstubAllEnvs());

describe("apply", () => {
  test.each([stored, "test_upstream/test/nn/test_x.diff", "test_upstream/test/nn/misspelt.diff"])(
    "finds %s, with CRLF",
    async (name) => {
      const { upstream, apply } = checkouts({ [name]: patchOf(original, adapted).replaceAll("\n", "\r\n") });
      expect((await apply()).written).toBe(true);
      expect(upstream.read(target)).toBe(adapted);
      expect((await apply()).written).toBe(false);
    },
  );

  test("keeps uncommitted edits unless forced", async () => {
    const { upstream, apply } = checkouts();
    upstream.write({ [target]: `${original}mine = 1\n` });
    await expect(apply()).rejects.toThrow(WouldLoseWork);
    expect(upstream.read(target)).toContain("mine");
    await apply(true);
    expect(upstream.read(target)).toBe(adapted);
  });

  test("keeps the line ends of a checkout made with autocrlf", async () => {
    const { upstream, apply } = checkouts();
    upstream.write({ [target]: original.replaceAll("\n", "\r\n") });
    await apply();
    expect(upstream.read(target)).toBe(adapted.replaceAll("\n", "\r\n"));
  });

  test("changes nothing if one hunk does not fit, or there is no patch", async () => {
    const { upstream, apply } = checkouts({ [stored]: patchOf(original, adapted).replace("-line_15", "-other") });
    await expect(apply(true)).rejects.toThrow("hunks at line 10 do not fit");
    expect(upstream.read(target)).toBe(original);
    await expect(checkouts({}).apply()).rejects.toThrow(`has no patch for ${target}`);
  });
});

describe("export", () => {
  test("writes what a plain git diff prints, whatever the configuration, the index and the line ends", async () => {
    const { upstream, npu, exportText } = checkouts({});
    const expected = upstream.write({ [target]: adapted }).git("diff");
    upstream.git("add", "--all");
    const hostile =
      "[diff]\nnoprefix = true\nexternal = false\ncontext = 1\n[color]\nui = always\n[core]\nautocrlf = true\nabbrev = 20\n";
    upstream.write({
      ".git/config": upstream.read(".git/config") + hostile,
      global: hostile,
      ".gitattributes": "*.py -diff\n",
    });
    vi.stubEnv("GIT_CONFIG_GLOBAL", upstream.path("global"));
    vi.stubEnv("GIT_DIFF_OPTS", "-u9");
    vi.stubEnv("GIT_DIR", npu.path(".git"));
    await exportText(`\uFEFF${adapted.replaceAll("\n", "\r\n")}`);
    expect(npu.read(stored)).toBe(expected);
    expect((await exportText(adapted)).written).toBe(false);
  });

  test("and apply go round for a file that HEAD lacks", async () => {
    const { upstream, npu } = checkouts({});
    await exportPatch(upstream.write({ "test/test_新.py": "a = 1" }).path("test/test_新.py"), npu.root, false);
    upstream.git("clean", "--force");
    await applyPatch(upstream.path("test/test_新.py"), npu.root, false);
    expect(upstream.read("test/test_新.py")).toBe("a = 1");
  });

  test.each([
    ["the patch was never applied", `${original}mine = 1\n`],
    ["a changed line is back", adapted.replace("ones(3).npu()", "0")],
    ["another line took an added one's place", adapted.replace("import torch_npu", "DEVICE = 'npu'")],
  ])("refuses to drop hunks when %s", async (_, text) => {
    const { npu, exportText } = checkouts();
    await expect(exportText(text)).rejects.toThrow("would be dropped");
    expect(npu.git("status", "--porcelain")).toBe("");
    expect((await exportText(text, true)).written).toBe(true);
  });

  test("takes further edits and rewordings, export after export, into the existing file", async () => {
    const name = "test_upstream/test/nn/test_x.diff";
    const { npu, exportText } = checkouts({ [name]: patchOf(original, adapted) });
    await exportText(`${adapted}mine = 1\n`);
    await exportText(`${adapted.replace(".npu()", ".to(npu)")}mine = 2\n`);
    expect(npu.read(name)).toContain("+mine = 2");
    expect(existsSync(npu.path(stored))).toBe(false);
  });

  test("one new line rewords only one old line", async () => {
    const listing = (...names: string[]) =>
      original.replace("line_9 = 0\n", `$&${names.map((name) => `    "test_npu_${name}",\n`).join("")}`);
    const { npu, exportText } = checkouts({ [stored]: patchOf(original, listing("a", "b", "c", "d", "e")) });
    await expect(exportText(listing("f"))).rejects.toThrow("would be dropped");
    await expect(exportText(listing("a", "b", "c", "f"))).rejects.toThrow("would be dropped");
    expect(npu.git("status", "--porcelain")).toBe("");
    expect((await exportText(listing("a2", "b2", "c2", "d2", "e2"))).written).toBe(true);
  });

  test("refuses conflict markers, and takes a heading's underline", async () => {
    const { exportText } = checkouts();
    const conflict = "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> theirs\n";
    await expect(exportText(adapted + conflict, true)).rejects.toThrow('conflict marker "<<<<<<< HEAD"');
    expect((await exportText(`${adapted}"""\nExample\n=======\n"""\n`)).written).toBe(true);
  });

  test("refuses to overwrite a patch that was edited by hand", async () => {
    const { npu, exportText } = checkouts();
    npu.write({ [stored]: `Why this is needed.\n${npu.read(stored)}` });
    await expect(exportText(`${adapted}mine = 1\n`)).rejects.toThrow("uncommitted edits");
  });

  test.each([
    ["GBK", Buffer.from(`${adapted}# \xd6\xd0\n`, "latin1"), "line 32 is not valid utf-8"],
    ["declared GBK", Buffer.from(`# coding: gbk\n${adapted}# \xd6\xd0\n`, "latin1"), "save the file as UTF-8"],
    ["UTF-16", Buffer.from(`\uFEFF${adapted}`, "utf16le"), "saved as UTF-16"],
  ])("writes no patch that it could not read again, from %s", async (_, bytes, cause) => {
    const { npu, exportText } = checkouts();
    await expect(exportText(bytes, true)).rejects.toThrow(cause);
    expect(npu.read(stored)).toBe(patchOf(original, adapted));
  });

  test("is against the release's tag, whatever has been committed since", async () => {
    const { upstream, npu, apply, exportText } = checkouts();
    upstream.git("tag", "v2.12.0");
    await apply();
    upstream.commit();
    expect((await apply()).written).toBe(false);
    expect((await exportText(`${adapted}mine = 1\n`)).message.en).toContain("to v2.12.0");
    expect(npu.read(stored).match(/^\+\w.*/gm)).toEqual(["+import torch_npu", "+line_15 = ones(3).npu()", "+mine = 1"]);
  });

  test("refuses where the patch is committed and there is no tag", async () => {
    const { upstream, npu, apply, exportText } = checkouts();
    await apply();
    upstream.commit();
    await expect(exportText(`${adapted}mine = 1\n`)).rejects.toThrow("no release tag");
    expect(npu.git("status", "--porcelain")).toBe("");
  });

  test("refuses a file of another release than the branch's", async () => {
    const { upstream, exportText } = checkouts({ "version.txt": "2.12.0.post1\n" });
    upstream.git("tag", "v2.7.1");
    await expect(exportText(adapted, true)).rejects.toThrow("for PyTorch v2.12.0, but this file comes from v2.7.1");
  });

  test("leaves a read-only patch alone", async () => {
    const { npu, exportText } = checkouts();
    chmodSync(npu.path(stored), 0o444);
    await expect(exportText(`${adapted}mine = 1\n`, true)).rejects.toThrow("read-only");
    expect(npu.read(stored)).toBe(patchOf(original, adapted));
  });

  test("refuses an unchanged file, and a file of the torch_npu checkout", async () => {
    const { upstream, exportText } = checkouts();
    await expect(exportText(original)).rejects.toThrow(
      /nothing to export; its old patch .*test_x.py.patch is still there/,
    );
    await expect(exportPatch(upstream.path(target), upstream.root, false)).rejects.toThrow("not in PyTorch's");
  });
});

test("status judges each patch against HEAD, whatever is applied already", async () => {
  const good = patchOf(original, adapted);
  const { upstream, npu, apply } = checkouts();
  await apply();
  npu.write({
    "test_upstream/1.patch": good.replace(" line_12", " other"),
    "test_upstream/2.patch": good.replace("-line_15", "-other"),
    "test_upstream/3.patch": good.replaceAll("test/nn", "../.."),
    "test_upstream/4.patch": good.replace("+import torch_npu\n", "$&$&"),
    "test_upstream/5.diff": new Uint8Array([0xff, 0xfe, 0x64, 0]),
  });
  const statuses = await statusOfPatches(npu.root, upstream.root);
  expect(statuses.map(({ state }) => state)).toEqual([
    "fuzzy",
    "conflicts",
    "missing",
    "malformed",
    "malformed",
    "applies",
  ]);
  await expect(statusOfPatches(npu.root, upstream.root, { signal: AbortSignal.abort() })).rejects.toThrow("aborted");
});
