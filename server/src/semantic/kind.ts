import path from "node:path";
import { isAmongTests, type Neighbours } from "./project";
import type { Revision } from "./revision";

// What kind of project a file is in, as far as that changes what counts as a fault.

/** A checkout of torch_npu, op-plugin or PyTorch. Their CI runs each test file as a script. */
export function isTorchRepository(neighbours: Neighbours): boolean {
  const holds = (folder: string, name: string): boolean => neighbours.revision.ask("namesIn", folder).includes(name);
  const marks = [
    ["torch_npu", "csrc"],
    ["op_plugin", "config"],
    ["torch", "csrc"],
  ] as const;
  return neighbours
    .folders()
    .some((folder) => marks.some(([outer, inner]) => holds(folder, outer) && holds(path.join(folder, outer), inner)));
}

/** Whether the project's tests are collected by pytest, so that a main block means nothing to its CI. */
export function runsPytest(neighbours: Neighbours): boolean {
  const { revision } = neighbours;
  const configures = (folder: string, name: string): boolean =>
    /^(\.?pytest\.(ini|toml)|conftest\.py)$/.test(name) ||
    (/^(pyproject\.toml|setup\.cfg|tox\.ini)$/.test(name) &&
      /^\[(tool[.:])?pytest/m.test(revision.ask("textOf", path.join(folder, name)) ?? ""));
  const workflows = path.join(neighbours.folders().at(-1) ?? "", ".github/workflows");
  const callsPytest = (name: string): boolean =>
    /\bpytest\b/.test(revision.ask("textOf", path.join(workflows, name)) ?? "");
  return (
    !isTorchRepository(neighbours) &&
    (neighbours.folders().some((folder) => revision.ask("namesIn", folder).some((name) => configures(folder, name))) ||
      revision.ask("namesIn", workflows).some(callsPytest))
  );
}

/** The name of the back end is in one of the groups. A comment or a docstring matches with none. */
const asksForBackend =
  /#.*|"""[\s\S]*?"""|\b(cuda|npu|xpu|mps|mlu|musa|hpu)\.is_available|\bis_(?:torch_)?(cuda|npu|xpu|mlu|musa|hpu)_available|\btorch\.version\.(hip)\b|\bimport torch_(npu|mlu|musa)\b/g;

/** A project shows what it is near its top, and one with more files than this would be slow to read. */
const maxFiles = 1500;
const foreignFolder = /^(docs?|examples?|benchmarks?|build|node_modules|v?env|site-packages|__pycache__)$/;

/** The files and folders under a folder, level by level. `enters` keeps the walk out of a folder. */
function* walk(revision: Revision, top: string, enters: (name: string) => boolean): Generator<string> {
  const folders = [top];
  let count = 0;
  for (const folder of folders) {
    for (const name of revision.ask("namesIn", folder)) {
      const isFolder = /^[a-z_][\w-]*$/i.test(name) && !foreignFolder.test(name);
      if (isFolder && enters(name) && folders.length < maxFiles) folders.push(path.join(folder, name));
      if (isFolder || name.endsWith(".py")) yield path.join(folder, name);
      if (name.endsWith(".py") && ++count >= maxFiles) return;
    }
  }
}

const isProductFolder = (name: string): boolean => !isAmongTests([name]);

/** The back ends that a project's own code asks for. The search ends once it has CUDA and another. */
function backendsOf(revision: Revision, root: string): Set<string> {
  const found = new Set<string>();
  for (const file of walk(revision, root, isProductFolder)) {
    // A module at the root is as likely a helper of the tests.
    if (!file.endsWith(".py") || path.dirname(file) === root || isAmongTests([path.basename(file)])) continue;
    for (const [, ...groups] of revision.ask("textOf", file)?.matchAll(asksForBackend) ?? [])
      if (groups.some(Boolean)) found.add(groups.join(""));
    if (found.has("cuda") && found.size > 1) break;
  }
  return found;
}

function namesNpu(revision: Revision, suite: string): boolean | undefined {
  return revision.memoized("namesNpu", suite, () => {
    for (const file of walk(revision, suite, () => true))
      if (file.endsWith(".py") && /torch_npu|\.npu\b|["']npu\b/.test(revision.ask("textOf", file) ?? "")) return true;
    return false;
  });
}

/** Whether the file's folder of tests never names the NPU, while another of the project's does. */
export function isInSuiteOfOthers(neighbours: Neighbours): boolean {
  const { revision } = neighbours;
  const root = neighbours.root();
  const own = neighbours
    .folders()
    .slice(0, -1)
    .findLast((folder) => isAmongTests([path.basename(folder)]));
  if (root === undefined || own === undefined || namesNpu(revision, own)) return false;
  const hasNpuSuite = (): boolean =>
    [...walk(revision, root, isProductFolder)].some(
      (each) => !each.endsWith(".py") && isAmongTests([path.basename(each)]) && namesNpu(revision, each),
    );
  return revision.memoized("hasNpuSuite", root, hasNpuSuite) ?? false;
}

/** Whether the project's own code asks for CUDA and for another back end. Its tests for CUDA are then so on purpose. */
export function hasSeveralBackends(neighbours: Neighbours): boolean {
  const { revision } = neighbours;
  const root = neighbours.root();
  if (root === undefined || isTorchRepository(neighbours)) return false;
  const backends = revision.memoized("backends", root, () => backendsOf(revision, root));
  return backends?.has("cuda") === true && backends.size > 1;
}
