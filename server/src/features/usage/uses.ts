import type { Flow, Mention } from "../../analysis/flow";
import { analyze } from "../../engine/analysis";
import type { Settings } from "../../engine/settings";
import type { SourceFile } from "../../semantic/project";
import type { FunctionDefinition, Module, Node } from "../../syntax/ast";
import { parseModule } from "../../syntax/module";
import { descendants, enclosing } from "../../syntax/walk";
import { wordPattern } from "../../syntax/words";
import type { Span } from "../../text/edits";
import { groupedBy } from "../../text/grouping";
import type { Api, Catalog } from "../api/catalog";
import { importedName, Mentions } from "../api/mentions";
import { leafOf } from "../api/names";
import { npuNameOf } from "../api/on-npu";
import { Assertions } from "./assertions";
import { deviceOf, type UseDevice } from "./device";

export interface Use extends Span {
  /** `Class.test_name`, or the helper's name if no test in the file calls it. Undefined outside any function. */
  readonly test: string | undefined;
  /** `import`: the file imports the API, or its class, and has no direct use of it. `opinfo`: an entry of that database. */
  readonly use: "direct" | "import" | "opinfo";
  readonly asserted: boolean;
  readonly device: UseDevice;
  /** The test expects or allows an error here, so a pass does not show that the API works. */
  readonly mayRaise?: true;
}

/** Where code runs several times, the first of these that any run reaches is reported. */
const deviceOrder: readonly UseDevice[] = ["npu", "unknown", "cuda", "cpu", "none", "skipped"];

/** Importing one of these says nothing about any one of its members. */
const commonClasses: ReadonlySet<string | undefined> = new Set(["torch.Tensor", "torch.nn.Module"]);

/** Finds the uses of one API by what names resolve to, not by how they are spelled. */
export class UseFinder {
  private readonly words: readonly string[];
  /** What a file may import and then not use: the API, or its class. */
  private readonly imported: Api | undefined;
  private readonly pattern: RegExp;

  constructor(
    private readonly catalog: Catalog,
    private readonly target: Api,
  ) {
    const spellings = [target.name, npuNameOf(target) ?? target.name, ...catalog.spellingsOf(target)];
    this.words = spellings.map(leafOf);
    this.imported = commonClasses.has(target.owner?.identity) ? undefined : (target.owner ?? target);
    this.pattern = wordPattern([...this.words, leafOf((this.imported ?? target).name)]);
  }

  /** A quick look that spares most files their analysis. */
  mayBeIn(text: string): boolean {
    return this.pattern.test(text);
  }

  /** The uses are in text order. `unresolved` counts members of the API's name on values of unknown type. */
  usesIn(file: SourceFile, settings: Settings): { uses: Use[]; unresolved: number } {
    // With the class's name and not the member's, a file can only import it.
    if (!wordPattern(this.words).test(file.text)) return { uses: this.imports(parseModule(file.text)), unresolved: 0 };
    const { module, flow } = analyze(file, settings);
    const mentions = new Mentions(this.catalog, flow);
    const direct = this.directUses(flow, mentions).sort((a, b) => a.start - b.start);
    return { uses: direct.length > 0 ? direct : this.imports(module), unresolved: this.unresolved(flow, mentions) };
  }

  private unresolved(flow: Flow, mentions: Mentions): number {
    if (!this.target.owner) return 0;
    const named = flow.mentions.filter(({ node }) => node.kind === "attribute" && this.words.includes(node.name));
    const resolved = new Set(named.filter((mention) => mentions.knowsOwnerOf(mention)).map(({ node }) => node));
    return new Set(named.map(({ node }) => node).filter((node) => !resolved.has(node))).size;
  }

  private directUses(flow: Flow, mentions: Mentions): Use[] {
    const tests = new Set<Node | undefined>(flow.tests.map(({ node }) => node));
    const found = flow.mentions.filter(
      (mention) => isUse(mention) && mentions.apisOf(mention).some((api) => this.isTarget(api)),
    );
    const inTests = new Set(found.filter(({ context }) => tests.has(context.root)).map(({ node }) => node));
    const uses = new Map<string, Use>();
    const callsByRoot = groupedBy(flow.calls, ({ context }) => context.root);
    const placedByRoot = groupedBy(
      flow.mentions.filter(({ at }) => at),
      ({ context }) => context.root,
    );
    for (const mention of found) {
      const { node, context } = mention;
      if (inTests.has(node) && !tests.has(context.root)) continue;
      const calls = callsByRoot.get(context.root) ?? [];
      const key = `${node.end}:${context.root?.start}`;
      const devices = [deviceOf(mention, calls, placedByRoot.get(context.root) ?? []), uses.get(key)?.device];
      uses.set(key, {
        start: node.kind === "attribute" ? node.end - node.name.length : node.start,
        end: node.end,
        test: context.root && qualifiedName(context.root),
        use: "direct",
        asserted: uses.get(key)?.asserted ?? new Assertions(calls).reach(node),
        device: deviceOrder.find((device) => devices.includes(device)) ?? "unknown",
        ...(context.tolerates.length > 0 && { mayRaise: true }),
      });
    }
    return [...uses.values()];
  }

  private imports(module: Module): Use[] {
    const { imported } = this;
    if (!imported) return [];
    const mayImport = (node: Node): boolean => "body" in node || "arms" in node || node.kind === "import";
    const mentionsIt = (node: Node): boolean => this.pattern.test(module.text.slice(node.start, node.end));
    return descendants(module, (node) => mayImport(node) && mentionsIt(node))
      .filter((node) => node.kind === "alias")
      .filter((alias) => isSame(this.catalog.resolve(importedName(alias)), imported))
      .map(({ start, end }) => ({ start, end, test: undefined, use: "import", asserted: false, device: "none" }));
  }

  private isTarget(api: Api): boolean {
    const { target } = this;
    if (!api.owner || !target.owner) return isSame(api, target);
    if (!this.words.includes(leafOf(api.name))) return false;
    // A subclass's instance uses the member that it inherits.
    const inherits = api.owner.definition?.bases?.includes(target.owner.identity) && api.definedOn === target.definedOn;
    return inherits || isSame(api.owner, target.owner);
  }
}

/** `torch.npu.BoolStorage` counts as `torch.BoolStorage`: it is that class on the NPU. */
function isSame(a: Api, b: Api): boolean {
  return a.identity === b.identity || (a.definition?.dtype !== undefined && a.definition.dtype === b.definition?.dtype);
}

/** Giving an API another name is not yet a use of it; assigning to a property is. */
function isUse({ node, isWrite }: Mention): boolean {
  return node.kind === "attribute" || (node.kind === "name" && !isWrite);
}

function qualifiedName(node: FunctionDefinition): string {
  const owner = enclosing(node, "class");
  return owner ? `${owner.name.id}.${node.name.id}` : node.name.id;
}
