import { z } from "zod";
import { applyEdits, type Edit } from "../../text/edits";
import { type PrivateNames, privateKinds } from "./observation";

type Kind = (typeof privateKinds)[number];

/** What gives a person or a machine away, whoever's it is. */
const shapes: readonly (readonly [label: string, pattern: RegExp, holds?: (text: string) => boolean])[] = [
  ["<python>", /(?<![\w.~/-])\/[^\s"':]+(?=\/lib(64)?\/python\d)/g],
  ["<home>", /(?<![\w.~-])((\/[\w.-]+)*?\/(home\d*|Users)\/[^\s/"':]+|\/root(?![\w.-]))|\b[A-Z]:\\+Users\\+[^\\\s]+/g],
  ["<address>", /(?<![\d.])\d{1,3}(\.\d{1,3}){3}(?!\.?\d)|\b[\da-f]{2}(:[\da-f]{2}){5}\b/gi],
  [
    "<address>",
    /\b[\da-f]{4}(:[\da-f]{0,4}){2,7}(?![\w:])/gi,
    (text: string): boolean => z.ipv6().safeParse(text).success,
  ],
  ["<host>", /(?<=:\/\/)[^\s/"']+|(?<![\w.+-])[\w.+-]+@[a-z\d][\w.-]*/gi],
];

/** A runner cuts the middle out of a long value, and what is left of a token is still a secret. */
const shortestPiece = 8;

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** The forms in which a private text may stand in a run's output. */
function patternsOf(kind: Kind, name: string): string[] {
  // Everybody has these folders.
  if (/^(\/(usr(\/local)?|tmp)?)?\/?$/.test(name)) return [];
  // In a container everyone is root, and `test_root_level` gives nobody away.
  if (kind === "user" && name === "root") return ["\\broot\\b"];
  const isPath = name.startsWith("/");
  const word = (text: string): string => `(?<![A-Za-z\\d])${escaped(text)}(?![A-Za-z\\d])`;
  if (kind !== "env") return [isPath ? `(?<![\\w.-])${escaped(name)}(?![\\w.-])` : word(name)];
  // A switch or a card's number hides nothing, and stands in every log for other things.
  if (/^[\d,.\s]{0,3}$/.test(name)) return [];
  const quoted = JSON.stringify(name).slice(1, -1);
  const parts = [name, quoted, ...name.split(isPath ? /[:\r\n]/ : /[\r\n]/).filter((part) => part.length > 3)];
  const starts = isPath ? [] : [...Array(Math.max(name.length - shortestPiece + 1, 0)).keys()];
  const pieces = starts.map((at) => name.slice(at, at + shortestPiece));
  return [...new Set([...parts, ...pieces])].map((each) => (each.length < 6 ? word(each) : escaped(each)));
}

function placesOf(text: string, kind: Kind, name: string): Edit[] {
  return patternsOf(kind, name)
    .flatMap((pattern) => [...text.matchAll(new RegExp(pattern, kind === "host" ? "gi" : "g"))])
    .map(({ 0: found, index }) => ({ start: index, end: index + found.length, text: `<${kind}>` }));
}

/** Those of some names that a text holds. */
export function privateNamesIn(text: string, all: readonly PrivateNames[]): PrivateNames {
  const held = (kind: Kind): string[] =>
    [...new Set(all.flatMap((names) => names[kind] ?? []))].filter((name) =>
      patternsOf(kind, name).some((pattern) => new RegExp(pattern, "i").test(text)),
    );
  return Object.fromEntries(privateKinds.map((kind) => [kind, held(kind)]).filter(([, names]) => names?.length));
}

/** A text for the public, with a label such as `<host>` in the place of each private part. */
export function redacted(text: string, all: readonly PrivateNames[]): string {
  const named = all.flatMap((names) =>
    privateKinds.flatMap((kind) => (names[kind] ?? []).flatMap((name) => placesOf(text, kind, name))),
  );
  const shaped = shapes.flatMap(([label, pattern, holds]) =>
    [...text.matchAll(pattern)]
      .filter(([found]) => holds?.(found) ?? true)
      .map(({ 0: found, index }) => ({ start: index, end: index + found.length, text: label })),
  );
  const edits: Edit[] = [];
  for (const edit of [...named, ...shaped].sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = edits.at(-1);
    if (last && edit.start < last.end) edits[edits.length - 1] = { ...last, end: Math.max(last.end, edit.end) };
    else edits.push(edit);
  }
  return applyEdits(text, edits);
}
