import { parse, TomlError } from "smol-toml";
import { type Localized, say } from "../../text/localized";
import { orNothing } from "../files/tree";
import { configError, type Mistake } from "./mistakes";

/** Throws a UserError that names the file, the line and, where the parser's words would not lead to it, the cure. */
export function readToml(file: string, text: string): Record<string, unknown> {
  const source = text.replace(/^\uFEFF/, "");
  try {
    return parse(source);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = error.message.replace(/^Invalid TOML document: |\n.*/gs, "");
    const line = source.split(/\r?\n/)[error.line - 1] ?? "";
    const hint = hintFor(cause, line);
    const message = say(
      `line ${error.line} is not valid TOML: ${cause}${hint.en}`,
      `第 ${error.line} 行不是有效的 TOML：${cause}${hint.zh}`,
    );
    throw configError(file, [{ ...spanIn(line, line.trim()), line: error.line - 1, message }]);
  }
}

function spanIn(line: string, word: string): Pick<Mistake, "start" | "end"> {
  const start = line.indexOf(word);
  return { start, end: start + Math.max(word.length, 1) };
}

/**
 * Where a valid document sets a key, or the item of it that holds `word`. The parser keeps no places, so this looks
 * for the first lines that give the key when parsed alone.
 */
export function placeOfKey(text: string, keys: readonly string[], word?: string): Omit<Mistake, "message"> {
  const lines = text.replace(/^\uFEFF/, "").split(/\r?\n/);
  let first = 0;
  for (let end = 1; end <= lines.length; end++) {
    const document = orNothing(() => parse(lines.slice(0, end).join("\n")))();
    if (!document) continue;
    if (keys.reduce<unknown>((value, key) => (value as Record<string, unknown>)?.[key], document) !== undefined) {
      const statement = lines.slice(first, end).map((line) => line.replace(/^\s*#.*/, ""));
      const words = [`"${word}"`, `'${word}'`, keys.at(-1) ?? "", lines[first]?.trim() ?? ""];
      const shown = words.find((each) => statement.some((line) => line.includes(each))) ?? "";
      const offset = statement.findIndex((line) => line.includes(shown));
      return { line: first + offset, ...spanIn(statement[offset] ?? "", shown) };
    }
    first = end;
  }
  return { line: 0, start: 0, end: 1 };
}

/** For a version, a name or a path that stands bare. */
function quotingHint(line: string): Localized {
  const [, key, value] =
    /([\w-]+)\s*=\s*(\d+(?:\.\w+){2,}|(?!(?:true|false|yes|no)\b)(?:[a-z/~.]|\d+[a-z])[^\s,}#"']*)/i.exec(
      line.replace(/"(?:[^"\\]|\\.)*"?|'[^']*'?|#.*/g, '""'),
    ) ?? [];
  if (value === undefined) return say("", "");
  const quoted = `${key} = ${JSON.stringify(value)}`;
  return say(`; quote it: ${quoted}`, `；请加上引号：${quoted}`);
}

function hintFor(cause: string, line: string): Localized {
  if (line.includes("\r")) return say("; end its lines in LF or CRLF, not CR", "；请使用 LF 或 CRLF 换行，而不是 CR");
  if (cause.includes("escape")) return say("; write a Windows path in 'single quotes'", "；Windows 路径请用单引号括起");
  // A Chinese input method, or a web page, gives spaces and punctuation that look like TOML's own.
  const stray = /(?![ -~])[\p{Z}\p{P}\p{S}\p{Cf}]/u.exec(line.replace(/"(?:[^"\\]|\\.)*"?|'[^']*'?|#.*/g, ""))?.[0];
  if (stray === undefined) return quotingHint(line);
  const code = `U+${stray.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  return say(`; retype '${stray}' (${code}) in ASCII`, `；请把 '${stray}'（${code}）改为英文半角字符`);
}
