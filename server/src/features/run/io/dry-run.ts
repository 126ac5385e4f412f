import { existsSync } from "node:fs";
import path from "node:path";
import { isAscend950 } from "../../../facts/releases";
import { hardwareName } from "../../../facts/support";
import { say, UserError } from "../../../text/localized";
import type { Config } from "../../../workspace/config/config";
import {
  type BuildOptions,
  buildStandin,
  choosePython,
  obstacleOfHost,
  type PythonChoice,
  type TorchPython,
} from "../../../workspace/python";
import { cancelled } from "../verdict";
import { blankReport, type NamedEnvironment, type RunOptions, type RunReport, runTests } from "./run";
import { ancestorWith, checkoutAround } from "./subject";

export interface DryRunOptions extends RunOptions, PythonChoice, BuildOptions {}

/** The checkout that transfer_to_npu and torch_npu.testing are loaded from: the file's own, else the setting's. */
export function standinCheckout(file: string, { checkout }: Pick<Config, "checkout">): string | undefined {
  const hasSource = (root: string | undefined): boolean =>
    root !== undefined && ["testing", "contrib"].some((each) => existsSync(path.join(root, "torch_npu", each)));
  return [checkoutAround(path.resolve(file)), checkout].find(hasSource);
}

/** The checkout that operators' schemas and shapes come from: the file's own, else torch_npu's submodule. */
function opPluginFor(file: string, checkout: string | undefined): string | undefined {
  const schemas = "op_plugin/config/op_plugin_functions.yaml";
  const submodule = checkout && path.join(checkout, "third_party/op-plugin");
  return (
    ancestorWith(file, schemas) ?? (submodule && existsSync(path.join(submodule, schemas)) ? submodule : undefined)
  );
}

/** Runs that start side by side wait for one build. */
const builds = new Map<string, Promise<void>>();

function buildOnce(python: TorchPython, options: BuildOptions): Promise<void> {
  const { program } = python;
  const build = builds.get(program) ?? buildStandin(python, options).finally(() => builds.delete(program));
  builds.set(program, build);
  return build;
}

/**
 * Runs a file on the stand-in, on this machine, and keeps no log. It executes the user's code, so the workspace must be
 * trusted, and the parser must be loaded. A missing piece gives the verdict `unavailable`, with the way to install it.
 */
export async function dryRun(file: string, config: Config, options: DryRunOptions = {}): Promise<RunReport> {
  const checkout = standinCheckout(file, config);
  const env = {
    NPUKIT_CHECKOUT: checkout ?? "",
    NPUKIT_OP_PLUGIN: opPluginFor(path.resolve(file), checkout) ?? "",
    NPUKIT_HARDWARE: isAscend950(config.hardware) ? "950" : hardwareName(config.hardware ?? "A2"),
    // As on an NPU host: `import torch` loads the backend, and there is no GPU for a forgotten `.cuda()` to work on.
    TORCH_DEVICE_BACKEND_AUTOLOAD: "1",
    CUDA_VISIBLE_DEVICES: "",
  };
  const place = { name: "dry-run", dryRun: true, sshOptions: [], env, paths: {} };
  let environment: NamedEnvironment;
  try {
    if (obstacleOfHost) throw new UserError(obstacleOfHost);
    const python = await choosePython(config, options);
    await buildOnce(python, options);
    environment = { ...place, python: python.program, release: python.torch };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const judgement = options.signal?.aborted ? cancelled : { verdict: "unavailable" as const, detail: error.text };
    return { ...blankReport(place), ...judgement };
  }

  const report = await runTests(file, environment, options);
  if (checkout !== undefined) return report;
  const borrowed = /\btorch_npu\.(testing|contrib\.transfer_to_npu)\b/;
  const atImport = report.results.length === 0 ? borrowed.exec(report.detail.en)?.[0] : undefined;
  const module =
    atImport ?? report.results.flatMap(({ notModelled = [] }) => notModelled).find((each) => borrowed.test(each));
  if (module === undefined) return report;
  const lacking = config.checkout
    ? say(`${config.checkout} does not have it`, `${config.checkout} 中没有它`)
    : say("this file is in none", "此文件不在其中");
  const detail = say(
    `${module} comes from a torch_npu checkout, and ${lacking.en}. Name one with the \`checkout\` setting.`,
    `${module} 需从 torch_npu 源码目录加载，而${lacking.zh}。请用 \`checkout\` 设置指定该目录。`,
  );
  return atImport
    ? { ...report, verdict: "unavailable", detail }
    : { ...report, warnings: [...report.warnings, detail] };
}
