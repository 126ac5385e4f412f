import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { patchFolder, placeOf, staysInside } from "../../../facts/patch-place";
import { releaseLine } from "../../../facts/support";
import { advice } from "../../../text/advice";
import { type Localized, say, sentences, UserError } from "../../../text/localized";
import type { Config } from "../../../workspace/config/config";
import { encode } from "../../../workspace/files/encoding";
import { filesIn } from "../../../workspace/files/find";
import { relativePath } from "../../../workspace/files/paths";
import { readSource } from "../../../workspace/files/read";
import { disk, orNothing } from "../../../workspace/files/tree";
import { git } from "../../../workspace/git";
import { type BuildOptions, choosePython, type TorchPython } from "../../../workspace/python";
import { type Pristine, patchedText, pristineIn } from "../../patch/io/upstream";
import { parsePatch } from "../../patch/parse";
import type { ChangedTest } from "../../pr/facts";
import { dryRun } from "../../run/io/dry-run";
import type { RunReport } from "../../run/io/run";
import { verdictNames } from "../../run/verdict";
import type { DryRunResult, PortFinding } from "../outcome";
import type { Target } from "./sides";

const secondsForEachFile = 600;

/** The Pythons that are named anywhere for this machine. Each counts for the release that it has, whatever its label. */
export async function pythonsIn(
  { python, environments }: Config,
  named: readonly string[],
  editorPython?: string,
): Promise<{ pythons: TorchPython[]; notes: Localized[] }> {
  const local = Object.values(environments).flatMap((each) => ((each.ssh ?? each.docker) ? [] : each.python));
  const [pythons, notes]: [TorchPython[], Localized[]] = [[], []];
  for (const program of new Set([...named, python ?? [], ...local, editorPython ?? []].flat())) {
    try {
      pythons.push(await choosePython({}, { python: program }));
    } catch (error) {
      if (!(error instanceof UserError) || named.includes(program)) throw error;
      if (program !== editorPython) notes.push(error.text);
    }
  }
  return { pythons, notes };
}

export interface Ported {
  readonly root: string;
  readonly commit: string;
  readonly target: Target;
  readonly upstream: Pristine | undefined;
  readonly files: readonly ChangedTest[];
}

export interface Verification {
  readonly dryRuns: readonly DryRunResult[];
  readonly findings: readonly PortFinding[];
  readonly notes: readonly Localized[];
}

/** Dry-runs the ported tests in a temporary copy of their branch. It executes them. */
export async function verifyPort(
  { root, commit, target, upstream, files }: Ported,
  pythons: readonly TorchPython[],
  config: Config,
  options: BuildOptions,
): Promise<Verification> {
  const python = target.releases
    .map((release) => pythons.find(({ torch }) => releaseLine(torch) === releaseLine(release)))
    .findLast(Boolean);
  const runnable = files.filter((each) => /(^|\/)test_[^/]*\.py$|_test\.py$/.test(each.target ?? each.path));
  if (runnable.length === 0 || !python) {
    return { dryRuns: [], findings: [], notes: [runnable.length === 0 ? nothingToRun : noPython(target)] };
  }
  const scratch = await mkdtemp(path.join(tmpdir(), "npukit-port-"));
  try {
    const [checkout, pytorch] = [path.join(scratch, "checkout"), path.join(scratch, "pytorch")];
    copyOut(root, commit, checkout);
    if (upstream?.commit && runnable.some((each) => each.target)) {
      copyOut(upstream.root, `${upstream.commit}:test`, path.join(pytorch, "test"));
      await applyPatches(checkout, pytorch);
    }
    const all: Verification[] = [];
    for (const { path: name, target: patched, isNew, tests } of runnable) {
      const shown = patched ?? name;
      if (!tests) {
        const detail = say("its patch could not be applied", "补丁未能应用");
        all.push(
          judged(shown, { verdict: "unavailable", detail, release: python.torch, results: [], crash: undefined }),
        );
        continue;
      }
      // What else is in a file that was there before is not the port's doing.
      const ids = tests.flatMap(({ id }) => id ?? []);
      const isWhole = (isNew && !patched) || ids.length === 0 || ids.length < tests.length;
      const report = await dryRun(
        path.join(patched ? pytorch : checkout, shown),
        { ...config, checkout },
        { ...options, python: python.program, select: isWhole ? undefined : ids, timeout: secondsForEachFile },
      );
      options.signal?.throwIfAborted();
      all.push(judged(shown, report));
    }
    return {
      dryRuns: all.flatMap(({ dryRuns }) => dryRuns),
      findings: all.flatMap(({ findings }) => findings),
      notes: all.flatMap(({ notes }) => notes),
    };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** With an index of its own, so that the repository's stays as it is. */
function copyOut(root: string, tree: string, folder: string): void {
  const env = { GIT_INDEX_FILE: `${folder.replace(/[\\/]test$/, "")}.index` };
  const whole = ["-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"];
  git(root, [...whole, "read-tree", tree], { env });
  git(root, [...whole, "checkout-index", "--all", `--prefix=${folder}${path.sep}`], { env });
}

/** As torch_npu's CI does. Patches to PyTorch's own package are left out, since the installed one is what runs. */
async function applyPatches(checkout: string, pytorch: string): Promise<void> {
  const patches = path.join(checkout, patchFolder);
  const patchAt = (place: string): string | undefined => disk.textOf(path.join(patches, place));
  const targets = (await filesIn(patches))
    .filter((file) => placeOf(relativePath(checkout, file)) !== undefined)
    .flatMap((file) => parsePatch(disk.textOf(file) ?? "").files.map((section) => section.path));
  const pristine = pristineIn(pytorch);
  for (const target of new Set(targets.filter((each) => /^test\//.test(each) && staysInside(each)))) {
    const [file, text] = [path.join(pytorch, target), orNothing(patchedText)(pristine, target, patchAt)];
    if (text === undefined) continue;
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(file, encode(text, orNothing(readSource)(file)?.encoding ?? "utf-8"));
  }
}

type Outcome = Pick<RunReport, "verdict" | "detail" | "release" | "results" | "crash">;

function judged(file: string, { verdict, detail, release = "", results, crash }: Outcome): Verification {
  const finding = (line: number | undefined, what: Localized): PortFinding => ({
    path: file,
    line: line ?? 1,
    rule: "dry-run",
    severity: "error",
    message: say(`On PyTorch ${release}, ${what.en}`, `在 PyTorch ${release} 上，${what.zh}`),
  });
  const failures = results
    .filter(({ status }) => status === "failed" || status === "errored")
    .map(({ name, failures: [first] }) => {
      const why = first?.message.split("\n")[0] ?? "";
      return finding(first?.line, say(`${name} fails: ${why}`, `${name} 失败：${why}`));
    });
  const said = say(`${verdictNames[verdict].en} (${detail.en})`, `${verdictNames[verdict].zh}（${detail.zh}）`);
  const isBroken = ["failed", "crashed", "nothing-ran"].includes(verdict);
  const isPartial = verdict !== "passed" || results.some(({ status }) => status === "not-modelled");
  const unsure = say(
    `${file} is not verified on PyTorch ${release}: ${said.en}`,
    `${file} 未在 PyTorch ${release} 上得到验证：${said.zh}`,
  );
  return {
    dryRuns: [{ file, release, verdict, detail }],
    findings: isBroken && failures.length === 0 ? [finding(crash?.line, said)] : failures,
    notes: isPartial && !isBroken ? [unsure] : [],
  };
}

const nothingToRun = say("Not run: the change has no test file.", "未运行：改动中没有测试文件。");

function noPython({ name, releases }: Target): Localized {
  const wanted = releases.length > 0 ? releases : [name];
  return sentences(
    say(
      `Not run: no Python here has PyTorch ${wanted.join(" or ")}.`,
      `未运行：本机没有装有 PyTorch ${wanted.join(" 或 ")} 的 Python。`,
    ),
    advice(
      say(
        "Name one with --python, or as the `python` of a local environment.",
        "请用 --python 指定，或把它设为某个本地环境的 `python`。",
      ),
      say("Use Add an Environment to name one on this machine.", "请用“添加运行环境”指定本机的一个。"),
    ),
  );
}
