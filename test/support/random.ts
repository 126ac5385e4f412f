/** Seeded choices: a seed gives the same ones on every machine. */
export class Random {
  constructor(private state: number) {}

  /** From 0 up to, and not including, `limit`. */
  below(limit: number): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) % limit;
  }

  chance(percent: number): boolean {
    return this.below(100) < percent;
  }

  pick<T>(...options: readonly T[]): T {
    return options[this.below(options.length)];
  }

  /** Runs one of the makers. */
  oneOf<T>(...makers: readonly (() => T)[]): T {
    return this.pick(...makers)();
  }
}
