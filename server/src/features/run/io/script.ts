import path from "node:path";
import { quote } from "shlex";
import type { Environment } from "../../../workspace/config/config";
import { isInside, relativePath } from "../../../workspace/files/paths";
import { settableVariables } from "./variables";

/** What the script says about itself, on lines of their own that start with the run's token. */
export type Mark = "no-file" | "no-setup" | "no-python" | "no-temp" | "started" | "exit";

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

/** What the script is to run. Paths are as the environment sees them. */
export interface Job {
  readonly token: string;
  readonly file: string;
  readonly folder: string;
  /** Python's arguments, from the test file on. */
  readonly args: readonly string[];
  /** If set, the reporter's launch.py runs the file in this way. */
  readonly launch: "script" | "pytest" | undefined;
  /** The reporter's files by name, which go into a temporary folder on PYTHONPATH. */
  readonly files: Readonly<Record<string, string>>;
  /** torch_npu's CI gives these tests variables of their own. */
  readonly isDistributed: boolean;
  /** The user's files, for an environment that lacks them. `file` and `folder` then start at their temporary folder. */
  readonly sent?: Readonly<Record<string, Buffer>>;
}

function quotePath(written: string): string {
  return written.startsWith("~/") ? `~/${quote(written.slice(2))}` : quote(written);
}

/** As the format of `printf`, which can say any bytes in ASCII. */
function formatOf(bytes: Buffer): string {
  const octal = (byte: string): string => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return `'${bytes.toString("latin1").replace(/[^ -~]|[%'\\]/g, octal)}'`;
}

const plainOutput = { PYTHONUNBUFFERED: "1", PYTHONIOENCODING: "utf-8", PYTHON_COLORS: "0", PYTHONFAULTHANDLER: "1" };

/** Among a job's files, the text that runs in the test file's place. */
export const substituteName = "substitute";

/** macOS has no /proc, and a small container no ps. A stopped process starts no more children. */
const endTree = `children_of() {
  ps -A -o pid= -o ppid= | while read -r pid parent; do [ "$parent" = "$1" ] && echo "$pid"; done
  for status in $(grep -ls "^PPid:[[:space:]]*$1\\$" /proc/[0-9]*/status); do echo "\${status//[^0-9]/}"; done
}
end_tree() {
  kill -STOP "$1" || return
  for child in $(children_of "$1" | sort -u); do end_tree "$child"; done
  kill -KILL "$1"
}`;

/** As torch_npu's test/run_test.py sets them, but that it counts the cards. */
const distributedVariables = `mkdir -p "$npukit_temp"/distributed/{barrier,test_dir}
  export BACKEND="\${BACKEND:-hccl}" WORLD_SIZE="\${WORLD_SIZE:-2}" INIT_METHOD="\${INIT_METHOD:-env://}"
  export TEMP_DIR="\${TEMP_DIR:-$npukit_temp/distributed}"`;

/**
 * Runs Python on a file for as long as standard input stays open. Neither ssh nor `docker exec` passes a signal on,
 * but both pass on the end of the input, and so does a dropped connection: then the script ends the process tree.
 */
export function scriptFor(environment: Environment, job: Job): string {
  const { python, setup } = environment;
  const { token, args, launch, files, sent } = job;
  const placed = (written: string): string => (sent ? `"$npukit_sent"${quote(written)}` : quotePath(written));
  const [file, folder] = [placed(job.file), placed(job.folder)];
  const env = settableVariables(environment);
  const mark = (name: Mark, value = ""): string => `printf '\\n%s\\n' "${token} ${name} ${value}"`;
  const giveUp = (name: Mark): string => `{ ${mark(name)}; exit 1; }`;
  const variables = Object.entries({ ...plainOutput, ...env }).map(([name, value]) => quote(`${name}=${value}`));
  const temporary = env.TMPDIR ? quotePath(env.TMPDIR) : '"${TMPDIR:-/tmp}"';
  const writes = Object.entries(files).map(([name, text]) => `printf %s ${quote(text)} >"$npukit_temp"/${quote(name)}`);
  const makeTemp = (name: string): string =>
    `$(mktemp -d ${temporary}/${name}-XXXXXXXX || mktemp -d /dev/shm/${name}-XXXXXXXX) || ${giveUp("no-temp")}`;
  const copies = Object.entries(sent ?? {}).map(
    ([name, bytes]) =>
      `mkdir -p ${placed(path.posix.dirname(name))} && printf -- ${formatOf(bytes)} >${placed(name)} || ${giveUp("no-temp")}`,
  );
  const cleanUp = `rm -rf -- "$npukit_temp"${sent ? ' "$npukit_sent"' : ""}`;
  // In braces, bash reads all of it before it runs any, and leaves the rest of the input alone.
  return `{
${endTree}
exec 3<&0 </dev/null 2>/dev/null
npukit_temp=${makeTemp("npukit")}
trap '${cleanUp}' EXIT
${sent ? [`npukit_sent=${makeTemp("npukit-sent")}`, ...copies].join("\n") : ""}
mkdir "$npukit_temp/npukit_reporter" && ${writes.join(" && ")} || ${giveUp("no-temp")}
set -m
(
  exec 3<&- 2>&1
  export ${variables.join(" ")}
  ${setup === undefined ? "" : `[ -f ${quotePath(setup)} ] || ${giveUp("no-setup")}; . ${quotePath(setup)} || exit 1`}
  export PYTHONPATH="$npukit_temp\${PYTHONPATH:+:$PYTHONPATH}"
  ${job.isDistributed ? distributedVariables : ""}
  ${substituteName in files ? "" : `[ -f ${file} ] || ${giveUp("no-file")}`}
  npukit_hash=$({ tr -d '\\r' < ${file} | { sha256sum || shasum -a 256; }; } 2>/dev/null) || true
  cd -- ${folder} || ${giveUp("no-file")}
  printf %s "$PWD"/${quote(args[0] ?? "")} >"$npukit_temp/file"
  [ -x "$(command -v -- ${quotePath(python)})" ] || ${giveUp("no-python")}
  ${mark("started", "$npukit_hash")}
  exec ${quotePath(python)} ${launch ? `"$npukit_temp/launch.py" ${launch} ` : ""}${args.map(quote).join(" ")}
) &
job=$!
{ cat <&3; end_tree "$job"; kill -KILL -- "-$job"; } >/dev/null &
watcher=$!
set +m
wait "$job"
code=$?
kill -KILL -- "-$job" "-$watcher"
${cleanUp}
${mark("exit", "$code")}
exit 0
}
`;
}
