const stringStops: Readonly<Record<string, RegExp>> = {
  '"': /["\\\r\n]/g,
  "'": /['\\\r\n]/g,
  '"""': /\\|"(?="")/g,
  "'''": /\\|'(?='')/g,
};

/** Where a string's text stops: at its closing quote or, if it has none, at the end of its line or of the file. */
export function endOfText(text: string, start: number, quote: string): number {
  const stops = stringStops[quote] as RegExp;
  stops.lastIndex = start;
  while (stops.test(text)) {
    const stop = stops.lastIndex - 1;
    if (text[stop] !== "\\") return stop;
    stops.lastIndex += text.startsWith("\r\n", stop + 1) ? 2 : 1;
  }
  return text.length;
}

/** The quote that opens a string: its mark once, or three times. */
export function quoteOpening(text: string, at: number): string {
  if (text[at] === '"') return text[at + 1] === '"' && text[at + 2] === '"' ? '"""' : '"';
  return text[at + 1] === "'" && text[at + 2] === "'" ? "'''" : "'";
}
