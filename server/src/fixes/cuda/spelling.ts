import type { Reference } from "../../analysis/domain/values";
import type { Guard, Probe } from "../../analysis/flow";
import { isCudaPath, npuTwinOf } from "../../facts/cuda-names";
import { architectureFlags } from "../../facts/idioms";
import { cudaSwitches, npuIsAvailable, requiresNpu, requiresNpuMark, type Spelling } from "../../facts/test-framework";
import type { Alias, Module, Node, StringLiteral } from "../../syntax/ast";
import { type Change, importsBefore, isImportedLater, localNameOf } from "../../syntax/changes";
import { nameSpan, takesAnyExpression } from "../../syntax/edits";
import { nameBound } from "../../syntax/imports";
import { callOf, dottedName } from "../../syntax/walk";
import { contains, replace } from "../../text/edits";

const npuWords: Readonly<Record<string, string>> = { cuda: "npu", nccl: "hccl" };

/** Rewrites the words in a string, and leaves its quotes, prefix and fields. */
export function rewriteLiteral(literal: StringLiteral, words = npuWords, pattern = /\b(cuda|nccl)\b/gi): Change[] {
  return literal.parts.flatMap((part) =>
    part.kind !== "text"
      ? []
      : [...part.text.matchAll(pattern)].map(({ 0: word, index }) =>
          replace(
            { start: part.start + index, end: part.start + index + word.length },
            words[word.toLowerCase()] ?? word,
          ),
        ),
  );
}

function rootOf(reference: Reference): Reference {
  return reference.base ? rootOf(reference.base) : reference;
}

/** Puts other source in a node's place, with the imports that it needs, and lets go of the name that was there. */
export function respell(module: Module, node: Node, reference: Reference, spelling: Spelling): Change[] | undefined {
  return respellImported(module, node, rootOf(reference), spelling);
}

function respellImported(
  module: Module,
  node: Node,
  { alias, node: name }: Pick<Reference, "alias" | "node">,
  spelling: Spelling,
): Change[] | undefined {
  const beside = alias ?? firstImport(module);
  if (!beside || spelling.needs.some((need) => isImportedLater(need.name ?? need.module, node))) return undefined;
  let { text } = spelling;
  for (const need of spelling.needs) {
    const local = need.name ? undefined : localNameOf(module, need.module, node);
    if (local) text = text.replaceAll(`${need.module}.`, `${local}.`);
  }
  const needsBrackets = / >= /.test(text) && !takesAnyExpression(node);
  // `import torch` stays: the new spelling, or a later one, is likely to use it.
  const isOwnName =
    alias?.parent?.kind === "import" && (alias.parent.from !== undefined || (alias.as && alias.name !== "torch"));
  return [
    replace(node, needsBrackets ? `(${text})` : text),
    ...spelling.needs.map((need) => ({ ...need, beside, user: node })),
    ...(isOwnName && name ? [{ releases: alias, use: name }] : []),
  ];
}

/** For a name that a star import brought. */
function firstImport(module: Module): Alias | undefined {
  return module.body.flatMap((each) =>
    each.kind === "import" && each.from?.startsWith("torch") ? each.aliases : [],
  )[0];
}

/** Makes a reference spell another path of as many segments, changing only the names that differ. */
export function retarget(module: Module, reference: Reference, path: string): Change[] | undefined {
  const { node, base } = reference;
  if (reference.path === path) return [];
  if (!node) return undefined;
  const cut = path.lastIndexOf(".");
  if (node.kind === "name" || !base)
    return respell(module, node, reference, { text: path, needs: [{ module: "torch" }] });
  const head = retarget(module, base, path.slice(0, cut));
  const name = path.slice(cut + 1);
  return head && (name === node.name ? head : [...head, replace(nameSpan(node), name)]);
}

/** The NPU's path for what CUDA has outside torch.cuda, and for what it has inside. */
export function npuPathOf(path: string): string | undefined {
  if (isCudaPath(path)) return npuTwinOf(path);
  if (path === "torch.distributed.is_nccl_available") return "torch.distributed.is_hccl_available";
  return /^torch\.(Tensor|nn\.Module)\.(is_)?cuda$/.test(path) ? path.replace(/cuda$/, "npu") : undefined;
}

export function rewriteReference(module: Module, reference: Reference): Change[] | undefined {
  const path = npuPathOf(reference.path);
  return path === undefined ? undefined : retarget(module, reference, path);
}

/** Makes a probe ask about the NPU. */
export function rewriteProbe(module: Module, { node, reference, literals }: Probe): Change[] | undefined {
  // `only_for` takes either name, and torch_npu's tests say privateuse1. A shared list may name devices too.
  if (literals)
    return literals.flatMap((literal) =>
      rewriteLiteral(
        literal,
        node.parent?.kind === "keyword" && node.parent.name === "only_for" && contains(node, literal)
          ? { cuda: "privateuse1" }
          : npuWords,
      ),
    );
  if (node.kind === "comparison") {
    // `torch.version.cuda is None`, where the name of torch is all that comes before `.version`.
    const torch = dottedName(node.operands[0] ?? node)?.replace(/\.version\.cuda$/, "");
    return [replace(node, `${node.operators[0] === "is" ? "not " : ""}${torch}.npu.is_available()`)];
  }
  if (!reference) return node.kind === "attribute" ? [replace(nameSpan(node), "is_npu")] : undefined;
  if (architectureFlags.has(reference.path)) return respell(module, node, reference, npuIsAvailable);
  const cudaSwitch = cudaSwitches.get(reference.path);
  const spelled = cudaSwitch?.kind === "decorator-call" && !cudaSwitch.keepsArguments ? callOf(node) : reference.node;
  if (cudaSwitch) return spelled && respell(module, spelled, reference, cudaSwitch.npu);
  const call = reference.path.endsWith("is_built") ? callOf(node) : undefined;
  return call ? respell(module, call, reference, npuIsAvailable) : rewriteReference(module, reference);
}

/** Puts a skip for the NPU in the place of another file's decorator that only skips a test for want of CUDA. */
export function replaceDecorator(module: Module, { node, probes, isBare, isMark }: Guard): Change[] | undefined {
  const isDecorator = node.parent?.kind === "function" || node.parent?.kind === "class";
  if (!isBare || !isDecorator || !contains(module, node) || probes.some((probe) => contains(module, probe.node)))
    return undefined;
  // A call that makes the decorator may do anything besides.
  let name = node;
  while (name.kind === "attribute") name = name.object;
  if (name.kind !== "name") return undefined;
  const { id } = name;
  const alias = importsBefore(module, node).findLast((each) => nameBound(each.alias) === id)?.alias;
  return alias && respellImported(module, node, { alias, node: name }, isMark ? requiresNpuMark : requiresNpu);
}
