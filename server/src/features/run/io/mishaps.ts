import { type Localized, say } from "../../../text/localized";
import type { Environment } from "../../../workspace/config/config";
import type { Judgement } from "../verdict";
import type { ScriptEnd } from "./process";
import { launcherOf, pathIn } from "./script";

/** What kept Python from starting, or us from hearing its end. Undefined if it ran to its exit. */
export function mishapOf(
  end: ScriptEnd,
  environment: Environment,
  file: string,
  output: string,
): Judgement | undefined {
  if (!end.marks.has("started")) return { verdict: "unavailable", detail: obstacle(end, environment, file, output) };
  if (end.marks.has("exit")) return undefined;
  const place = environment.ssh ?? environment.docker;
  if (place === undefined)
    return { verdict: "crashed", detail: say("the shell was ended from outside", "shell 被外部终止") };
  const detail = say(`the connection to ${place} was lost during the run`, `运行期间与 ${place} 的连接中断`);
  return { verdict: "disconnected", detail: withCause(detail, end.complaint) };
}

function obstacle(
  { marks, error, complaint }: ScriptEnd,
  environment: Environment,
  file: string,
  output: string,
): Localized {
  const { python, setup, ssh, docker } = environment;
  const [launcher] = launcherOf(environment);
  if (error?.code === "ENOENT") return say(`${launcher} is not installed here`, `本机没有安装 ${launcher}`);
  if (error) return withCause(say(`${launcher} did not start`, `${launcher} 未能启动`), error.message);
  if (marks.has("no-python")) return say(`the interpreter ${python} was not found`, `找不到解释器 ${python}`);
  if (marks.has("no-setup")) return say(`the setup script ${setup} was not found`, `找不到初始化脚本 ${setup}`);
  if (marks.has("no-temp")) {
    return say(
      "no temporary folder can be written; set TMPDIR in `env`",
      "无法写入临时文件夹；请在 `env` 中设置 TMPDIR",
    );
  }
  if (marks.has("no-file")) {
    const there = pathIn(environment, file);
    return say(
      `${there} is not there; copy the file, or correct \`paths\``,
      `该环境中没有 ${there}；请复制文件，或修正 \`paths\``,
    );
  }
  if (marks.has("exit"))
    return withCause(say(`the setup script ${setup} failed`, `初始化脚本 ${setup} 执行失败`), output);
  const place = [ssh, docker].filter((name) => name !== undefined).join(" / ") || launcher;
  // docker reports some failures on standard output.
  return withCause(say(`cannot reach ${place}`, `无法连接 ${place}`), complaint || output);
}

function withCause(what: Localized, said: string): Localized {
  const line = said.trim().split(/\r?\n/).at(-1);
  return line ? say(`${what.en}: ${line}`, `${what.zh}：${line}`) : what;
}
