import { readFileSync } from "node:fs";
import path from "node:path";
import { globbySync } from "globby";
import { hardwareOfDevice, releaseLine } from "../../../facts/support";
import type { Config } from "../../../workspace/config/config";
import { orNothing } from "../../../workspace/files/tree";
import type { Api, Catalog } from "../../api/catalog";
import { evidenceFor } from "../../pr/io/evidence";
import { brokeDown, resultsFor, resultsOf } from "../../pr/standing";
import { findTests } from "../../usage/io/find-tests";

/** An API passed on some hardware, under a release line of PyTorch. */
export interface Proof {
  readonly release: string;
  readonly hardware: string;
}

const bytesAt = orNothing((file: string) => readFileSync(file));

function filesWithLogs(root: string): string[] {
  const folders = globbySync("**/*.py", { cwd: path.join(root, ".npukit/logs"), onlyDirectories: true });
  return folders.map((name) => path.join(root, name));
}

/**
 * What the kept logs of the checkout and of PyTorch's show, for the files as they are now. A test must assert the API's
 * result, and use the NPU unless the API has no tensor. One test of it that fails there undoes the others.
 */
export async function proofsOf(catalog: Catalog, api: Api, root: string, config: Config): Promise<Proof[]> {
  const bytesOf = (name: string): Buffer | undefined => bytesAt(path.join(root, name));
  const scope = { root, config, changed: [], bytesOf };
  const seen: (Proof & { readonly failed: boolean })[] = [];
  for (const file of [root, config.upstream ?? []].flat().flatMap(filesWithLogs)) {
    const bytes = bytesAt(file);
    if (!bytes) continue;
    const uses = (await findTests(catalog, api, file)).hits.filter(({ use }) => use === "direct");
    for (const { runs } of await evidenceFor({ file, bytes, contents: bytesAt }, scope)) {
      const last = runs.at(-1);
      const release = releaseLine(last?.release ?? "");
      const hardware = runs.map(({ host }) => hardwareOfDevice(host?.device ?? "")).findLast(Boolean);
      if (!last || brokeDown(last) || !release || !hardware) continue;
      const results = resultsOf(runs.filter((run) => !brokeDown(run)));
      for (const { test = "", device, asserted, mayRaise } of uses) {
        for (const { status, touchedNpu } of resultsFor(results, test)) {
          const failed = status !== "passed" && status !== "skipped";
          const isOnNpu = device === "none" || (touchedNpu && (device === "npu" || device === "unknown"));
          if (failed || (status === "passed" && asserted && !mayRaise && isOnNpu))
            seen.push({ release, hardware, failed });
        }
      }
    }
  }
  return seen.filter(
    ({ release, hardware }) =>
      !seen.some((each) => each.failed && each.release === release && each.hardware === hardware),
  );
}
