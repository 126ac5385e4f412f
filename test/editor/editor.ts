import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { chromium, type Locator } from "playwright-core";
import { type ServerOptions, startCodeServer } from "./code-server";

/** A cold editor or an audit on a busy machine is slow. A passing test never waits this long. */
export const patience = 240_000;
/** How long one attempt at a gesture may take before it is repeated. */
const briefly = { timeout: 4_000 };

/** The editor drops a key or closes a widget when it is busy, so a gesture is repeated until it has its effect. */
async function persist<T>(attempt: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + patience;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

const plain = (text: string) => text.replaceAll("\u00a0", " ");

export interface EditorOptions extends ServerOptions {
  /** The workspace's files, by relative path. */
  files: Record<string, string>;
  folderName?: string;
  viewport?: { width: number; height: number };
  scale?: number;
}

export type Editor = Awaited<ReturnType<typeof openEditor>>;

/** A workspace open in real VS Code, with the gestures of a user. */
export async function openEditor(options: EditorOptions) {
  const { files, folderName = "测试 workspace", viewport = { width: 1400, height: 900 }, scale } = options;
  const home = realpathSync(mkdtempSync(join(tmpdir(), "npukit-editor-")));
  const folder = join(home, folderName);
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  };
  for (const [path, text] of Object.entries(files)) write(path, text);

  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ];
  const browser = await chromium.launch({ executablePath, args });
  const server = await startCodeServer(home, options);
  const page = await browser.newPage({ viewport, deviceScaleFactor: scale });
  page.setDefaultTimeout(patience);
  const { keyboard } = page;
  const picker = page.locator(".quick-input-widget");
  const code = page.locator(".editor-group-container.active .monaco-editor").last();

  async function search(query: string) {
    // A list that is open is not filled again.
    if (await picker.isVisible()) await keyboard.press("Escape");
    await keyboard.press("F1");
    const input = picker.locator("input").first();
    await input.waitFor(briefly);
    // Not typed: if an editor took the focus just now, the keys would go into its file.
    await input.evaluate((field: HTMLInputElement, text) => {
      field.value = text;
      field.dispatchEvent(new Event("input", { bubbles: true }));
    }, query);
  }
  const quickOpen = (query: string, row: Locator) =>
    persist(() => search(query).then(() => row.first().click(briefly)));
  const row = (text: string) => picker.locator(".monaco-list-row", { hasText: text });

  const editor = {
    page,
    folder,
    server,
    write,
    read: (path: string) => readFileSync(join(folder, path), "utf8"),

    command: (title: string) => quickOpen(`>${title}`, row(title)),
    row,
    /** A context menu takes no click until the pointer has moved over it. */
    async menu(title: string) {
      await page.getByRole("menuitem", { name: title }).hover();
      await keyboard.press("Enter");
    },
    selection: () => page.locator(".statusbar", { hasText: "selected)" }),
    pick: (text: string) => row(text).first().click(),
    async answer(prompt: string, text: string) {
      await picker.filter({ hasText: prompt }).waitFor();
      await picker.locator("input").first().fill(text);
      await keyboard.press("Enter");
    },

    async open(path: string) {
      await quickOpen(join(folder, path), row(basename(path)));
      await editor.tab(basename(path)).waitFor();
      await page.locator(`.monaco-editor.focused[data-uri$="${basename(path)}"]`).waitFor();
    },
    tab: (title: string) => page.locator(".tab.active", { hasText: title }),
    /** The lines in view. */
    shown: async () => plain(await code.locator(".view-lines").first().innerText()),
    /** Saves the active editor and gives the file as it is on the disk. */
    async saved(path: string) {
      await keyboard.press("Control+s");
      await page.locator(".tab.active:not(.dirty)", { hasText: basename(path) }).waitFor();
      return editor.read(path);
    },

    /** Puts the cursor just inside the first `text` of the file, which must be saved. */
    async goTo(path: string, text: string) {
      const offset = editor.read(path).indexOf(text);
      if (offset < 0) throw new Error(`${path} has no ${text}`);
      const lines = editor.read(path).slice(0, offset).split("\n");
      await quickOpen(`:${lines.length}:${Number(lines.at(-1)?.length) + 2}`, row(String(lines.length)));
    },
    squiggles: (kind: "error" | "warning" | "info" | "any" = "any") =>
      code.locator(kind === "any" ? ".squiggly-error, .squiggly-warning, .squiggly-info" : `.squiggly-${kind}`),

    /** Opens the quick fixes of the finding at the cursor, and gives their rows. */
    async quickFixes() {
      const rows = page.locator(".action-widget .monaco-list-row.action");
      await persist(async () => {
        await keyboard.press("Escape");
        await keyboard.press("Control+.");
        await rows.filter({ hasText: /Turn npukit off|关闭 npukit/ }).waitFor(briefly);
      });
      return rows;
    },
    /** Applies the quick fix in a row, counted from 0. */
    async quickFix(index: number) {
      const rows = await editor.quickFixes();
      for (let step = 0; step < index; step++) await keyboard.press("ArrowDown");
      await rows.nth(index).and(page.locator(".focused")).waitFor();
      await keyboard.press("Enter");
    },
    /** Opens the language status, once an item includes `text`. */
    async status(text: string) {
      const item = page.locator(".hover-language-status", { hasText: text });
      await persist(async () => {
        await keyboard.press("Escape");
        await page.locator("#status\\.languageStatus").click(briefly);
        await item.waitFor(briefly);
      });
      return item;
    },
    problem: (text: string) => page.locator(".markers-panel .monaco-list-row", { hasText: text }),
    /** Opens the hover at the cursor, once it includes `text`. */
    async hover(text: string | RegExp) {
      const hover = page.locator(".monaco-hover:visible", { hasText: text }).first();
      await persist(async () => {
        await keyboard.press("Escape");
        await keyboard.press("Control+k");
        await keyboard.press("Control+i");
        await hover.waitFor(briefly);
      });
      return hover;
    },
    async complete(prefix: string) {
      await keyboard.type(prefix);
      await persist(async () => {
        await keyboard.press("Control+Space");
        await page.locator(".suggest-widget .monaco-list-row.focused", { hasText: prefix }).waitFor(briefly);
      });
      await keyboard.press("Tab");
    },
    notification: (text: string | RegExp) => page.locator(".notification-list-item", { hasText: text }).first(),
    /** A toast hides itself after some seconds, and is then found under the bell. */
    async press(notification: string | RegExp, name: string) {
      const button = editor.notification(notification).getByRole("button", { name, exact: true });
      const centre = page.locator(".notifications-center.visible");
      const bell = page.locator("#status\\.notifications");
      await button.waitFor({ timeout: 15_000 }).catch(() => undefined);
      await persist(async () => {
        if (!(await button.isVisible()) && !(await centre.isVisible())) await bell.click(briefly);
        await button.waitFor(briefly);
      });
      await button.click();
      if (await centre.isVisible())
        await centre
          .locator(".codicon-notifications-hide")
          .click(briefly)
          .catch(() => undefined);
    },
    /** The content of the Markdown preview. */
    preview: () => page.frameLocator("iframe.webview.ready:visible").frameLocator("#active-frame").locator("body"),

    /** For a person to look at afterwards. */
    picture: (name: string) => page.screenshot({ path: `.npukit/screenshots/${name.replace(/\W+/g, "-")}.png` }),
    /** Closes what a test has opened, and drops what it has not saved. */
    async tidy() {
      await editor.command("Notifications: Clear All Notifications");
      const tabs = page.locator(".tabs-container .tab");
      await persist(async () => {
        for (let left = await tabs.count(); left > 0; left = await tabs.count()) {
          // A preview opens to the side, and may leave the active group empty.
          if ((await page.locator(".editor-group-container.active .tab").count()) === 0)
            await tabs.first().click(briefly);
          await editor.command("View: Revert and Close Editor");
          await tabs.nth(left - 1).waitFor({ state: "detached", ...briefly });
        }
      });
    },
    async close() {
      await browser.close();
      await server.stop();
      rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    },
  };

  try {
    await page.goto(`http://${server.host}/?folder=${encodeURIComponent(folder)}`);
    await page.locator(".explorer-folders-view .monaco-list-row").first().waitFor();
    await persist(() => search(">npukit: ").then(() => row("npukit: ").first().waitFor(briefly)));
    await keyboard.press("Escape");
  } catch (error) {
    await editor.close();
    throw error;
  }
  return editor;
}
