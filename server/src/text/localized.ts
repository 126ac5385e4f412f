export type Language = "en" | "zh";

/** Something that the product shows. Both languages stand side by side, so neither can be forgotten. */
export type Localized = Readonly<Record<Language, string>>;

export function say(en: string, zh: string): Localized {
  return { en, zh };
}

/** Sentences in a row. Chinese puts no space between them. */
export function sentences(...parts: readonly (Localized | undefined)[]): Localized {
  const present = parts.filter((part) => part !== undefined);
  return say(present.map((part) => part.en).join(" "), present.map((part) => part.zh).join(""));
}

/** The language for a locale such as `zh-cn` or `zh_CN.UTF-8`. */
export function languageOf(locale: string | undefined): Language {
  return /^zh(?![a-z])/i.test(locale ?? "") ? "zh" : "en";
}

/** A failure that the user can mend: it is shown as one line, with no stack. */
export class UserError extends Error {
  constructor(
    readonly text: Localized,
    /** The option that would let the command go on. An editor asks the user for it. */
    readonly lacks?: string,
  ) {
    super(text.en);
  }
}
