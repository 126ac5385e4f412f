import path from "node:path";
import { setImmediate } from "node:timers/promises";
import { defaultSettings } from "../../../engine/settings";
import { UserError } from "../../../text/localized";
import { filesIn } from "../../../workspace/files/find";
import { sourceAt } from "../../../workspace/files/neighbours";
import { relativePath } from "../../../workspace/files/paths";
import { orNothing } from "../../../workspace/files/tree";
import { filesHolding } from "../../../workspace/git";
import type { Api, Catalog } from "../../api/catalog";
import { leafOf } from "../../api/names";
import type { Pristine } from "../../patch/io/upstream";
import { UseFinder } from "../../usage/uses";
import type { UpstreamSearch, UpstreamTest } from "../facts";
import { isDedicated, isNamedAfter } from "../subjects";

/** A name such as `to` is in most of PyTorch's tests. With a test of its own found, this much text ends its search. */
const enoughCharacters = 2_000_000;

/** Searches PyTorch's tests as they are before any patch. The `patched` files come first. */
export async function searchUpstream(
  upstream: Pristine,
  catalog: Catalog,
  apis: readonly Api[],
  patched: readonly string[],
  signal?: AbortSignal,
): Promise<UpstreamSearch | undefined> {
  const { root, tree } = upstream;
  if (tree.namesIn(path.join(root, "test")).length === 0) return undefined;
  const holding = await holdersIn(upstream);
  // PyTorch knows no NPU name. Where the task has only those, their CUDA twins are looked for.
  const native = apis.filter(({ name }) => !/^torch(_npu|\.npu)\./.test(name));
  const sought = native.length > 0 ? native : apis.map(({ identity }) => catalog.resolve(identity));
  const searches = sought.map((api) => ({
    api,
    finder: new UseFinder(catalog, api),
    left: new Set(holding([api.name, ...catalog.spellingsOf(api)].map(leafOf), api.owner !== undefined)),
    tests: new Map<string, UpstreamTest>(),
    unresolved: 0,
  }));
  // Rare names come before common ones, so that their searches finish.
  const byRarity = searches.toSorted((a, b) => a.left.size - b.left.size).flatMap(({ left }) => [...left]);
  const isLikely = (file: string): boolean =>
    patched.includes(file) || apis.some((api) => isNamedAfter(path.basename(file, ".py"), api.owner ?? api));
  let characters = 0;
  for (const file of new Set([...byRarity.filter(isLikely), ...byRarity])) {
    await setImmediate(undefined, { signal });
    const open = searches.filter(
      ({ api, left, tests }) =>
        left.has(file) &&
        (characters < enoughCharacters || ![...tests.values()].some((test) => isDedicated(test, api))),
    );
    if (open.length === 0) continue;
    try {
      const text = upstream.textOf(file);
      if (text === undefined) continue;
      characters += text.length;
      const source = sourceAt(path.join(root, file), text, tree);
      for (const search of open) {
        const { uses, unresolved } = search.finder.usesIn(source, defaultSettings);
        for (const { test = "（模块顶层）", asserted } of uses.filter(({ use }) => use === "direct")) {
          const key = `${file} ${test}`;
          search.tests.set(key, { file, test, asserted: asserted || (search.tests.get(key)?.asserted ?? false) });
        }
        search.unresolved += unresolved;
        search.left.delete(file);
      }
    } catch (error) {
      // It stays among those that were not searched.
      if (!(error instanceof UserError)) throw error;
    }
  }
  return {
    release: /\d+\.\d+\.\d+/.exec(orNothing(upstream.textOf)("version.txt") ?? "")?.[0],
    apis: searches.map(({ api, tests, unresolved, left }) => ({
      api,
      tests: [...tests.values()],
      unresolved,
      unsearched: left.size,
    })),
  };
}

type Holding = (words: readonly string[], isMember: boolean) => string[];

/** Gives the Python files under test/ that hold one of some words, a member's after a dot. One that cannot be read may. */
async function holdersIn({ root, commit, tree }: Pristine): Promise<Holding> {
  const patternOf = (words: readonly string[], isMember: boolean): string =>
    `${isMember ? "\\. *" : "(^|[^A-Za-z0-9_])"}(${words.join("|")})([^A-Za-z0-9_]|$)`;
  if (commit !== undefined)
    return (words, isMember) => filesHolding(root, commit, ["-E", "-e", patternOf(words, isMember)], ["test/*.py"]);
  const unreadable: string[] = [];
  const files = await filesIn(path.join(root, "test"), (folder) => unreadable.push(folder));
  const texts = [...files.filter((file) => file.endsWith(".py")), ...unreadable].map(
    (file) => [relativePath(root, file), tree.textOf(file)] as const,
  );
  return (words, isMember) => {
    const pattern = new RegExp(patternOf(words, isMember));
    return texts.flatMap(([name, text]) => (text === undefined || pattern.test(text) ? name : []));
  };
}
