import { type Localized, say } from "../../text/localized";

/** One thing that was looked at. `missing` keeps a dry run from working, and `limited` only some other command. */
export interface Check {
  /** `python`, `pytorch`, `compiler`, `checkout`, `upstream` or `environment`. */
  readonly id: string;
  readonly title: Localized;
  readonly state: "ok" | "limited" | "missing";
  /** What was found or, if something is wrong, the cure. */
  readonly detail: Localized;
}

export const stateNames: Readonly<Record<Check["state"], Localized>> = {
  ok: say("ok", "正常"),
  limited: say("warning", "警告"),
  missing: say("missing", "缺失"),
};

export function canDryRun(checks: readonly Check[]): boolean {
  return checks.every(({ state }) => state !== "missing");
}

export function conclusionOf(checks: readonly Check[]): Localized {
  return canDryRun(checks)
    ? say("A dry run can work.", "可以进行模拟运行。")
    : say("A dry run cannot work yet.", "目前还无法进行模拟运行。");
}
