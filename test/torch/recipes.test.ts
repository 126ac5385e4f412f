import path from "node:path";
import { expect, test } from "vitest";
import { shippedRecordings } from "../../server/src/features/api/io/tables";
import { Folder } from "../support/cli";
import { runOnStandin } from "../support/standin";

test("each test, instance and value of a recipe works for some API", async () => {
  const names = Object.keys(shippedRecordings().apis).filter((name) => name.startsWith("torch."));
  const folder = new Folder({ "names.json": JSON.stringify(names) });
  const run = await runOnStandin(path.join(import.meta.dirname, "run_recipes.py"), [folder.path("names.json")]);
  expect(run.exitCode, run.stderr.slice(-2000)).toBe(0);
  expect(JSON.parse(run.stdout)).toEqual([]);
}, 600_000);
