import type { Random } from "../random";

export type Device = "cpu" | "npu";

export const opposite = (device: Device): Device => (device === "cpu" ? "npu" : "cpu");

export const indented = (lines: string[]) => lines.map((line) => line && `    ${line}`);

/**
 * A program being written. It keeps the device that each variable is meant to be on, and slips at most once, asking
 * for the wrong one. Whether that does harm is for PyTorch to say: nothing here predicts an outcome.
 */
export class Draft {
  /** Every one is a 2 by 2 float tensor with no gradient, so only devices can clash. */
  readonly tensors = new Map<string, Device>();
  /** Where a factory with no `device=` puts its result. */
  ambient: Device = "cpu";
  /** The top-level definitions that the program uses. */
  readonly definitions = new Set<string>();
  /** Set while writing the statement that is to go wrong. */
  slipping = false;
  depth = 0;
  private names = 0;

  constructor(
    readonly random: Random,
    readonly inTestCase: boolean,
  ) {}

  name(stem: string): string {
    return `${stem}${++this.names}`;
  }

  anyDevice(): Device {
    return this.random.chance(65) ? "npu" : "cpu";
  }

  /** The device that a value needs here or, at the slip, the other one. */
  needed(device: Device): Device {
    if (!this.slipping || this.random.chance(30)) return device;
    this.slipping = false;
    return opposite(device);
  }

  /** Adds a top-level function, class or variable, and gives its name. */
  define(source: string): string {
    this.definitions.add(source);
    return /^(?:def |class )?(\w+)/.exec(source)?.[1] ?? source;
  }

  variablesOn(device: Device): string[] {
    return [...this.tensors].filter(([, at]) => at === device).map(([name]) => name);
  }

  /** Declares a tensor. Call it after writing the value, which must not mention it. */
  bind(device: Device): string {
    const name = this.name(this.random.pick("x", "y", "out", "data", "expected"));
    this.tensors.set(name, device);
    return name;
  }
}
