import path from "node:path";
import { quote } from "shlex";
import type { Environment } from "../../../workspace/config/config";
import { isInside, relativePath } from "../../../workspace/files/paths";
import { settableVariables } from "./variables";

/** What the script says about itself, on lines of their own that start with the run's token. */
export type Mark = "no-file" | "no-setup" | "no-python" | "started" | "exit";

/** Where the host or the container sees a local file. The deepest mapped folder wins. */
export function pathIn({ paths, ssh, docker }: Environment, file: string): string {
  const [mapping] = Object.entries(ssh === undefined && docker === undefined ? {} : paths)
    .filter(([local]) => isInside(local, file))
    .sort(([a], [b]) => b.length - a.length);
  return mapping ? path.posix.join(mapping[1], relativePath(mapping[0], file)) : file.replaceAll(path.sep, "/");
}

/** The program that starts bash in the environment. The script goes to its standard input, past no other shell. */
export function launcherOf({ ssh, sshOptions, docker }: Environment): [string, ...string[]] {
  const shell: [string, ...string[]] = ["bash", "-s"];
  const inner: [string, ...string[]] = docker === undefined ? shell : ["docker", "exec", "-i", "--", docker, ...shell];
  if (ssh === undefined) return inner;
  // ssh takes the first value of an option, so the user's come first. Nobody could answer a prompt.
  const options = ["BatchMode=yes", "ConnectTimeout=20", "ServerAliveInterval=15"].flatMap((each) => ["-o", each]);
  return ["ssh", ...sshOptions, ...options, "-T", "--", ssh, inner.map(quote).join(" ")];
}

/** The arguments after the interpreter, as in torch_npu's CI. */
export function pythonArguments(file: string, patterns: readonly string[]): string[] {
  const name = path.basename(file);
  // Joined to its flag, a pattern cannot be taken for another option.
  const selection = patterns.flatMap((pattern) => (pattern.startsWith("-") ? [`-k${pattern}`] : ["-k", pattern]));
  return [name.startsWith("-") ? `./${name}` : name, "-v", ...selection];
}

function quotePath(written: string): string {
  return written.startsWith("~/") ? `~/${quote(written.slice(2))}` : quote(written);
}

const plainOutput = { PYTHONUNBUFFERED: "1", PYTHONIOENCODING: "utf-8", PYTHON_COLORS: "0", PYTHONFAULTHANDLER: "1" };

/**
 * Runs Python on a file for as long as standard input stays open. Neither ssh nor `docker exec` passes a signal on,
 * but both pass on the end of the input, and so does a dropped connection: then the script ends the process tree.
 */
export function scriptFor(environment: Environment, file: string, args: readonly string[], token: string): string {
  const { python, setup } = environment;
  const env = settableVariables(environment);
  const there = pathIn(environment, file);
  const mark = (name: Mark, value = ""): string => `printf '\\n%s\\n' "${token} ${name} ${value}"`;
  const giveUp = (name: Mark): string => `{ ${mark(name)}; exit 1; }`;
  const variables = Object.entries({ ...plainOutput, ...env }).map(([name, value]) => quote(`${name}=${value}`));
  // In braces, bash reads all of it before it runs any, and leaves the rest of the input alone.
  return `{
end_tree() {
  kill -STOP "$1"
  for status in $(grep -ls "^PPid:[[:space:]]*$1\\$" /proc/[0-9]*/status); do end_tree "\${status//[^0-9]/}"; done
  kill -KILL "$1"
}
exec 3<&0 </dev/null 2>/dev/null
set -m
(
  exec 3<&- 2>&1
  export ${variables.join(" ")}
  ${setup === undefined ? "" : `[ -f ${quotePath(setup)} ] || ${giveUp("no-setup")}; . ${quotePath(setup)} || exit 1`}
  [ -f ${quotePath(there)} ] || ${giveUp("no-file")}
  cd -- ${quotePath(path.posix.dirname(there))} || ${giveUp("no-file")}
  [ -x "$(command -v -- ${quotePath(python)})" ] || ${giveUp("no-python")}
  ${mark("started", `$(tr -d '\\r' < ${quote(`./${path.posix.basename(there)}`)} | { sha256sum || shasum -a 256; } 2>/dev/null)`)}
  exec ${quotePath(python)} ${args.map(quote).join(" ")}
) &
job=$!
{ cat <&3; end_tree "$job"; kill -KILL -- "-$job"; } >/dev/null &
watcher=$!
set +m
wait "$job"
code=$?
kill -KILL -- "-$job" "-$watcher"
${mark("exit", "$code")}
exit 0
}
`;
}
