/** A range of a text in UTF-16 units, end excluded. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Edit extends Span {
  readonly text: string;
}

export function replace({ start, end }: Span, text: string): Edit {
  return { start, end, text };
}

export function insert(offset: number, text: string): Edit {
  return { start: offset, end: offset, text };
}

export function contains(outer: Span, inner: Span): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

/** In text order, with repeats dropped. Insertions at one offset keep the order they came in. */
export function normalize(edits: readonly Edit[]): Edit[] {
  const distinct = new Map(edits.map((edit) => [`${edit.start}:${edit.end}:${edit.text}`, edit]));
  return [...distinct.values()].sort((a, b) => a.start - b.start || a.end - b.end);
}

/** The edits must be inside the text, and not overlap. */
export function applyEdits(text: string, edits: readonly Edit[]): string {
  let result = "";
  let copied = 0;
  for (const edit of normalize(edits)) {
    if (edit.start < copied) throw new Error(`Edits overlap at offset ${edit.start}`);
    if (edit.end > text.length) throw new Error(`An edit at offset ${edit.start} is outside the text`);
    result += text.slice(copied, edit.start) + edit.text;
    copied = edit.end;
  }
  return result + text.slice(copied);
}

/** Of spans in the order of their ends, the index of the first that ends at or after an offset. */
export function indexAt(spans: readonly Span[], offset: number): number {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((spans[middle] as Span).end < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function byEnd(a: Span, b: Span): number {
  return a.end - b.end;
}
