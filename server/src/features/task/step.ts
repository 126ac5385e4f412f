import type { Localized } from "../../text/localized";
import type { TestId } from "../run/discover";

/**
 * `attention`: it was done, and something is left. `waiting`: an earlier step must come first. `needless`: this task
 * does not have it.
 */
export type StepState = "done" | "todo" | "attention" | "failed" | "waiting" | "needless" | "busy";

/** A button: one of the editor's commands, with what the task knows already. */
export interface Action {
  readonly title: Localized;
  /** Without the `npukit.` in front. */
  readonly command: string;
  readonly file?: string;
  readonly given?: {
    readonly apis?: readonly string[];
    readonly tests?: readonly TestId[];
  };
}

export interface Step {
  readonly id: string;
  readonly title: Localized;
  readonly state: StepState;
  /** A few words: the side bar is narrow. */
  readonly detail: Localized;
  /** The same at length. */
  readonly more?: Localized;
  readonly parts?: readonly Step[];
  readonly actions?: readonly Action[];
}

/** A step, before it is given its place in the task. */
export type Standing = Omit<Step, "id" | "title">;

/** Of a step that is made of parts: the worst that any of them is. */
export function stateOver(parts: readonly Standing[]): StepState {
  const order = ["failed", "attention", "todo"] as const;
  return order.find((state) => parts.some((part) => part.state === state)) ?? "done";
}
