import { diffArrays } from "diff";
import type { ShownFinding } from "../../../engine/finding";
import { groupedBy } from "../../../text/grouping";
import { Lines } from "../../../text/lines";

export interface Checked {
  readonly text: string;
  readonly findings: readonly ShownFinding[];
}

interface Located {
  readonly finding: ShownFinding;
  /** The rule and the code that it points at. */
  readonly fault: string;
  readonly line: string;
  /** The same number in both texts for an unchanged line, and for a run of edited lines. */
  readonly place: number | undefined;
}

/** From the surest match to the loosest: an untouched line, a moved line, a line edited around the fault. */
const identities: readonly ((located: Located) => string)[] = [
  ({ fault, line, place }: Located): string => `${fault}\n${place}\n${line}`,
  ({ fault, line }: Located): string => `${fault}\n${line}`,
  ({ fault, place }: Located): string => `${fault}\n${place}`,
];

/** A diff takes time by the square of this. Past it, the whole file counts as one run of edited lines. */
const maxEditLength = 3000;

/** The findings of a text that are not those of its earlier version. Each old finding accounts for one new one. */
export function newFindings(before: Checked, after: Checked): ShownFinding[] {
  const [oldPlaces, newPlaces] = placesOf(linesOf(before.text), linesOf(after.text));
  let old = locate(before, oldPlaces);
  let fresh = locate(after, newPlaces);
  for (const identity of identities) {
    const unclaimed: Map<string, Located[]> = groupedBy(old, identity);
    fresh = fresh.filter((each) => !unclaimed.get(identity(each))?.shift());
    old = [...unclaimed.values()].flat();
  }
  return fresh.map(({ finding }) => finding);
}

/** Indentation, spacing and the kind of quotes are what a formatter changes. */
function squeezed(code: string): string {
  return code.replace(/\s+/g, "").replaceAll("'", '"');
}

function linesOf(text: string): string[] {
  return text.split(/\r\n?|\n/).map(squeezed);
}

function placesOf(oldLines: string[], newLines: string[]): [number[], number[]] {
  const oldPlaces: number[] = [];
  const newPlaces: number[] = [];
  let place = 0;
  for (const { added, removed, count } of diffArrays(oldLines, newLines, { maxEditLength }) ?? []) {
    for (let line = 0; line < count; line++) {
      const unchanged = !added && !removed;
      if (unchanged) place++;
      if (!added) oldPlaces.push(place);
      if (!removed) newPlaces.push(place);
      if (unchanged) place++;
    }
  }
  return [oldPlaces, newPlaces];
}

function locate({ text, findings }: Checked, places: readonly number[]): Located[] {
  const lines = new Lines(text);
  return findings.map((finding) => {
    const { line } = lines.positionAt(finding.start);
    const code = text.slice(finding.start, Math.min(finding.end, lines.startOf(line + 1)));
    const fault = `${finding.rule} ${finding.severity} ${squeezed(code)}`;
    return { finding, fault, line: squeezed(lines.textOf(line)), place: places[line] };
  });
}
