import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { rules, selectors } from "../server/src/rules/registry";

// Writes the rules' names into the settings of package.json, so that the editor completes and checks them.

const file = path.resolve(__dirname, "../package.json");
const manifest = JSON.parse(readFileSync(file, "utf8"));
const settings = manifest.contributes.configuration.properties;
for (const key of ["select", "extendSelect", "ignore"]) settings[`npukit.${key}`].items.enum = selectors;
settings["npukit.severity"].propertyNames = { enum: rules.map(({ name }) => name) };
writeFileSync(file, `${JSON.stringify(manifest, undefined, 2)}\n`);
