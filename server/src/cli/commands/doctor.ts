import { canDryRun, conclusionOf, stateNames } from "../../features/doctor/checkup";
import { examine } from "../../features/doctor/io/doctor";
import type { Localized } from "../../text/localized";
import { configIn } from "../../workspace/config/load";
import { aligned } from "../report/table";
import type { Terminal } from "../terminal";

/** 0 if a dry run can work, and 1 if not. */
export async function doctor(options: { python?: string; format: string }, terminal: Terminal): Promise<number> {
  const { language, colors, out, err } = terminal;
  const onProgress = (message: Localized): void => err(`${message[language]}\n`);
  const checks = await examine(process.cwd(), await configIn("."), { python: options.python, onProgress });
  if (options.format === "json") {
    const rows = checks.map(({ id, title, state, detail }) => ({
      id,
      title: title[language],
      state,
      detail: detail[language],
    }));
    out(`${JSON.stringify(rows, null, 2)}\n`);
  } else {
    const paints = { ok: colors.green, limited: colors.yellow, missing: colors.red };
    const rows = checks.map(({ title, state, detail }) => [
      paints[state](stateNames[state][language]),
      colors.bold(title[language]),
      detail[language],
    ]);
    out(`${aligned(rows).join("\n")}\n\n${conclusionOf(checks)[language]}\n`);
  }
  return canDryRun(checks) ? 0 : 1;
}
