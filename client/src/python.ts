import { extensions, type Uri, workspace } from "vscode";

/** The part of the Python extension's API that is used here. */
interface PythonExtension {
  readonly environments: {
    getActiveEnvironmentPath(resource?: Uri): { readonly path: string };
    resolveEnvironment(path: {
      readonly path: string;
    }): Promise<{ readonly executable: { readonly uri?: Uri } } | undefined>;
  };
}

/** The interpreter that the Python extension has chosen for a file, if it is installed and has one. */
export async function editorPython(resource?: Uri): Promise<string | undefined> {
  if (!workspace.isTrusted) return undefined;
  try {
    const api = await extensions.getExtension<PythonExtension>("ms-python.python")?.activate();
    // The active path may be an environment's folder.
    const environment = await api?.environments.resolveEnvironment(api.environments.getActiveEnvironmentPath(resource));
    return environment?.executable.uri?.fsPath;
  } catch {
    // Its failure is its own to report, and PATH is still to be tried.
    return undefined;
  }
}
