import { z } from "zod";
import { rules, selectors } from "../../rules/registry";

const text = z.string().min(1);
const ruleNames = z.array(z.enum(selectors));
const severities = z.partialRecord(
  z.enum(rules.map((rule) => rule.name)),
  z.enum(["error", "warning", "info", "hint"]),
);
const globs = z.array(text);

export const environmentSchema = z
  .strictObject({
    python: text.describe("The interpreter. The default is `python`."),
    setup: text.describe("A shell script to source first, such as CANN's set_env.sh."),
    docker: text.describe("The running container to execute in."),
    ssh: text.describe("The host to connect to."),
    "ssh-options": z.array(z.string()).describe("More arguments for ssh."),
    env: z.record(z.string(), z.string()).describe("Environment variables to set."),
    paths: z.record(z.string(), text).describe("Local folders, and where the host or the container sees each."),
    release: text.describe("The torch_npu release that is installed there."),
    runner: z.enum(["script", "pytest"]).describe("`pytest` runs each file with pytest, and not as a script."),
    timeout: z.number().positive().describe("Seconds after which a run is ended."),
  })
  .partial();

/** npukit.toml, `[tool.npukit]` and, with its keys in camelCase, the editor's `npukit` section. */
export const configSchema = z
  .strictObject({
    enable: z.boolean().describe("Whether files are checked at all."),
    select: ruleNames.describe("The rules and groups to run, in place of the default rules."),
    "extend-select": ruleNames.describe("Rules and groups to run as well."),
    ignore: ruleNames.describe("Rules and groups not to run."),
    severity: severities.describe("A severity for each rule."),
    include: globs.describe("The Python files to check, in place of the usual test files."),
    exclude: globs.describe("Files and folders not to check."),
    transfer: z.enum(["auto", "on"]).describe("`on` if TORCH_TRANSFER_TO_NPU=1 is set outside the test files."),
    adaptors: z.array(text).describe("Installed modules that import transfer_to_npu, besides the known ones."),
    backends: z
      .enum(["auto", "npu", "several"])
      .describe("`several` if tests that skip without CUDA are meant for CUDA; `npu` if they are faults."),
    release: text.describe("The torch_npu release whose support table applies, such as `2.7.1`."),
    hardware: text.describe("The hardware whose support table applies, such as `A2`."),
    checkout: text.describe("The path of a torch_npu checkout."),
    upstream: text.describe("The path of a PyTorch checkout, which patches are applied to."),
    python: text.describe("A Python with PyTorch, for dry runs and for questions about APIs."),
    "license-header": z.string().describe("The text at the top of a new test file."),
    environments: z.record(z.string(), environmentSchema).describe("The places where tests run, by name."),
  })
  .partial();
