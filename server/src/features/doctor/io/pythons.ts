import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { compareReleases } from "../../../facts/support";
import { disk, orNothing } from "../../../workspace/files/tree";
import { type FoundPython, inspectPython, usablePython } from "../../../workspace/python";
import { isTracked } from "../../api/io/own-python";

export interface ListedPython extends Pick<FoundPython, "executable" | "version" | "torch"> {
  /** It has all that a dry run needs of a Python. */
  readonly isUsable: boolean;
}

const secondsToAnswer = 20;
const condaNames = ["miniconda3", "anaconda3", "miniforge3", "mambaforge", "micromamba", ".conda"];

function inside(folder: string): string[] {
  return disk.namesIn(folder).map((name) => path.join(folder, name));
}

/** Where conda, pyenv, virtualenvwrapper and venv keep their environments. */
function prefixes(folders: readonly string[]): string[] {
  const { CONDA_PREFIX, VIRTUAL_ENV, MAMBA_ROOT_PREFIX, PYENV_ROOT, WORKON_HOME } = process.env;
  const home = homedir();
  const condas = [...condaNames.map((name) => path.join(home, name)), "/opt/conda", MAMBA_ROOT_PREFIX ?? []].flat();
  return [
    VIRTUAL_ENV ?? [],
    CONDA_PREFIX ?? [],
    folders.flatMap(inside).filter((each) => existsSync(path.join(each, "pyvenv.cfg"))),
    disk.textOf(path.join(home, ".conda/environments.txt"))?.match(/[^\r\n]+/g) ?? [],
    condas.flatMap((root) => [root, ...inside(path.join(root, "envs"))]),
    inside(path.join(PYENV_ROOT ?? path.join(home, ".pyenv"), "versions")),
    inside(WORKON_HOME ?? path.join(home, ".virtualenvs")),
  ].flat();
}

function programsIn(folder: string): string[] {
  const names = disk.namesIn(folder).filter((name) => /^python(3(\.\d+)?)?(\.exe)?$/.test(name));
  return names.map((name) => path.join(folder, name));
}

/**
 * The Pythons on this machine, one for each environment, with the usable ones first. It starts each of them, but none
 * that came with a repository. `named` are tried too.
 */
export async function listPythons(folders: readonly string[], named: readonly string[]): Promise<ListedPython[]> {
  // pyenv's shims are slow, and lead to the versions that are listed anyway.
  const onPath = (process.env.PATH ?? "")
    .split(path.delimiter)
    .filter((each) => path.isAbsolute(each) && !/\bshims$/.test(each));
  const programs = [
    ...prefixes(folders).flatMap((prefix) =>
      ["bin", "Scripts", ""].flatMap((inner) => programsIn(path.join(prefix, inner))).slice(0, 1),
    ),
    ...onPath.flatMap(programsIn),
  ];
  const tried = [...new Set([...named, ...programs])].filter((each) => !isTracked(each));
  const found = await Promise.all(
    tried.map((each) => inspectPython(each, secondsToAnswer * 1000).catch(() => undefined)),
  );
  return found
    .filter((each) => each !== undefined)
    .filter(
      ({ prefix, version }, index, all) =>
        all.findIndex((each) => each.prefix === prefix && each.version === version) === index,
    )
    .map((python) => ({
      // A wrapper script must stay the program that is started.
      executable: path.isAbsolute(python.program) ? python.program : python.executable,
      version: python.version,
      torch: python.torch,
      isUsable: orNothing(usablePython)(python) !== undefined,
    }))
    .sort((a, b) => Number(b.isUsable) - Number(a.isUsable) || compareReleases(b.torch ?? "0", a.torch ?? "0"));
}
