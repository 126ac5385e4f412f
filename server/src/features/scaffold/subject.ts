import { needsCuda } from "../../facts/cuda-names";
import type { Recording } from "../../facts/recordings";
import { hardwareName, releaseLine } from "../../facts/support";
import { say, UserError } from "../../text/localized";
import type { Api, Catalog } from "../api/catalog";
import { notDottedName } from "../api/names";
import { npuNameOf } from "../api/on-npu";

/** An API to write tests of. */
export interface Subject {
  /** As the user named it. */
  readonly asked: Api;
  /** Under the name that it has on an NPU, and that Python can import. */
  readonly tested: Api;
  readonly recording?: Recording & { readonly torch: string };
}

/** Each API once. Throws a UserError for a name that no test can be written for. */
export function subjectsOf(catalog: Catalog, names: readonly string[]): Subject[] {
  const apis = names.map((name) => catalog.lookUp(name));
  for (const api of apis) {
    const { name } = api;
    if (!name.includes(".")) throw notDottedName(name);
    if (api.definition?.kind === "module") {
      throw new UserError(say(`${name} is a module; name an API in it`, `${name} 是模块，请指定其中的 API`));
    }
    if (needsCuda(name) && !npuNameOf(api)) {
      throw new UserError(
        say(`${name} has no counterpart in torch.npu to test`, `${name} 在 torch.npu 中没有可测试的对应 API`),
      );
    }
  }
  return apis
    .filter((api, index) => apis.findIndex(({ name }) => name === api.name) === index)
    .map((asked) => ({ asked, tested: catalog.importable(catalog.resolve(npuNameOf(asked) ?? asked.name)) }));
}

/** What the support table lists: that of the release, or else the newest. */
export function listedDtypes(catalog: Catalog, api: Api, release = "", hardware?: string): readonly string[] {
  const entries = catalog.entriesOf(catalog.listedName(api) ?? "");
  const entry = entries.find((each) => releaseLine(each.release) === releaseLine(release)) ?? entries.at(-1);
  const notes = entry?.dtypes ?? [];
  const forHardware = notes.find((note) => hardware && note.hardware?.includes(hardwareName(hardware)));
  // "fp8" is a family of dtypes, with no name of its own in torch.
  return (forHardware ?? notes[0])?.dtypes.filter((dtype) => catalog.resolve(`torch.${dtype}`).definition) ?? [];
}

export function snakeCase(name: string): string {
  return name
    .replace(/(?<=[a-z]{2}|\d[a-z])(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})/g, "_")
    .toLowerCase()
    .replace(/^_+|__$/g, "")
    .replace(/_$/, "_inplace");
}
