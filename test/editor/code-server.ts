import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const { name, version } = JSON.parse(readFileSync("package.json", "utf8"));
export const vsix = resolve(`${name}-${version}.vsix`);

const quietWorkbench = {
  "workbench.startupEditor": "none",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.reduceMotion": "on",
  "workbench.tips.enabled": false,
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "files.hotExit": "off",
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.startupPrompt": "never",
  "window.confirmBeforeClose": "never",
};

export interface ServerOptions {
  /** False opens every folder in Restricted Mode. */
  trusted?: boolean;
  settings?: Record<string, unknown>;
  /** The display language. */
  locale?: string;
  env?: Record<string, string>;
}

/** A display language needs a pack. An empty one will do: VS Code's own texts stay English, and npukit's do not. */
function addLanguagePack(home: string, locale: string) {
  const vscode = join(home, "translations.json");
  writeFileSync(vscode, JSON.stringify({ contents: {} }));
  const extensions = [{ extensionIdentifier: { id: "npukit.empty-language-pack" }, version: "1.0.0" }];
  const pack = { hash: "empty", label: locale, extensions, translations: { vscode } };
  writeFileSync(join(home, "data/languagepacks.json"), JSON.stringify({ [locale]: pack }));
}

/** Real VS Code with the packaged extension, on 127.0.0.1, with all its state under `home`. */
export async function startCodeServer(
  home: string,
  { trusted = true, settings, locale = "en", ...options }: ServerOptions,
) {
  const prefix = process.env.NPUKIT_CODE_SERVER;
  if (!prefix) throw new Error("Set NPUKIT_CODE_SERVER to the prefix where conda-forge's code-server is installed.");
  // The prefix's own wrapper takes `node` from PATH, which may be too old for it.
  const node = join(prefix, "bin/node");
  const entry = join(prefix, "share/code-server/out/node/entry.js");
  const program = [entry, "--user-data-dir", join(home, "data"), "--extensions-dir", join(home, "extensions")];
  const env = { ...process.env, ...options.env, XDG_CONFIG_HOME: home, XDG_DATA_HOME: home, EXTENSIONS_GALLERY: "{}" };

  mkdirSync(join(home, "data/User"), { recursive: true });
  writeFileSync(join(home, "data/User/settings.json"), JSON.stringify({ ...quietWorkbench, ...settings }));
  execFileSync(node, [...program, "--install-extension", vsix], { env, stdio: "pipe" });
  addLanguagePack(home, locale);

  const offline = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];
  const trust = trusted ? ["--disable-workspace-trust"] : [];
  const server = spawn(
    node,
    [...program, "--bind-addr", "127.0.0.1:0", "--auth", "none", "--locale", locale, ...offline, ...trust],
    {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    },
  );
  const exited = once(server, "exit");
  const host = await new Promise<string>((found, failed) => {
    let output = "";
    server.stdout.on("data", (chunk) => {
      output += chunk;
      const address = /listening on http:\/\/(127\.0\.0\.1:\d+)/.exec(output)?.[1];
      if (address) found(address);
    });
    exited.then(() => failed(new Error(`code-server stopped:\n${output}`)));
  });

  return {
    host,
    /** The process ids of the language servers that this editor has started. */
    languageServers(): number[] {
      return execFileSync("ps", ["-A", "-ww", "-o", "pid=,pgid=,args="], { encoding: "utf8" })
        .split("\n")
        .map((line) => line.trim().split(/\s+/))
        .filter(([, group, ...command]) => Number(group) === server.pid && /npukit\.js lsp/.test(command.join(" ")))
        .map(([pid]) => Number(pid));
    },
    async stop() {
      process.kill(-Number(server.pid), "SIGKILL");
      await exited;
    },
  };
}
