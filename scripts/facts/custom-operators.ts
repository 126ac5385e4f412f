// Writes data/generated/torch_npu.json. Usage: tsx scripts/facts/custom-operators.ts OP_PLUGIN_CHECKOUT COMMIT
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { parse } from "yaml";
import type { Definition } from "../../server/src/facts/api";
import { operatorOf } from "../../server/src/features/scaffold/schema";

const [checkout = "", commit] = process.argv.slice(2);
const schemas: { custom: { func: string }[] } = parse(
  readFileSync(path.join(checkout, "op_plugin/config/op_plugin_functions.yaml"), "utf8"),
  { uniqueKeys: false },
);
const definitions = new Map<string, Definition>();
// An operator's first overload describes it.
for (const { func } of schemas.custom.toReversed()) {
  const operator = operatorOf(func);
  if (!operator) throw new Error(`Cannot read the schema ${func}`);
  definitions.set(operator.name, operator.definition);
}
const records = [...definitions].sort().map(([name, each]) => `"${name}":${JSON.stringify(each)}`);
const source = JSON.stringify({ repository: "https://gitcode.com/Ascend/op-plugin", commit });
writeFileSync(
  path.join(__dirname, "../../data/generated/torch_npu.json"),
  `{\n"format":1,\n"source":${source},\n"definitions":{\n${records.join(",\n")}\n}\n}\n`,
);
