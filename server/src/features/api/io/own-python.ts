import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import { advice, nameAPython } from "../../../text/advice";
import { type Localized, say, sentences } from "../../../text/localized";
import type { Config } from "../../../workspace/config/config";
import { ancestorsOf, displayPath } from "../../../workspace/files/paths";
import { orNothing } from "../../../workspace/files/tree";
import { askGit, runGit } from "../../../workspace/git";
import type { PythonChoice } from "../../../workspace/python";

export interface OwnPythonOptions extends PythonChoice {
  /** The editor's workspace folders, whose settings may name a Python. */
  readonly editorFolders?: readonly string[];
}

/** By its own path, or as the target of a link. In a repository that git will not answer for, all may be. */
export function isTracked(file: string): boolean {
  return [file, orNothing(() => realpathSync(file))() ?? file].some((each) => {
    const folder = path.dirname(each);
    if (!existsSync(each) || !ancestorsOf(folder).some((above) => existsSync(path.join(above, ".git")))) return false;
    return orNothing(runGit)(folder, ["ls-files", "--error-unmatch", "--", path.basename(each)])?.status !== 1;
  });
}

/** A settings file of the editor's that git tracks, and that holds a key. */
function trackedSettings(folders: readonly string[], key: string): string | undefined {
  const args = ["grep", "--no-color", "-l", "-F", key, "--", ".vscode/settings.json", ":(top)*.code-workspace"];
  const options = { env: { GIT_LITERAL_PATHSPECS: "0" } };
  return folders.flatMap((folder) => {
    const [name] = orNothing(askGit)(folder, args, options)?.split("\n") ?? [];
    return name ? path.join(folder, name) : [];
  })[0];
}

/** A bare name is looked up on PATH, which may hold a folder of the repository. */
function fileOf(program: string): string {
  const folders = /[\\/]/.test(program) ? [] : (process.env.PATH ?? "").split(path.delimiter);
  return folders.map((folder) => path.resolve(folder, program)).find(existsSync) ?? program;
}

/**
 * The Python that a command may start when it was only asked to look something up or to write text. Whoever wrote the
 * branch that is checked out must have no say in it, so what git tracks is passed over, with a note.
 */
export function ownPython(
  { python, pythonFrom }: Config,
  { python: flag, editorPython, editorFolders = [] }: OwnPythonOptions,
): { program: string | undefined; notes: Localized[] } {
  if (flag) return { program: flag, notes: [] };
  const notes: Localized[] = [];
  for (const [index, program] of [python, editorPython].entries()) {
    if (!program) continue;
    const key = index === 0 ? "npukit.python" : "python.defaultInterpreterPath";
    const namer = index === 0 && pythonFrom ? [pythonFrom].find(isTracked) : trackedSettings(editorFolders, key);
    const tracked = namer ?? [fileOf(program)].find(isTracked);
    if (tracked === undefined) return { program, notes };
    const name = displayPath(tracked);
    notes.push(
      sentences(
        say(
          `npukit did not start the Python ${program}, because git tracks ${name}.`,
          `未使用 Python ${program}，因为 ${name} 受 git 跟踪。`,
        ),
        advice(say("If you trust it, name it with --python.", "如果你信任它，请用 --python 指定。"), nameAPython()),
      ),
    );
  }
  return { program: undefined, notes };
}
