import path from "node:path";
import { execa } from "execa";
import { join } from "shlex";
import { advice, nameAPython } from "../text/advice";
import { type Localized, say, sentences, UserError } from "../text/localized";
import type { Config } from "./config/config";
import { packageRoot } from "./files/paths";

/** Where a Python may be named besides the configuration. */
export interface PythonChoice {
  /** `--python`. */
  readonly python?: string;
  /** The Python extension's interpreter. */
  readonly editorPython?: string;
}

/** A Python that has a PyTorch which the stand-in supports. */
export interface TorchPython {
  /** As it was named: an absolute path, or a name on PATH. */
  readonly program: string;
  /** PyTorch's version, such as `2.7.1`. */
  readonly torch: string;
  readonly isBuilt: boolean;
  readonly hasCompiler: boolean;
  /** The path of debugpy's `__init__.py`, if it is installed. */
  readonly debugpy: string | null;
}

export interface BuildOptions {
  readonly signal?: AbortSignal;
  /** Called before the compiler starts, if it has to. */
  onProgress?(message: Localized): void;
}

/** What python/check_python.py prints. */
export interface FoundPython extends Omit<TorchPython, "torch"> {
  readonly executable: string;
  readonly version: string;
  readonly torch: string | null;
  readonly isConda: boolean;
  readonly prefix: string;
  readonly missing: readonly string[];
}

/** The extension sets it in its terminals, so that a command there uses the Python that was chosen in the editor. */
const editorPythonVariable = "NPUKIT_EDITOR_PYTHON";

/** A path in the package's python/ folder. */
export function pythonSource(...parts: string[]): string {
  return path.join(packageRoot(), "python", ...parts);
}

/**
 * The Python of `--python`, else of the `python` setting, else of the Python extension, else on PATH. It runs that
 * program, so the workspace must be trusted. Throws a UserError with the command that installs what is missing.
 */
export async function choosePython(config: Pick<Config, "python">, choice: PythonChoice = {}): Promise<TorchPython> {
  return usablePython(await findPython(config, choice));
}

/** The one that `choosePython` judges, whatever it lacks. */
export async function findPython(config: Pick<Config, "python">, choice: PythonChoice): Promise<FoundPython> {
  const flag = choice.python && /[\\/]/.test(choice.python) ? path.resolve(choice.python) : choice.python;
  const named = flag || config.python || choice.editorPython || process.env[editorPythonVariable];
  let first: FoundPython | undefined;
  for (const program of named ? [named] : ["python3", "python"]) {
    const found = await inspectPython(program);
    first ??= found;
    if (found?.torch) return found;
  }
  if (first) return first;
  throw new UserError(
    say(
      `${named ? `The Python ${named} was not found` : "No Python is on PATH"}. ${nameAPython().en}`,
      `${named ? `找不到 Python：${named}` : "PATH 中没有 Python"}。${nameAPython().zh}`,
    ),
  );
}

/** Undefined if there is no such program. */
export async function inspectPython(program: string, timeout?: number): Promise<FoundPython | undefined> {
  const { stdout, stderr, code } = await execa(program, [pythonSource("check_python.py")], { ...quietly, timeout });
  if (code === "ENOENT") return undefined;
  // A wrapper script may print lines of its own.
  const line = stdout?.split("\n").findLast((each) => each.startsWith('{"executable"'));
  if (line) return { ...JSON.parse(line), program };
  const said = stderr?.trim().split("\n").at(-1) || code;
  throw new UserError(
    say(
      `${program} did not run as Python 3${said ? ` (${said})` : ""}. ${nameAPython().en}`,
      `${program} 无法作为 Python 3 运行${said ? `（${said}）` : ""}。${nameAPython().zh}`,
    ),
  );
}

const quietly = { reject: false, stdin: "ignore", env: { PYTHONIOENCODING: "utf-8" } } as const;

function isBefore(version: string, oldest: string): boolean {
  return version.localeCompare(oldest, "en", { numeric: true }) < 0;
}

export function installCommand(
  { executable, isConda, prefix }: Pick<FoundPython, "executable" | "isConda" | "prefix">,
  packages: readonly string[],
): string {
  const installer = isConda
    ? ["conda", "install", "--prefix", prefix, "--channel", "conda-forge"]
    : [executable, "-m", "pip", "install"];
  return join([...installer, ...packages]);
}

/** Throws a UserError that says what it lacks. */
export function usablePython({
  program,
  executable,
  version,
  torch,
  isConda,
  prefix,
  missing,
  ...rest
}: FoundPython): TorchPython {
  if (isBefore(version, "3.9")) {
    throw new UserError(
      say(
        `${program} is Python ${version}, and PyTorch needs 3.9 or later. ${nameAPython().en}`,
        `${program} 是 Python ${version}，而 PyTorch 需要 3.9 或更高版本。${nameAPython().zh}`,
      ),
    );
  }
  const lacksTorch = torch === null || isBefore(torch, "2.7.1");
  if (!lacksTorch && missing.length === 0) return { ...rest, program, torch };
  const packages = [...(lacksTorch ? [isConda ? "pytorch-cpu>=2.7.1" : "torch>=2.7.1"] : []), ...missing];
  const command = installCommand({ executable, isConda, prefix }, packages);
  const need = lacksTorch
    ? say(
        `PyTorch 2.7.1 or later is needed, and ${program} has ${torch ?? "none"}`,
        `需要 PyTorch 2.7.1 或更高版本，而 ${program} ${torch ? `中的版本是 ${torch}` : "中没有安装"}`,
      )
    : say(`${program} lacks ${missing.join(" and ")}`, `${program} 中缺少 ${missing.join("、")}`);
  const [en, zh] = [`${need.en}.`, `${need.zh}。`];
  throw new UserError(
    advice(
      say(`${en} Install it with: ${command}`, `${zh}安装命令：${command}`),
      sentences(say(en, zh), nameAPython(), say(`Or install it with: ${command}`, `也可以安装它：${command}`)),
    ),
  );
}

/** No choice of Python would help with this one. */
export const obstacleOfHost =
  process.platform === "win32"
    ? say(
        "The stand-in needs Linux or macOS. Install WSL with: wsl --install",
        "替身设备需要 Linux 或 macOS。安装 WSL：wsl --install",
      )
    : undefined;

/** What keeps the stand-in from being compiled, with the cure. */
export function obstacleToBuild({ isBuilt, hasCompiler }: TorchPython): Localized | undefined {
  if (isBuilt) return undefined;
  if (obstacleOfHost) return obstacleOfHost;
  if (hasCompiler) return undefined;
  const command =
    process.platform === "darwin" ? "xcode-select --install" : "sudo apt install g++ (or: sudo dnf install gcc-c++)";
  const name = process.env.CXX || "c++";
  return say(
    `A C++ compiler is needed, and ${name} was not found. Install one with: ${command}`,
    `需要 C++ 编译器，但找不到 ${name}。安装命令：${command}`,
  );
}

/** Compiles the stand-in into the user's cache, unless it is there. Throws a UserError. */
export async function buildStandin(python: TorchPython, { signal, onProgress }: BuildOptions = {}): Promise<void> {
  if (python.isBuilt) return;
  const obstacle = obstacleToBuild(python);
  if (obstacle) throw new UserError(obstacle);
  onProgress?.(
    say(
      `Building the stand-in NPU for PyTorch ${python.torch}. This is done once, and takes up to a minute.`,
      `正在为 PyTorch ${python.torch} 编译替身 NPU。只需编译一次，最多约一分钟。`,
    ),
  );
  const args = [pythonSource("check_python.py"), "build"];
  const { failed, stderr = "" } = await execa(python.program, args, { ...quietly, cancelSignal: signal });
  if (!failed) return;
  const said = /^.*\berror: .*$/m.exec(stderr)?.[0] ?? stderr.trim().split("\n").at(-1);
  throw new UserError(
    say(
      `The stand-in did not build. It needs a compiler for C++17, or for C++20 with a newer PyTorch, which CXX may name: ${said}`,
      `替身设备编译失败。它需要支持 C++17 的编译器（较新的 PyTorch 需要 C++20），可用 CXX 指定：${said}`,
    ),
  );
}
