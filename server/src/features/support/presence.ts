import { compareReleases, releaseLine } from "../../facts/support";
import type { Api, Catalog } from "../api/catalog";
import { isBelow } from "../api/names";

/**
 * Whether a release of PyTorch has an API of the shipped one. `lacks` is by release line. A release that it does not
 * cover is judged by those on both sides of it, and a later one is taken to have kept the API.
 */
export function releaseHas(
  catalog: Catalog,
  lacks: Readonly<Record<string, readonly string[]>>,
  api: Api,
  release: string,
): boolean | undefined {
  const names = [api.name, ...(api.definedOn ? [api.name.replace(/.*(?=\.)/, api.definedOn)] : [])];
  const known = Object.entries({ ...lacks, [releaseLine(catalog.introspection.torch) ?? ""]: [] })
    .map(([line, lacked]) => ({
      order: compareReleases(line, releaseLine(release) ?? release),
      line,
      has: !lacked.some((head) => names.some((name) => isBelow(name, head))),
    }))
    .sort((a, b) => compareReleases(a.line, b.line));
  const [earlier, later] = [known.findLast(({ order }) => order <= 0), known.find(({ order }) => order >= 0)];
  if (later?.has === false) return false;
  return earlier?.has ? true : undefined;
}
