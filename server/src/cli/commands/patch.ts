import { applyPatch, type PatchOutcome, WouldLoseWork } from "../../features/patch/io/apply";
import { exportPatch } from "../../features/patch/io/export";
import { type PatchStatus, patchStateNames, patchStates, statusOfPatches } from "../../features/patch/io/status";
import { checkoutAround } from "../../features/patch/io/store";
import { say, UserError } from "../../text/localized";
import { configIn } from "../../workspace/config/load";
import { displayPath } from "../../workspace/files/paths";
import { widthOf } from "../report/frame";
import type { Terminal } from "../terminal";

export function exportPatches(
  files: readonly string[],
  { to, force, format }: { to: string; force: boolean; format: string },
  terminal: Terminal,
): Promise<number> {
  return forEachFile(files, (file) => exportPatch(file, to, force), format, terminal);
}

export function applyPatches(
  files: readonly string[],
  { from, force, format }: { from: string; force: boolean; format: string },
  terminal: Terminal,
): Promise<number> {
  return forEachFile(files, (file) => applyPatch(file, from, force), format, terminal);
}

/** A file that is refused does not hold the others up. */
async function forEachFile(
  files: readonly string[],
  act: (file: string) => Promise<PatchOutcome>,
  format: string,
  terminal: Terminal,
): Promise<number> {
  const { language } = terminal;
  const forceHint = say(" (--force goes ahead anyway)", "（加 --force 可强制执行）");
  const done: { file: string; patch: string; message: string }[] = [];
  let code = 0;
  for (const file of files) {
    try {
      const { patch, message } = await act(file);
      done.push({ file: displayPath(file), patch: displayPath(patch), message: message[language] });
      if (format !== "json") terminal.out(`${message[language]}\n`);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      terminal.err(`npukit: ${error.text[language]}${error instanceof WouldLoseWork ? forceHint[language] : ""}\n`);
      code = 2;
    }
  }
  if (format === "json") terminal.out(`${JSON.stringify(done, null, 2)}\n`);
  return code;
}

export async function patchStatus(
  { upstream, from, format }: { upstream: string; from?: string; format: string },
  terminal: Terminal,
): Promise<number> {
  const checkout = from ?? checkoutAround(".") ?? (await configIn(".")).checkout;
  if (checkout === undefined) {
    throw new UserError(
      say(
        "Run this in a torch_npu checkout, or name one with --from.",
        "请在 torch_npu 代码目录中运行，或用 --from 指定。",
      ),
    );
  }
  const statuses = await statusOfPatches(checkout, upstream);
  if (format === "json") {
    const rows = statuses.map(({ patch, state, applies, detail }) => ({
      patch: displayPath(patch),
      state,
      applies,
      detail: detail?.[terminal.language] ?? null,
    }));
    terminal.out(`${JSON.stringify(rows, null, 2)}\n`);
  } else printStatuses(statuses, terminal);
  return statuses.every(({ applies }) => applies) ? 0 : 1;
}

function printStatuses(statuses: readonly PatchStatus[], { language, colors, out, err }: Terminal): void {
  const width = Math.max(...patchStates.map((state) => widthOf(patchStateNames[state][language])));
  for (const { patch, state, applies, detail } of statuses) {
    const name = patchStateNames[state][language];
    const paint = state === "applies" ? colors.green : applies ? colors.yellow : colors.red;
    const padding = " ".repeat(width - widthOf(name));
    out(`${paint(name)}${padding}  ${displayPath(patch)}${detail ? `  ${colors.dim(detail[language])}` : ""}\n`);
  }
  const good = statuses.filter(({ applies }) => applies).length;
  const summary = say(
    `${good} of ${statuses.length} patches apply.`,
    `${statuses.length} 个补丁中有 ${good} 个可应用。`,
  );
  err(`${summary[language]}\n`);
}
