import type { Definition, RequiredParameter } from "../../facts/api";

/** From a schema such as `npu_rms_norm(Tensor self, Tensor gamma, float epsilon=1e-06) -> (Tensor, Tensor)`. */
export function operatorOf(schema: string): { name: string; definition: Definition } | undefined {
  const [, name, parameters = "", result = ""] = /^(\w+)(?:\.\w+)?\s*\((.*)\)\s*->\s*(.*)$/.exec(schema) ?? [];
  return name ? { name: `torch_npu.${name}`, definition: definitionOf(parameters, result) } : undefined;
}

function definitionOf(parameters: string, result: string): Definition {
  const items = parameters.split(/,\s*(?![^[]*\])/).filter(Boolean);
  const parsed = items.map(
    (item) => /^(?:(.+?)\s+)?([\w*]+)(?:\s*=\s*(.*))?$/.exec(item.trim().replace(/\(\w!?[^)]*\)/, "")) ?? [],
  );
  const star = items.findIndex((item) => item.trim() === "*");
  const required = parsed.flatMap(([, type, name = "", fallback], index): RequiredParameter[] =>
    type && fallback === undefined
      ? [
          {
            name: name === "self" ? "input" : name,
            type: type === "Tensor" ? "tensor" : type === "Tensor[]" ? "tensors" : undefined,
            keywordOnly: (star >= 0 && index > star) || undefined,
          },
        ]
      : [],
  );
  return {
    kind: "function",
    module: "torch_npu",
    signature: `(${parsed.map(([, , name, fallback]) => (fallback === undefined ? name : `${name}=${fallback}`)).join(", ")})`,
    required,
    annotations: Object.fromEntries([
      ...parsed.flatMap(([, type, name]) => (type ? [[name, type]] : [])),
      ["return", result],
    ]),
  };
}
