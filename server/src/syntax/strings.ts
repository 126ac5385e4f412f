const stringStops: Readonly<Record<string, RegExp>> = {
  '"': /["\\\r\n]/g,
  "'": /['\\\r\n]/g,
  '"""': /\\|"(?="")/g,
  "'''": /\\|'(?='')/g,
};

/** Where a string's text stops: at its closing quote or, if it has none, at the end of its line or of the file. */
export function endOfText(text: string, start: number, quote: string): number {
  const nested = hasFields(text, start - quote.length) ? endOfFormatted(text, start, quote, 0) : undefined;
  return nested ?? endOfPlain(text, start, quote);
}

function hasFields(text: string, quoteAt: number): boolean {
  const mayHavePrefix = "fFtTrR".includes(text[quoteAt - 1] ?? " ");
  return mayHavePrefix && /(?<!\w)(r?[ft]|[ft]r)$/i.test(text.slice(Math.max(0, quoteAt - 3), quoteAt));
}

/** A field that is longer, or nests deeper, is taken to be half typed. */
const [maxFieldLength, maxFieldDepth] = [2000, 10];

/** Since Python 3.12 a field may hold any string, also one in the same quotes. Undefined unless all is closed. */
function endOfFormatted(text: string, start: number, quote: string, depth: number): number | undefined {
  for (let at: number | undefined = start; at !== undefined && at < text.length; ) {
    const character = text[at];
    if (text.startsWith(quote, at)) return at;
    if (quote.length === 1 && (character === "\n" || character === "\r")) return undefined;
    if (character === "\\") at += text[at + 1] === "{" ? 1 : text.startsWith("\r\n", at + 1) ? 3 : 2;
    else if (character === "{") at = text[at + 1] === "{" ? at + 2 : afterField(text, at + 1, depth);
    else at++;
  }
  return undefined;
}

function afterField(text: string, start: number, depth: number): number | undefined {
  let open = 0;
  let isInFormat = false;
  for (let at = start; at < Math.min(text.length, start + maxFieldLength) && depth < maxFieldDepth; at++) {
    const character = text.charAt(at);
    if (character === "}" && open === 0) return at + 1;
    if (isInFormat && (character === "\n" || character === "\r")) return undefined;
    if (isInFormat ? character === "{" : "([{".includes(character)) open++;
    else if (isInFormat ? character === "}" : ")]}".includes(character)) open--;
    else if (character === ":" && open === 0) isInFormat = true;
    else if ((character === '"' || character === "'") && (!isInFormat || open > 0)) {
      const quote = quoteOpening(text, at);
      const from = at + quote.length;
      const end = hasFields(text, at) ? endOfFormatted(text, from, quote, depth + 1) : endOfPlain(text, from, quote);
      if (end === undefined || text[end] !== character) return undefined;
      at = end + quote.length - 1;
    }
  }
  return undefined;
}

function endOfPlain(text: string, start: number, quote: string): number {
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
