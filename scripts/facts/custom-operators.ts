// Writes data/generated/torch_npu.json. Usage: tsx scripts/facts/custom-operators.ts OP_PLUGIN_CHECKOUT COMMIT
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { parse } from "yaml";
import type { Definition, RequiredParameter } from "../../server/src/facts/api";

/** From a schema such as `npu_rms_norm(Tensor self, Tensor gamma, float epsilon=1e-06) -> (Tensor, Tensor)`. */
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

const [checkout = "", commit] = process.argv.slice(2);
const schemas: { custom: { func: string }[] } = parse(
  readFileSync(path.join(checkout, "op_plugin/config/op_plugin_functions.yaml"), "utf8"),
  { uniqueKeys: false },
);
const definitions = new Map<string, Definition>();
// An operator's first overload describes it.
for (const { func } of schemas.custom.toReversed()) {
  const [, name, parameters = "", result = ""] = /^(\w+)(?:\.\w+)?\s*\((.*)\)\s*->\s*(.*)$/.exec(func) ?? [];
  if (!name) throw new Error(`Cannot read the schema ${func}`);
  definitions.set(`torch_npu.${name}`, definitionOf(parameters, result));
}
const records = [...definitions].sort().map(([name, each]) => `"${name}":${JSON.stringify(each)}`);
const source = JSON.stringify({ repository: "https://gitcode.com/Ascend/op-plugin", commit });
writeFileSync(
  path.join(__dirname, "../../data/generated/torch_npu.json"),
  `{\n"format":1,\n"source":${source},\n"definitions":{\n${records.join(",\n")}\n}\n}\n`,
);
