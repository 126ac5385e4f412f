import { parse, TomlError } from "smol-toml";
import { type Localized, say } from "../../text/localized";
import { fileError } from "../files/errors";

/** Throws a UserError that names the file, the line and, where the parser's words would not lead to it, the cure. */
export function readToml(file: string, text: string): Record<string, unknown> {
  const source = text.replace(/^\uFEFF/, "");
  try {
    return parse(source);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = error.message.replace(/^Invalid TOML document: |\n.*/gs, "");
    const hint = hintFor(cause, source.split(/\r?\n/)[error.line - 1] ?? "");
    throw fileError(
      file,
      say(
        `line ${error.line} is not valid TOML: ${cause}${hint.en}`,
        `第 ${error.line} 行不是有效的 TOML：${cause}${hint.zh}`,
      ),
    );
  }
}

function hintFor(cause: string, line: string): Localized {
  if (line.includes("\r")) return say("; end its lines in LF or CRLF, not CR", "；请使用 LF 或 CRLF 换行，而不是 CR");
  if (cause.includes("escape")) return say("; write a Windows path in 'single quotes'", "；Windows 路径请用单引号括起");
  // A Chinese input method, or a web page, gives spaces and punctuation that look like TOML's own.
  const stray = /(?![ -~])[\p{Z}\p{P}\p{S}\p{Cf}]/u.exec(line.replace(/"(?:[^"\\]|\\.)*"?|'[^']*'?|#.*/g, ""))?.[0];
  if (stray === undefined) return say("", "");
  const code = `U+${stray.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  return say(`; retype '${stray}' (${code}) in ASCII`, `；请把 '${stray}'（${code}）改为英文半角字符`);
}
