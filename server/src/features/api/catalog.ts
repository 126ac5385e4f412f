import type { Definition, Introspection } from "../../facts/api";
import { isNpuPath, missingNpuName } from "../../facts/cuda-names";
import generated from "../../facts/generated/cuda.json";
import type { SupportEntry, SupportTables } from "../../facts/support";
import { assertDottedName, leafOf, parentOf } from "./names";

/** A dotted name, and what PyTorch has there. */
export interface Api {
  /** As it was written. */
  readonly name: string;
  /** The same under every alias. A `torch.npu` name has that of its `torch.cuda` twin. */
  readonly identity: string;
  /** Undefined for a name that introspection did not see: a private one, a misspelt one, or another release's. */
  readonly definition: Definition | undefined;
  /** The class, for a member of one. */
  readonly owner: Api | undefined;
  /** For a member, the class that defines it: the owner or one of its bases. */
  readonly definedOn: string | undefined;
}

interface ListedEntry extends SupportEntry {
  readonly release: string;
}

const npuModule = /^torch(_npu)?\.npu(?=\.|$)/;

/** What tests import modules as. */
const usualAliases: ReadonlyMap<string, string> = new Map([
  ["F", "torch.nn.functional"],
  ["dist", "torch.distributed"],
  ["dcp", "torch.distributed.checkpoint"],
  ["DCP", "torch.distributed.checkpoint"],
  ["DDP", "torch.nn.parallel.DistributedDataParallel"],
  ["FSDP", "torch.distributed.fsdp.FullyShardedDataParallel"],
  ["fwAD", "torch.autograd.forward_ad"],
  ["LA", "torch.linalg"],
  ["mp", "torch.multiprocessing"],
  ["pytree", "torch.utils._pytree"],
  ["rnn_utils", "torch.nn.utils.rnn"],
]);

/** Of a name that introspection did not see, by PEP 8. `_C` and `_VF` are modules. */
function looksLikeClass({ name, definition }: Api): boolean {
  return !definition && /\._*[A-Z]\w*[a-z]\w*$/.test(name);
}

function existsOnNpu(name: string): boolean {
  return isNpuPath(name) && !missingNpuName(name);
}

/** The names of PyTorch's API and of the support tables, and which of them mean the same thing. */
export class Catalog {
  private readonly definitions: Map<string, Definition>;
  private readonly aliases: ReadonlyMap<string, string>;
  private readonly aliasesOf = new Map<string, string[]>();
  private readonly listedByIdentity = new Map<string, string[]>();
  private readonly cudaNameOf = new Map<string, string>();
  /** What an installed PyTorch said. With the build, it is all that tells one catalog from another. */
  readonly additions: (readonly [string, Definition])[] = [];

  constructor(
    readonly tables: SupportTables,
    readonly introspection: Introspection,
    /** torch_npu's own. */
    private readonly operators: Readonly<Record<string, Definition>> = {},
  ) {
    this.definitions = new Map([...Object.entries(introspection.definitions), ...Object.entries(operators)]);
    this.aliases = new Map(Object.entries({ ...introspection.aliases, ...introspection.misplaced }));
    for (const [alias, usual] of this.aliases) this.aliasesOf.set(usual, [...(this.aliasesOf.get(usual) ?? []), alias]);
    for (const [name, entries] of Object.entries(tables.apis)) {
      for (const { npuName } of entries) {
        if (npuName && npuModule.test(npuName)) this.cudaNameOf.set(npuName.replace(npuModule, "torch.cuda"), name);
      }
    }
    for (const name of Object.keys(tables.apis)) {
      const { identity } = this.resolve(name);
      const others = this.listedByIdentity.get(identity) ?? [];
      this.listedByIdentity.set(identity, name === identity ? [name, ...others] : [...others, name]);
    }
  }

  /** A catalog that also has what an installed PyTorch said. A class or a module comes before what is in it. */
  with(definitions: readonly (readonly [string, Definition])[]): Catalog {
    const catalog = new Catalog(this.tables, this.introspection, this.operators);
    catalog.additions.push(...definitions);
    for (const [name, definition] of definitions) {
      const { identity, definedOn, definition: shipped } = catalog.resolve(name);
      // The shipped names of bases are those under which their members are found.
      const kept = {
        bases: shipped?.bases ?? definition.bases?.map((base) => catalog.resolve(base).identity),
        opInfo: shipped?.opInfo,
      };
      catalog.definitions.set(definedOn ? `${definedOn}.${leafOf(name)}` : identity, { ...definition, ...kept });
    }
    return catalog;
  }

  /** A full dotted name, under any alias. */
  resolve(name: string): Api {
    if (!name.includes(".")) return this.at(name, name);
    // Not everything in torch.cuda has a twin.
    if (missingNpuName(name)) return this.at(name, name);
    const parent = this.resolve(parentOf(name));
    const leaf = leafOf(name);
    const path = `${parent.identity}.${leaf}`
      .replace(npuModule, "torch.cuda")
      .replace(/^torch\.ops\.npu\./, "torch_npu.");
    if (parent.definition?.kind !== "class" && !looksLikeClass(parent)) {
      return this.at(name, (npuModule.test(name) && this.renamed(path)) || path);
    }
    const classes = [parent.identity, ...(parent.definition?.bases ?? [])];
    const definedOn = classes.find((each) => this.definitions.has(`${each}.${leaf}`));
    return { name, identity: path, definition: this.definitions.get(`${definedOn}.${leaf}`), owner: parent, definedOn };
  }

  /**
   * A name that a user typed. Its start may be left out where only one API fits, as in `Kernel.index`.
   * Throws a UserError for a text that is no dotted name.
   */
  lookUp(typed: string): Api {
    const name = typed.trim();
    assertDottedName(name);
    const [first = ""] = name.split(".");
    if (first === "torch" || first === "torch_npu") return this.resolve(name);
    const module = usualAliases.get(first);
    if (module) return this.resolve(module + name.slice(first.length));
    // A module of torch leads there even if the rest is private or misspelt.
    if (
      this.knows(this.resolve(`torch.${name}`)) ||
      (first !== name && this.definitions.get(`torch.${first}`)?.kind === "module")
    )
      return this.resolve(`torch.${name}`);
    const fits = this.publicNames()
      .filter((each) => leafOf(each) === first && this.definitions.get(parentOf(each))?.kind !== "class")
      .map((each) => this.resolve(`${parentOf(each)}.${name}`))
      .filter((api) => this.knows(api));
    const [only] = fits;
    if (only && fits.every((api) => api.identity === only.identity)) return only;
    // A misspelt member still leads to its class, whose members are then the names to suggest.
    return this.resolve(first === name ? name : `${this.lookUp(parentOf(name)).name}.${leafOf(name)}`);
  }

  /** The API under a name that Python can import, which the tables' own name for it is not always. */
  importable(api: Api): Api {
    return Object.hasOwn(this.introspection.misplaced, (api.owner ?? api).name) ? this.resolve(api.identity) : api;
  }

  knows(api: Api): boolean {
    const cudaTwin = api.owner && /^(is_)?npu$/.test(leafOf(api.name)) && api.name.replace(/npu$/, "cuda");
    if (cudaTwin) return this.knows(this.resolve(cudaTwin));
    return (
      api.definition !== undefined || this.listedByIdentity.has(api.identity) || (!api.owner && existsOnNpu(api.name))
    );
  }

  /** The name under which the tables list an API or, for an inherited member that they do not, its base class's. */
  listedName(api: Api): string | undefined {
    if (Object.hasOwn(this.tables.apis, api.name)) return api.name;
    const bases = api.owner?.definition?.bases ?? [];
    const inherited = bases
      .slice(0, bases.indexOf(api.definedOn ?? "") + 1)
      .map((base) => `${base}.${leafOf(api.name)}`);
    return [api.identity, ...inherited].map((each) => this.listedByIdentity.get(each)?.[0]).find(Boolean);
  }

  /** One for each release that lists it, oldest first. A release can list it under another name. */
  entriesOf(listedName: string): ListedEntry[] {
    const { apis, releases } = this.tables;
    const names = this.listedByIdentity.get(this.resolve(listedName).identity) ?? [];
    const entries = [...names.filter((name) => name === listedName), ...names].flatMap((name) => apis[name] ?? []);
    return releases.flatMap((release) =>
      entries
        .filter((entry) => entry.releases.includes(release))
        .slice(0, 1)
        .map((entry) => ({ ...entry, release })),
    );
  }

  /** Every way to write an API that the catalog knows of. */
  spellingsOf({ identity, owner }: Api): string[] {
    if (owner) return this.spellingsOf(owner).map((each) => `${each}.${leafOf(identity)}`);
    return [identity, ...(this.aliasesOf.get(identity) ?? [])];
  }

  /** The names of a class's members, inherited ones too. */
  membersOf({ identity, definition }: Api): string[] {
    const classes = new Set([identity, ...(definition?.bases ?? [])]);
    return [...new Set([...this.definitions.keys()].filter((name) => classes.has(parentOf(name))).map(leafOf))];
  }

  /** The names among which to look for what an unknown one was meant to be. */
  namesLike({ name, owner }: Api): string[] {
    if (owner?.definition) return this.membersOf(owner).map((each) => `${owner.name}.${each}`);
    if (isNpuPath(name))
      return generated.npu[""].filter((each) => !each.startsWith("_")).map((each) => `torch.npu.${each}`);
    const names = [...this.publicNames(), ...this.aliases.keys()];
    // Of a misspelt class: each class that has such a member.
    return owner
      ? [
          ...names,
          ...this.namesLike(owner)
            .map((each) => `${each}.${leafOf(name)}`)
            .filter((each) => this.resolve(each).definition),
        ]
      : names;
  }

  /** Each API once, under its usual name: to choose from. */
  publicNames(): string[] {
    const defined = [...this.definitions.keys()].filter((name) => name.startsWith("torch") && !name.includes("._"));
    return [...new Set([...Object.keys(this.tables.apis), ...defined])];
  }

  private at(name: string, path: string): Api {
    const identity = this.aliases.get(path) ?? path;
    return { name, identity, definition: this.definitions.get(identity), owner: undefined, definedOn: undefined };
  }

  /** `torch.cuda.CUDAGraph`, for the path that `torch.npu.NPUGraph` leads to. */
  private renamed(path: string): string | undefined {
    return this.definitions.has(path) ? undefined : this.cudaNameOf.get(path);
  }
}
