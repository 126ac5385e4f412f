import { isUtf8 } from "node:buffer";
import { Lines } from "../../text/lines";
import { type Localized, say, UserError } from "../../text/localized";
import { codecNamed, isTransform, isWide, utf8 } from "./codecs";

/** Few files are not UTF-8, and the tables are large. */
function iconv(): typeof import("iconv-lite") {
  return require("iconv-lite");
}

/** PEP 263: a comment on the first line, or on the second after a blank or comment line. */
function declaredEncoding(bytes: Buffer): string {
  const head = bytes.toString("latin1", 0, 1024);
  const declaration = /^(?:[ \t\f]*(?:#.*)?(?:\r\n?|\n))??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)/.exec(head);
  return declaration?.[1] === undefined ? utf8 : codecNamed(declaration[1].toLowerCase());
}

function assertReadable(encoding: string): void {
  const refusal = ({ en, zh }: Localized): UserError =>
    new UserError(
      say(
        `it declares ${en}; correct the coding line, or remove it and save the file as UTF-8`,
        `声明了${zh}；请修正编码声明，或将其删除并把文件另存为 UTF-8`,
      ),
    );
  if (isTransform(encoding)) {
    throw refusal(say(`"${encoding}", which is not a text encoding`, `“${encoding}”，但它不是文本编码`));
  }
  if (isWide(encoding)) {
    throw refusal(
      say(`"${encoding}", in which Python cannot read source code`, `“${encoding}”，但 Python 无法读取该编码的源码`),
    );
  }
  if (!iconv().encodingExists(encoding)) {
    throw refusal(say(`the unknown encoding "${encoding}"`, `未知的编码“${encoding}”`));
  }
}

export function encode(text: string, encoding: string): Buffer {
  return encoding === utf8 ? Buffer.from(text) : iconv().encode(text, encoding);
}

/** The first character of a text that the encoding which it declares does not have. */
export function lackedCharacter(
  text: string,
  encoding: string = declaredEncoding(Buffer.from(text)),
): string | undefined {
  if (encoding === utf8 || !iconv().encodingExists(encoding)) return undefined;
  const characters = [...new Set(text.replace(/^\uFEFF/, ""))];
  return characters.find((each) => iconv().decode(encode(each, encoding), encoding) !== each);
}

/** Throws a UserError where saving would turn a character into `?`. */
export function assertEncodable(text: string, encoding?: string): void {
  const lacked = lackedCharacter(text, encoding);
  if (lacked === undefined) return;
  throw new UserError(
    say(
      `the file's declared coding has no "${lacked}"; remove the coding line and save the file as UTF-8`,
      `文件声明的编码中没有“${lacked}”；请删除编码声明，并将文件另存为 UTF-8`,
    ),
  );
}

/**
 * A file's text as Python reads it, with its BOM and line ends as they are. Encoding the text gives the same bytes
 * again, or the file is refused: so an edit to the text changes no other byte.
 */
export function decode(bytes: Buffer): { text: string; encoding: string } {
  if (bytes.includes(0)) throw notText(bytes);
  const encoding = declaredEncoding(bytes);
  if (encoding === utf8 && isUtf8(bytes)) return { text: bytes.toString(), encoding };
  if (encoding !== utf8) assertReadable(encoding);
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
