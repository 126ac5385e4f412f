const width = 120;
const closers: Readonly<Record<string, string>> = { "(": ")", "[": "]", "{": "}" };

export interface TestMethod {
  /** Without `test_`. */
  readonly name: string;
  readonly body: readonly string[];
}

export function indented(lines: readonly string[]): string[] {
  return lines.map((line) => line && `    ${line}`);
}

export function unique(name: string, separator: string, isTaken: (name: string) => boolean): string {
  let free = name;
  for (let count = 2; isTaken(free); count++) free = `${name}${separator}${count}`;
  return free;
}

/** A variable's name wherever it is one: not as an attribute, nor as a keyword. Strings are for the caller to skip. */
export function variablePattern(name: string): RegExp {
  return new RegExp(`(?<![\\w.«:"])${name}(?![\\w"]|=(?!=))`, "g");
}

/** The line with its strings, and all that is inside its outermost brackets, blanked out. */
function outline(line: string): string {
  let depth = 0;
  return line
    .replace(/"(?:[^"\\]|\\.)*"/g, (text) => "_".repeat(text.length))
    .replace(/./gs, (character) => {
      if (")]}".includes(character)) depth--;
      const shown = depth > 0 ? "_" : character;
      if (Object.hasOwn(closers, character)) depth++;
      return shown;
    });
}

function itemsOf(content: string): string[] {
  const shape = outline(content).replace(/\blambda\b[^:]*:| for .*/g, (text) => "_".repeat(text.length));
  const starts = [0, ...[...shape.matchAll(/, /g)].map(({ index }) => index + 2)];
  return starts.map((start, index) => content.slice(start, (starts[index + 1] ?? content.length + 2) - 2));
}

/** Breaks a long line inside its longest pair of brackets, as Black would. Short items fill their lines. */
export function wrapped(line: string): string[] {
  if (line.length <= width || /^\s*(#|""")/.test(line)) return [line];
  const [pair] = [...outline(line).matchAll(/[([{]_+[)\]}]/g)].sort((a, b) => b[0].length - a[0].length);
  if (!pair) return [line];
  const margin = /^ */.exec(line)?.[0] ?? "";
  const inner = `${margin}    `;
  const end = pair.index + pair[0].length - 1;
  const content = line.slice(pair.index + 1, end);
  const items = itemsOf(content);
  const rows: string[] = [];
  if (items.length === 1 || inner.length + content.length <= width) rows.push(inner + content);
  else {
    const fills = items.every((item) => item.length < 20);
    for (const item of items) {
      const last = rows.at(-1);
      if (fills && last && last.length + item.length + 2 <= width) rows[rows.length - 1] = `${last} ${item},`;
      else rows.push(`${inner}${item},`);
    }
  }
  return [line.slice(0, pair.index + 1), ...rows.flatMap(wrapped), margin + line.slice(end)];
}

/** A recorded loop over dtypes has a wider tolerance for those of half precision. */
export function withoutTolerance(code: string): string {
  return code.replace(/^ *tolerance = .*\n|, atol=(tolerance|4e-3), rtol=\1/gm, "");
}
