import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Command } from "commander";
import type { Catalog } from "../../server/src/features/api/catalog";
import { type ProbeAnswer, probe } from "../../server/src/features/api/io/probe";
import { shippedCatalog, shippedRecordings } from "../../server/src/features/api/io/tables";
import { parentOf } from "../../server/src/features/api/names";
import { subjectsOf } from "../../server/src/features/scaffold/subject";
import { UserError } from "../../server/src/text/localized";
import { packageRoot } from "../../server/src/workspace/files/paths";

type Result = Pick<ProbeAnswer, "name" | "torch" | "recording">;

const root = packageRoot();
const journal = path.join(root, "node_modules/.cache/recordings.jsonl");
const storageMembers = "device size element_size nbytes tolist fill_ resize_ cpu clone copy_".split(" ");

/** The names under which some APIs are tested, less those that `new` refuses. */
function testedNames(catalog: Catalog, names: readonly string[]): string[] {
  return names.flatMap((name) => {
    try {
      return subjectsOf(catalog, [name]).map(({ tested }) => tested.name);
    } catch (error) {
      if (error instanceof UserError) return [];
      throw error;
    }
  });
}

/** What no table lists, and is of a kind that is nearly always recorded: operators, layers, namedtuples, storages. */
function unlistedNames(catalog: Catalog): string[] {
  return Object.entries(catalog.introspection.definitions).flatMap(([name, { opInfo, fields, dtype, bases }]) => {
    const members = (leaves: readonly string[]): string[] => [name, ...leaves.map((leaf) => `${name}.${leaf}`)];
    if (opInfo) return [name.replace("._C.TensorBase.", ".Tensor.")];
    if (name.includes("._") || name.endsWith("_") || name.includes(".cuda.")) return [];
    if (fields) return members(catalog.membersOf(catalog.resolve(name)));
    if (dtype) return members(storageMembers);
    return parentOf(name) === "torch.nn" && bases?.includes("torch.nn.Module") ? [name] : [];
  });
}

function readJournal(): Map<string, Result> {
  const lines = existsSync(journal) ? readFileSync(journal, "utf8").split("\n").filter(Boolean) : [];
  return new Map(lines.map((line): Result => JSON.parse(line)).map((result) => [result.name, result]));
}

function shippedResults(): [string, Result][] {
  const { apis, torch } = shippedRecordings();
  return Object.entries(apis).map(([name, recording]) => [name, { name, torch, recording }]);
}

async function sweep({ again, failed }: { again?: string; failed?: boolean }): Promise<void> {
  const catalog = shippedCatalog();
  const listed = testedNames(catalog, Object.keys(catalog.tables.apis));
  const all = [...new Set([...listed, ...testedNames(catalog, unlistedNames(catalog))])];
  // `npm ci` deletes the journal, and the names that are not recorded again must keep their tests.
  const results = new Map([...(again === undefined ? [] : shippedResults()), ...readJournal()]);
  const isReal = (name: string): boolean => results.get(name)?.recording?.verdict === "real";
  const names = all.filter((name) =>
    again === undefined ? !results.has(name) : new RegExp(again).test(name) && !(failed && isReal(name)),
  );
  mkdirSync(path.dirname(journal), { recursive: true });
  const request = { names, record: names, seconds: 15, testFiles: [] };
  for await (const { name, torch, recording, fault } of probe(process.env.NPUKIT_PYTHON ?? "python3", request)) {
    if (fault) throw new Error(fault);
    results.set(name, { name, torch, recording });
    appendFileSync(journal, `${JSON.stringify(results.get(name))}\n`);
    console.error(`${name}: ${recording?.verdict ?? "none"}`);
  }
  const kept = all.sort().flatMap((name) => results.get(name) ?? []);
  const versions = [...new Set(kept.map(({ torch }) => torch))];
  if (versions.length !== 1) throw new Error(`${journal} mixes PyTorch ${versions.join(" and ")}; delete it`);
  const records = kept.flatMap(({ name, recording }) => (recording ? [`"${name}":${JSON.stringify(recording)}`] : []));
  const json = `{\n"format":1,\n"torch":"${versions[0]}",\n"apis":{\n${records.join(",\n")}\n}\n}\n`;
  writeFileSync(path.join(root, "data/generated/recordings.json"), json);
  const count = (verdict: string): string =>
    `${listed.filter((name) => results.get(name)?.recording?.verdict === verdict).length} ${verdict}`;
  console.log(`Of ${listed.length} listed names: ${["real", "constant", "one answer"].map(count).join(", ")}.`);
}

new Command("npm run facts:recordings --")
  .description("Record the tests that ship, going on from where the last run stopped. NPUKIT_PYTHON has PyTorch.")
  .option("--again <pattern>", "record the names that match once more, and no others")
  .option("--failed", "with --again, only those that are not real yet")
  .action(sweep)
  .parseAsync()
  .catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
