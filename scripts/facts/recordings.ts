import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Command } from "commander";
import type { Catalog } from "../../server/src/features/api/catalog";
import { type ProbeAnswer, probe } from "../../server/src/features/api/io/probe";
import { shippedCatalog, shippedRecordings } from "../../server/src/features/api/io/tables";
import { parentOf } from "../../server/src/features/api/names";
import { gapsOf } from "../../server/src/features/scaffold/gaps";
import { agreedBy } from "../../server/src/features/scaffold/io/agreement";
import { subjectsOf } from "../../server/src/features/scaffold/subject";
import { UserError } from "../../server/src/text/localized";
import { packageRoot } from "../../server/src/workspace/files/paths";

type Result = Pick<ProbeAnswer, "name" | "torch" | "recording"> & { readonly agreed: readonly string[] };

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

interface Options {
  readonly again?: string;
  readonly opPlugin: string;
  readonly jobs: string;
}

/** Each batch has a process of its own, which gets slower to fork as it imports more of PyTorch. */
const batchSize = 300;

async function recordBatch(pythons: readonly string[], names: readonly string[], opPlugin: string): Promise<Result[]> {
  const request = { names, record: names, seconds: 90, effort: 1, testFiles: [], opPlugin };
  const first: ProbeAnswer[] = [];
  for await (const answer of probe(pythons[0] ?? "", request)) {
    if (answer.fault) throw new Error(answer.fault);
    first.push(answer);
  }
  const given = Object.fromEntries(first.flatMap(({ name, recording }) => (recording ? [[name, recording]] : [])));
  const { recordings, answers } = await agreedBy(pythons, given);
  const agreed = [...new Set(answers.map(({ torch }) => torch))];
  return first.map(({ name, torch }) => ({ name, torch, agreed, recording: recordings[name] }));
}

async function sweep(pythons: readonly string[], { again, opPlugin, jobs }: Options): Promise<void> {
  const catalog = shippedCatalog();
  const listed = testedNames(catalog, Object.keys(catalog.tables.apis));
  const operators = catalog.publicNames().filter((name) => /^torch_npu\.\w+$/.test(name));
  const all = [...new Set([...listed, ...testedNames(catalog, unlistedNames(catalog)), ...operators])];
  // `npm ci` deletes the journal, and the names that are not recorded again must keep their tests.
  const { apis, ...versions } = shippedRecordings();
  const shipped = Object.entries(again === undefined ? {} : apis);
  const results = new Map<string, Result>([
    ...shipped.map(([name, recording]): [string, Result] => [name, { ...versions, name, recording }]),
    ...readJournal(),
  ]);
  const names = all.filter((name) => (again === undefined ? !results.has(name) : new RegExp(again).test(name)));
  mkdirSync(path.dirname(journal), { recursive: true });
  async function work(): Promise<void> {
    while (names.length > 0) {
      const batch = await recordBatch(pythons, names.splice(0, batchSize), path.resolve(opPlugin));
      for (const result of batch) results.set(result.name, result);
      appendFileSync(journal, batch.map((result) => `${JSON.stringify(result)}\n`).join(""));
      console.error(`Recorded up to ${batch.at(-1)?.name}; ${names.length} names wait.`);
    }
  }
  await Promise.all(Array.from({ length: Number(jobs) }, work));

  const kept = all.sort().flatMap((name) => results.get(name) ?? []);
  const torch = [...new Set(kept.map((each) => each.torch))];
  if (torch.length !== 1) throw new Error(`${journal} mixes PyTorch ${torch.join(" and ")}; delete it`);
  const agreed = JSON.stringify([...new Set(kept.flatMap((each) => each.agreed))]);
  const records = kept.flatMap(({ name, recording }) => (recording ? [`"${name}":${JSON.stringify(recording)}`] : []));
  const json = `{\n"format":2,\n"torch":"${torch[0]}",\n"agreed":${agreed},\n"apis":{\n${records.join(",\n")}\n}\n}\n`;
  writeFileSync(path.join(root, "data/generated/recordings.json"), json);
  for (const [title, group] of Object.entries({ listed, all })) {
    const audited = group.flatMap((name) => results.get(name)?.recording ?? []).filter(({ killed }) => killed);
    const whole = audited.filter((each) => !gapsOf("", each).some(({ isBlank }) => isBlank));
    const strong = audited.filter(({ survivors }) => !survivors);
    const counts = `${audited.length} have tests, ${whole.length} no blank, and ${strong.length} no survivor`;
    console.log(`Of ${title} ${group.length} names, ${counts}.`);
  }
}

new Command("npm run facts:recordings --")
  .description("Record the tests that ship, going on from where the last run stopped.")
  .argument("<pythons...>", "the Python to record from, and then those whose PyTorch must agree")
  .requiredOption("--op-plugin <checkout>", "for the meta functions of torch_npu's own operators")
  .option("--again <pattern>", "record the names that match once more, and no others")
  .option("--jobs <count>", "how many processes record at once", "1")
  .action(sweep)
  .parseAsync()
  .catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
