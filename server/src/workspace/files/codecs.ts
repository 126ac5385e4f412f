export const utf8 = "utf-8";

/**
 * iconv-lite's name for a codec, and the names that only Python has for it, in `encodings.aliases` or as a module.
 * They are spelt without punctuation, as iconv-lite compares names.
 */
const pythonNames: Readonly<Record<string, readonly string[]>> = {
  [utf8]: ["u8", "utf", "cp65001"],
  ascii: ["646", "iso646irv1991"],
  latin1: ["8859", "iso8859", "latin"],
  big5: ["big5tw", "xmactradchinese"],
  big5hkscs: ["hkscs"],
  cp858: ["ccsid00858", "cp00858", "csibm00858", "ibm00858", "pcmultilingual850euro"],
  cp861: ["cpis"],
  cp874: ["ms874"],
  cp949: ["uhc"],
  cp1125: ["cp866u", "ruscii"],
  eucjp: ["ujis", "cseucpkdfmtjapanese"],
  euckr: ["ksx1001", "xmackorean"],
  gb2312: ["eucgb2312cn", "xmacsimpchinese"],
  gb18030: ["gb180302000"],
  hproman8: ["cp1051"],
  maccenteuro: ["maclatin2", "maccentraleurope"],
  macromania: ["macromanian"],
  pt154: ["ptcp154", "cp154", "csptcp154", "cyrillicasian"],
  rk1048: ["kz1048"],
  shiftjis: ["xmacjapanese"],
  tis620: ["tis62025290"],
};

/** Codecs from bytes to bytes, or from text to text. iconv-lite would take the first two for encodings. */
const transforms = /^(hex|base64|bz2|quopri|quotedprintable|rot13|uu|zip|zlib)(codec)?$/;

/** Python looks for the declaration in ASCII, so no source file can be in one of these. */
const wide = /^(u|utf)(16|32)([bl]e)?$|^ucs[24]([bl]e)?$|^unicode(big|little)unmarked$/;

function bare(name: string): string {
  return name.replace(/[^a-z\d]/g, "");
}

/** The name to decode by, for the lower-case name in a coding line. */
export function codecNamed(declared: string): string {
  // IANA's aliases are the usual name after "cs". iconv-lite knows only the older ones.
  const name = declared.replace(/^cs(?=utf|windows|iso8859|gb(k|18030)|big5hkscs|koi8u|kz1048|tis620)/, "");
  // Python accepts Emacs's suffixes, as in utf-8-unix, on these two alone.
  if (/^utf[-_]?8([-_]|$)/.test(name)) return utf8;
  if (/^((iso[-_])?latin[-_]1|iso[-_]8859[-_]1)([-_]|$)/.test(name)) return "latin1";
  const key = bare(name);
  const alias = Object.keys(pythonNames).find((codec) => pythonNames[codec]?.includes(key));
  // The year of the standard, as in iso_8859_2_1987, names no other codec.
  return alias ?? name.replace(/^(iso[-_]8859[-_]\d+)[-_]\d{4}$/, "$1");
}

export function isTransform(name: string): boolean {
  return transforms.test(bare(name));
}

export function isWide(name: string): boolean {
  return wide.test(bare(name));
}
