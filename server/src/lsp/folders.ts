import path from "node:path";
import {
  DidChangeConfigurationNotification,
  type InitializeParams,
  MessageType,
  type WorkspaceFoldersChangeEvent,
} from "vscode-languageserver/node";
import { checkoutFor } from "../features/api/io/checkout";
import { settingsOf } from "../features/check/io/check";
import { checkoutsIn } from "../features/doctor/io/checkouts";
import { checkoutAround } from "../features/patch/io/store";
import type { Checkouts } from "../protocol";
import { type Localized, say, UserError } from "../text/localized";
import { type Config, type ConfigLayer, defaultConfig, withLayer } from "../workspace/config/config";
import { configIn, editorLayer } from "../workspace/config/load";
import { isInside } from "../workspace/files/paths";
import { type ConfiguredFile, testFilesIn } from "../workspace/search";
import { ConfigProblems } from "./config-problems";
import type { Session } from "./session";
import { pathOf, uriOf } from "./uris";

/** What the editor's settings say for one workspace folder. */
interface FolderSettings {
  readonly folder: string;
  readonly overrides: ConfigLayer;
  readonly inlayHints: boolean;
}

/** The workspace's folders, and the editor's settings for each. */
export class Folders {
  paths: readonly string[];
  readonly problems: ConfigProblems;
  private readonly known = new Map<string, Promise<FolderSettings>>();
  private readonly turnedOff = new Set<string>();
  private readonly toldMistakes = new Map<string, readonly Localized[]>();
  /** From a client that sends its settings instead of being asked for them. */
  private sent: unknown;

  constructor(
    private readonly session: Session,
    { workspaceFolders, rootUri }: InitializeParams,
  ) {
    const uris = workspaceFolders?.map(({ uri }) => uri) ?? (rootUri ? [rootUri] : []);
    this.paths = uris.flatMap((uri) => pathOf(uri) ?? []);
    this.problems = new ConfigProblems(session);
  }

  /** Call once the client is initialized. */
  follow(changed: () => void): void {
    const { connection, capabilities } = this.session;
    void this.problems.lookAt(...this.paths);
    connection.onDidChangeConfiguration(({ settings }) => {
      this.sent = settings?.npukit;
      this.known.clear();
      this.session.warnAfresh();
      changed();
    });
    if (capabilities.workspace?.didChangeConfiguration?.dynamicRegistration) {
      void this.session.quietly("registering for settings", () =>
        connection.client.register(DidChangeConfigurationNotification.type, { section: "npukit" }),
      );
    }
    if (!capabilities.workspace?.workspaceFolders) return;
    connection.workspace.onDidChangeWorkspaceFolders(({ added, removed }: WorkspaceFoldersChangeEvent) => {
      const gone = removed.map(({ uri }) => pathOf(uri));
      this.paths = [
        ...this.paths.filter((each) => !gone.includes(each)),
        ...added.flatMap(({ uri }) => pathOf(uri) ?? []),
      ];
      this.known.clear();
      changed();
    });
  }

  /** Of every folder. A file in nested folders goes by the innermost one's settings. */
  async testFiles(onMistake?: (error: UserError) => void): Promise<ConfiguredFile[]> {
    const found: ConfiguredFile[][] = [];
    for (const folder of this.paths) {
      const files = await testFilesIn(folder, (await this.settingsFor(folder)).overrides, (inner, error) => {
        void this.problems.lookAt(inner);
        if (!onMistake) throw error;
        onMistake(error);
      });
      found.push(files.filter((file) => this.folderOf(file.path) === folder));
    }
    return found.flat();
  }

  /** Of the innermost folder that holds the path. A buffer with no path belongs to the first folder. */
  async settingsFor(file: string | undefined): Promise<FolderSettings> {
    const folder = this.folderOf(file);
    const pending = this.known.get(folder) ?? this.ask(folder);
    this.known.set(folder, pending);
    const settings = await pending;
    return this.turnedOff.has(folder) ? { ...settings, overrides: { ...settings.overrides, enable: false } } : settings;
  }

  /** For a file, a workspace folder or a buffer with no path: its configuration file with the settings on top. */
  async configFor(file: string | undefined): Promise<Config> {
    const { folder, overrides } = await this.settingsFor(file);
    const inner = file === undefined || file === folder ? folder : path.dirname(file);
    await this.problems.lookAt(inner);
    return configIn(inner, overrides);
  }

  /** For a dry run. A file of PyTorch's takes torch_npu from the workspace's checkout, even if no setting names it. */
  async dryRunConfigFor(file: string): Promise<Config> {
    const config = await this.configFor(file);
    return { ...config, checkout: config.checkout ?? this.checkoutsFor(file, config).checkout };
  }

  /** For a folder, in the workspace or not. */
  async configIn(folder: string): Promise<Config> {
    return configIn(folder, (await this.settingsFor(folder)).overrides);
  }

  /** Where the configuration names no torch_npu checkout, it is the one around the file, or the only one in the workspace. */
  checkoutsFor(file: string | undefined, config: Config): Checkouts {
    const places = file === undefined ? this.paths : [file, ...this.paths];
    const checkout = places.map((place) => checkoutFor(place, config) ?? checkoutAround(place)).find(Boolean);
    const [only, other] = checkout === undefined ? checkoutsIn("checkout", this.paths) : [checkout];
    return { checkout: other === undefined ? (only ?? config.checkout) : undefined, upstream: config.upstream };
  }

  turnOff(file: string | undefined): void {
    this.turnedOff.add(this.folderOf(file));
  }

  private folderOf(file: string | undefined): string {
    if (file === undefined) return this.paths[0] ?? process.cwd();
    const holders = this.paths.filter((folder) => isInside(folder, file));
    return holders.sort((a, b) => b.length - a.length)[0] ?? path.dirname(file);
  }

  private async ask(folder: string): Promise<FolderSettings> {
    const { connection, capabilities } = this.session;
    const section = capabilities.workspace?.configuration
      ? await connection.workspace.getConfiguration({ scopeUri: uriOf(folder), section: "npukit" })
      : this.sent;
    return { folder, overrides: await this.soundLayer(section, folder), inlayHints: section?.inlayHints === true };
  }

  /** A setting with a mistake is passed over, and the user is told each time that one is made. */
  private async soundLayer(section: unknown, folder: string): Promise<ConfigLayer> {
    const sound: Record<string, unknown> = {};
    const mistakes: Localized[] = [];
    for (const [key, value] of Object.entries(section ?? {})) {
      try {
        await settingsOf(withLayer(defaultConfig, await editorLayer({ ...sound, [key]: value }, folder)));
        sound[key] = value;
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        const [name, { en, zh }] = [path.basename(folder), error.text];
        mistakes.push(say(`npukit.${key} is ignored in ${name}. ${en}`, `已在 ${name} 中忽略 npukit.${key}。${zh}`));
      }
    }
    const told = this.toldMistakes.get(folder) ?? [];
    for (const each of mistakes)
      if (!told.some(({ en }) => en === each.en)) this.session.show(MessageType.Warning, each);
    this.toldMistakes.set(folder, mistakes);
    return editorLayer(sound, folder);
  }
}
