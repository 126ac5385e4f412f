import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import { orNothing } from "../../../workspace/files/tree";
import { repositoryRoot } from "../../../workspace/git";
import type { Api, Catalog } from "../../api/catalog";
import { findTests } from "../../usage/io/find-tests";

const millisecondsToSearch = 4000;
const [mostFiles, mostTests] = [2, 6];

/**
 * Whoever wrote the branch that is checked out must not choose what runs. A branch can bring files, and a setting that
 * names them, but no repository of their own.
 */
function isOwnCheckout(upstream: string, folder: string): boolean {
  const rootOf = (each: string): string | undefined => orNothing(() => repositoryRoot(realpathSync(each)))();
  const here = rootOf(folder);
  return here === undefined || rootOf(upstream) !== here;
}

/** By API and then by file: a few of PyTorch's own tests that use it. Operators have better calls in OpInfo. */
export async function upstreamTests(
  catalog: Catalog,
  apis: readonly Api[],
  upstream: string,
  folder: string,
): Promise<Record<string, Record<string, string[]>>> {
  const tests = path.join(upstream, "test");
  if (!existsSync(tests) || !isOwnCheckout(tests, folder)) return {};
  const signal = AbortSignal.timeout(millisecondsToSearch);
  const found: Record<string, Record<string, string[]>> = {};
  for (const api of apis.filter(({ definition }) => !definition?.opInfo)) {
    const { hits } = await findTests(catalog, api, tests, { signal }).catch(() => ({ hits: [] }));
    const usable = hits.filter(({ use, device }) => use === "direct" && device !== "cuda" && device !== "skipped");
    const files = [...new Set(usable.map(({ file }) => file))]
      .map((file): [string, string[]] => [
        file,
        [...new Set(usable.flatMap((hit) => (hit.file === file && hit.test) || []))],
      ])
      .sort(([, a], [, b]) => b.length - a.length)
      .filter(([, names]) => names.length > 0);
    found[api.name] = Object.fromEntries(
      files.slice(0, mostFiles).map(([file, names]) => [file, names.slice(0, mostTests)]),
    );
  }
  return found;
}
