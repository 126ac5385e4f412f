import { existsSync } from "node:fs";
import path from "node:path";
import { say } from "../../../text/localized";
import { notWritten } from "../../../workspace/files/errors";
import { filesIn } from "../../../workspace/files/find";
import { isInside, relativePath } from "../../../workspace/files/paths";
import { disk } from "../../../workspace/files/tree";
import type { Api } from "../../api/catalog";
import { parentOf } from "../../api/names";
import { conventions } from "../conventions";
import type { Home } from "./new-test";

/** These have too many APIs for one file. */
const crowded = /^torch(_npu)?(\.(Tensor|_C|nn|nn\.functional|npu|cuda|distributed|linalg|special|fft|optim))?$/;

/** CI runs `test_jit.py` in place of a file under `test/jit`, and so only the classes that it imports. */
function isUnseenByCi(file: string, root: string): boolean {
  return isInside(path.join(root, "test/jit"), file) && existsSync(path.join(root, "test/test_jit.py"));
}

/** Throws a UserError for a file whose new tests would never run. */
export function assertRunByCi(file: string, { repository, root }: Home): void {
  if (repository !== "torch_npu" || root === undefined || !isUnseenByCi(path.resolve(file), root)) return;
  throw notWritten(
    file,
    say(
      "CI runs test_jit.py in place of the files under test/jit. Choose a file directly under test",
      "CI 会用 test_jit.py 代替 test/jit 下的文件。请选择 test 目录下的文件",
    ),
  );
}

/** The test file whose docstring names the API's class or module, or most APIs in that. */
async function fileOfModule(api: Api, root: string): Promise<string | undefined> {
  const home = api.definition?.kind === "class" ? [api.name, parentOf(api.name)] : [parentOf(api.name)];
  const owner = api.owner ? [parentOf(api.owner.name)] : [];
  const wanted = [...home, ...(crowded.test(home[0] ?? "") ? [] : owner)].filter((each) => !crowded.test(each));
  if (wanted.length === 0) return undefined;
  const distributed = path.join(root, "test/distributed");
  const isDistributed = conventions.torch_npu.paths(api)[0]?.startsWith("test/distributed/");
  const files = (await filesIn(path.join(root, "test"), () => undefined)).filter(
    (file) =>
      /^test_.*\.py$/.test(path.basename(file)) &&
      isInside(distributed, file) === isDistributed &&
      !isUnseenByCi(file, root),
  );
  const ranked = files.flatMap((file) => {
    const docstring = /^(?:\s*#.*\n)*\s*"""([\s\S]*?)"""/.exec(disk.textOf(file) ?? "")?.[1] ?? "";
    const named = [...docstring.matchAll(/\btorch(\.[A-Za-z_]\w*)+/g)].map(([name]) => name);
    const counts = wanted.map((each) => named.filter((name) => name === each || parentOf(name) === each).length);
    // A file that mentions it among many others is not its own.
    const isOwn = 2 * named.filter((name) => name.startsWith(wanted.at(-1) ?? "")).length >= named.length;
    const score = counts.reduce((sum, count) => sum * 100 + count, 0);
    return score > 0 && isOwn ? [{ file, score }] : [];
  });
  return ranked.sort((a, b) => b.score - a.score || a.file.localeCompare(b.file))[0]?.file;
}

/** Where merged work would put an API's tests: in the checkout if there is one, or else below `folder`. */
export async function placeFor(
  api: Api,
  { repository, root }: Home,
  folder: string,
): Promise<{ file: string; exists: boolean }> {
  const own = repository === "torch_npu" && root !== undefined && existsSync(path.join(root, "test"));
  const existing = own ? await fileOfModule(api, root) : undefined;
  if (existing) return { file: existing, exists: true };
  const files = conventions[repository].paths(api).map((each) => {
    const file = path.resolve(root ?? folder, each);
    // Such as test/distributed/checkpoint.
    const inner = path.join(path.dirname(file), api.name.split(".")[2] ?? "", path.basename(file));
    const isNested = own && relativePath(root, file).startsWith("test/distributed/") && existsSync(path.dirname(inner));
    return isNested ? inner : file;
  });
  return { file: files.find((file) => !existsSync(file)) ?? files[0] ?? folder, exists: false };
}
