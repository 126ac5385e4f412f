import { randomUUID } from "node:crypto";
import { type Localized, say } from "../../../text/localized";
import { readSource } from "../../../workspace/files/read";
import { pythonSource } from "../../../workspace/python";
import { mishapOf } from "../../run/io/mishaps";
import { runScript } from "../../run/io/process";
import type { NamedEnvironment } from "../../run/io/run";
import { type Job, launcherOf, scriptFor, substituteName } from "../../run/io/script";
import { hostWarnings } from "../../run/observation";
import type { Check } from "../checkup";

/** Importing torch_npu on a cold host is slow. */
const secondsToAnswer = 120;

/** What python/check_environment.py prints. */
interface Answer {
  readonly torch?: string;
  readonly torchNpu?: string;
  readonly device?: string;
  /** The step that raised, and what. */
  readonly error?: { readonly step: "torch" | "torch_npu" | "device"; readonly message: string };
}

/** Starts the environment's Python as a run would, and asks it for the NPU. */
export async function environmentCheck(environment: NamedEnvironment, cancel?: AbortSignal): Promise<Check> {
  const title = say(`Environment ${environment.name}`, `运行环境 ${environment.name}`);
  const limited = (detail: Localized): Check => ({ id: "environment", title, state: "limited", detail });
  const job: Job = {
    token: randomUUID(),
    file: "/",
    folder: "/",
    args: ["-c", readSource(pythonSource("check_environment.py")).text],
    launch: undefined,
    // With this one, no test file is looked for.
    files: { [substituteName]: "" },
    isDistributed: false,
  };
  const deadline = AbortSignal.timeout(secondsToAnswer * 1000);
  let output = "";
  const end = await runScript(launcherOf(environment), scriptFor(environment, job), {
    token: job.token,
    signal: AbortSignal.any(cancel ? [cancel, deadline] : [deadline]),
    onOutput(text: string): void {
      output += text;
    },
    onEvent: (): void => undefined,
  });
  if (deadline.aborted) {
    return limited(say(`It did not answer in ${secondsToAnswer} seconds.`, `${secondsToAnswer} 秒内没有响应。`));
  }
  const mishap = mishapOf(end, environment, "/", output)?.detail;
  if (mishap) return limited(mishap);
  const line = /^npukit-environment (\{.*\})\r?$/m.exec(output)?.[1];
  if (line === undefined) {
    const said = output.trim().split("\n").at(-1);
    return limited(say(`Its Python ended with no answer: ${said}`, `其 Python 未给出结果就退出了：${said}`));
  }
  const { error, ...host }: Answer = JSON.parse(line);
  if (error) return limited(cureFor(error));
  const [mismatch] = hostWarnings(host, environment.release);
  if (mismatch) return limited(mismatch);
  const found = `${host.device}, PyTorch ${host.torch}, torch_npu ${host.torchNpu}`;
  return { id: "environment", title, state: "ok", detail: say(found, found) };
}

function cureFor({ step, message }: NonNullable<Answer["error"]>): Localized {
  if (step === "device") {
    return say(
      `It sees no NPU${message && ` (${message})`}. Run npu-smi info there. A container must be given the devices.`,
      `未发现 NPU${message && `（${message}）`}。请在该环境中运行 npu-smi info。容器需要挂载 NPU 设备。`,
    );
  }
  return /^No module named '(torch|torch_npu)'/.test(message)
    ? say(
        `${step} is not installed there. Install it, or correct the environment's \`python\`.`,
        `其中未安装 ${step}。请安装它，或修正该环境的 \`python\`。`,
      )
    : say(
        `${step} cannot be imported (${message}). If CANN is not loaded, set the environment's \`setup\` to its set_env.sh.`,
        `无法导入 ${step}（${message}）。如果 CANN 未加载，请把该环境的 \`setup\` 设为其 set_env.sh。`,
      );
}
