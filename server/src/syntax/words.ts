// Names in text that need not be parsed.

/** The source of a pattern for any of these names, up to its end. */
function anyOf(names: readonly string[]): string {
  return `(?:${names.map((name) => name.replace(/[^\w\u0080-\uffff]/g, "")).join("|")})(?!\\w)`;
}

export function wordPattern(names: readonly string[]): RegExp {
  return new RegExp(`(?<!\\w)${anyOf(names)}`);
}

export function wordsIn(text: string): string[] {
  return text.match(/[\w\u0080-\uFFFF]+/g) ?? [];
}
