import { type Diagnostic, DiagnosticSeverity } from "vscode-languageserver/node";
import { settingsOf } from "../features/check/io/check";
import { defaultConfig, withLayer } from "../workspace/config/config";
import { configFileFor, layerIn } from "../workspace/config/load";
import { type Mistake, mistakesBehind } from "../workspace/config/mistakes";
import { isInside } from "../workspace/files/paths";
import { disk } from "../workspace/files/tree";
import type { Session } from "./session";
import { uriOf } from "./uris";

/** The mistakes in configuration files, each on its line for as long as it stands: nothing is checked under one. */
export class ConfigProblems {
  /** What is shown, in JSON, for each file that has a mistake. */
  private readonly shown = new Map<string, string>();

  constructor(private readonly session: Session) {}

  /** Brings the problems of these folders' configurations up to date, and all that are shown already. */
  async lookAt(...folders: string[]): Promise<void> {
    await this.session.quietly("reading the configuration", async () => {
      const files = await Promise.all(folders.map(configFileFor));
      for (const file of new Set([...files, ...this.shown.keys()])) if (file) this.show(file, await mistakesIn(file));
    });
  }

  /** Whether a file with a mistake is in this folder. */
  reachesInto(folder: string): boolean {
    return [...this.shown.keys()].some((file) => isInside(folder, file));
  }

  private show(file: string, mistakes: readonly Mistake[]): void {
    const diagnostics: Diagnostic[] = mistakes.map(({ line, start, end, message }) => ({
      range: { start: { line, character: start }, end: { line, character: end } },
      severity: DiagnosticSeverity.Error,
      source: "npukit",
      message: message[this.session.language],
    }));
    const key = JSON.stringify(diagnostics);
    if (key === (this.shown.get(file) ?? "[]")) return;
    if (diagnostics.length > 0) this.shown.set(file, key);
    else this.shown.delete(file);
    void this.session.connection.sendDiagnostics({ uri: uriOf(file), diagnostics });
  }
}

async function mistakesIn(file: string): Promise<readonly Mistake[]> {
  const layer = await layerIn(file)?.catch((error: unknown) => ({ error }));
  if (!layer) return [];
  if ("error" in layer) return mistakesBehind(layer.error);
  // A release or a hardware that has no support table shows only when the table is looked for.
  const [unknown] = await settingsOf(withLayer(defaultConfig, layer)).then(() => [], mistakesBehind);
  if (!unknown) return [];
  const key = /\bhardware =/.test(unknown.message.en) ? "hardware" : "release";
  const keys = [...(file.endsWith("pyproject.toml") ? ["tool", "npukit"] : []), key];
  return [{ ...unknown, ...(await import("../workspace/config/toml")).placeOfKey(disk.textOf(file) ?? "", keys) }];
}
