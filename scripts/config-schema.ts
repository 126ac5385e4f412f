import { writeFileSync } from "node:fs";
import path from "node:path";
import { z } from "zod";
import { configSchema } from "../server/src/workspace/config/schema";

const schema = { title: "npukit.toml", ...z.toJSONSchema(configSchema, { target: "draft-7" }) };

writeFileSync(
  process.argv[2] ?? path.resolve(__dirname, "../docs/generated/npukit.schema.json"),
  `${JSON.stringify(schema, undefined, 2)}\n`,
);
