import { nameOf } from "../domain/devices";
import { join } from "../domain/join";
import { optionsOf, retyped, text, unknown, type Value } from "../domain/values";

/** Two strings one after the other, for each string that the first may be. */
export function concatenated(first: Value, second: Value): Value {
  return join(
    optionsOf(first).map((option) => {
      const head = nameOf(option);
      if (!head) return text("", false);
      if (head.text === "" && head.isWhole)
        return second.kind === "union" || nameOf(second) ? stringOf(second) : text("", false);
      const tail = head.isWhole && head.text.length < 200 ? nameOf(second) : undefined;
      return retyped(head, head.text + (tail?.text ?? ""), tail?.isWhole ?? false);
    }),
  );
}

/** `str(value)`. */
export function stringOf(value: Value): Value {
  return join(optionsOf(value).map((option) => nameOf(option) ?? text("", false)));
}

/** What is left for sure of a `%` or `format` template. */
export function filledIn(template: Value, marker: string, first: Value | undefined): Value {
  return join(
    optionsOf(template).map((option) => {
      if (option.kind !== "text") return unknown;
      const field = /^(%s|\{0?\})/.exec(option.text)?.[0];
      const fixed = (from: number): string => option.text.slice(from).split(marker)[0] ?? "";
      if (field && first) return concatenated(stringOf(first), text(fixed(field.length), false));
      return retyped(option, fixed(0), false);
    }),
  );
}
