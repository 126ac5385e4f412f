import { advice } from "../../../text/advice";
import { type Localized, say, sentences, UserError } from "../../../text/localized";
import type { Config } from "../../../workspace/config/config";
import { hasNpuHere } from "../../../workspace/npu";
import { buildStandin, findPython, usablePython } from "../../../workspace/python";
import type { InquiryOptions } from "../../api/io/inquiry";
import { environmentsOf } from "../../run/io/run";
import type { Check } from "../checkup";
import { checkoutCheck, upstreamCheck } from "./checkouts";
import { environmentCheck } from "./environments";
import { listPythons } from "./pythons";

/** Looks at all that npukit needs. It starts the Python and each environment, so the workspace must be trusted. */
export async function examine(folder: string, config: Config, options: InquiryOptions): Promise<Check[]> {
  const hasHost = Object.keys(config.environments).length > 0 || hasNpuHere();
  const python = options.python ?? config.python ?? options.editorPython;
  const environments = hasHost ? environmentsOf({ ...config, python }) : [];
  const [own, ...others] = await Promise.all([
    dryRunChecks(config, options),
    ...environments.map((each) => environmentCheck(each, options.signal)),
  ]);
  return [...own, checkoutCheck(folder, config), upstreamCheck(config), ...(hasHost ? others : [noEnvironment()])];
}

/** Each needs the one before it, so the list ends at the first that is missing. */
async function dryRunChecks(config: Config, options: InquiryOptions): Promise<Check[]> {
  const due = [
    { id: "python", title: say("Python", "Python") },
    { id: "pytorch", title: say("PyTorch", "PyTorch") },
    { id: "compiler", title: say("Compiler", "编译器") },
  ];
  const details: Localized[] = [];
  let lack: Localized | undefined;
  try {
    const found = await findPython(config, options);
    details.push(say(`${found.version}, ${found.executable}`, `${found.version}，${found.executable}`));
    const python = usablePython(found);
    details.push(say(python.torch, python.torch));
    // A compiler that is there may still be too old.
    await buildStandin(python, options);
    details.push(say("The stand-in NPU is built.", "替身 NPU 已编译。"));
  } catch (error) {
    if (!(error instanceof UserError) || options.signal?.aborted) throw error;
    // The editor has Choose Python for this.
    const others = details.length < 2 && !options.editorFolders ? await listPythons([], []) : [];
    const usable = others.find(({ isUsable }) => isUsable)?.executable;
    const { en, zh } = error.text;
    lack = usable ? say(`${en} (or use --python ${usable})`, `${zh}（也可以使用 --python ${usable}）`) : error.text;
  }
  return due.flatMap((each, index): Check[] => {
    const detail = details[index];
    if (detail) return [{ ...each, state: "ok", detail }];
    return lack && index === details.length ? [{ ...each, state: "missing", detail: lack }] : [];
  });
}

function noEnvironment(): Check {
  const detail = sentences(
    say(
      "This machine has no NPU, and no environment is set. A pull request needs a run on an NPU.",
      "本机没有 NPU，也没有配置运行环境。提交 PR 需要在 NPU 上运行。",
    ),
    advice(
      say("Name a host under [environments] in npukit.toml.", "请在 npukit.toml 的 [environments] 下指定主机。"),
      say("Use Add an Environment to name a host.", "请用“添加运行环境”指定主机。"),
    ),
  );
  return { id: "environment", title: say("NPU", "NPU"), state: "limited", detail };
}
