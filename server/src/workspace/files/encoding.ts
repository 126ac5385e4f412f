import { Lines } from "../../text/lines";
import { say, UserError } from "../../text/localized";

const utf8 = "utf-8";

/** Few files are not UTF-8, and the tables are large. */
function iconv(): typeof import("iconv-lite") {
  return require("iconv-lite");
}

/** PEP 263: a comment on the first line, or on the second after a blank or comment line. */
function declaredEncoding(bytes: Buffer): string {
  const head = bytes.toString("latin1", 0, 1024);
  const declaration = /^(?:[ \t\f]*(?:#.*)?(?:\r\n?|\n))??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)/.exec(head);
  const name = declaration?.[1]?.toLowerCase() ?? utf8;
  // Python accepts Emacs's suffixes, as in utf-8-unix, on these two alone.
  if (/^utf[-_]?8([-_]|$)/.test(name)) return utf8;
  return /^(latin[-_]1|iso[-_]8859[-_]1)([-_]|$)/.test(name) ? "latin1" : name;
}

export function encode(text: string, encoding: string): Buffer {
  return encoding === utf8 ? Buffer.from(text) : iconv().encode(text, encoding);
}

/**
 * A file's text as Python reads it, with its BOM and line ends as they are. Encoding the text gives the same bytes
 * again, or the file is refused: so an edit to the text changes no other byte.
 */
export function decode(bytes: Buffer): { text: string; encoding: string } {
  if (bytes.includes(0)) throw notText(bytes);
  const encoding = declaredEncoding(bytes);
  if (encoding !== utf8 && !iconv().encodingExists(encoding)) {
    throw new UserError(say(`it declares the unknown encoding "${encoding}"`, `声明了未知的编码“${encoding}”`));
  }
  const text = encoding === utf8 ? bytes.toString() : iconv().decode(bytes, encoding);
  const again = encode(text, encoding);
  if (!again.equals(bytes)) throw undecodable(bytes, again, encoding);
  return { text, encoding };
}

function notText(bytes: Buffer): UserError {
  return new UserError(
    /^(fffe|feff)/.test(bytes.toString("hex", 0, 2))
      ? say(
          "it is saved as UTF-16, which Python cannot read; save it as UTF-8",
          "文件以 UTF-16 保存，Python 无法读取；请另存为 UTF-8",
        )
      : say("it holds NUL bytes, so it is not a text file", "文件含有 NUL 字节，不是文本文件"),
  );
}

function undecodable(bytes: Buffer, again: Buffer, encoding: string): UserError {
  const differs = bytes.findIndex((byte, index) => byte !== again[index]);
  const line = new Lines(bytes.toString("latin1", 0, differs < 0 ? bytes.length : differs)).count;
  return new UserError(
    say(
      `line ${line} is not valid ${encoding}; save the file as UTF-8, or declare its encoding on line 1, as in "# coding: gbk"`,
      `第 ${line} 行不是有效的 ${encoding}；请将文件另存为 UTF-8，或在第 1 行声明其编码，如“# coding: gbk”`,
    ),
  );
}
