import type { z } from "zod";
import { selectors } from "../../rules/registry";
import { type Localized, say } from "../../text/localized";
import { didYouMean, unknownRule } from "../suggest";
import { configSchema, environmentSchema } from "./schema";

const table = say("a table", "表");

const typeNames: Readonly<Record<string, Localized>> = {
  string: say("a string in quotes", "带引号的字符串"),
  number: say("a number", "数字"),
  boolean: say("true or false", "true 或 false"),
  array: say("a list", "列表"),
  object: table,
  record: table,
};

/** The first fault, in one line. `nameOf` spells a path of keys as the user wrote it. */
export function describeIssue({ issues: [issue] }: z.ZodError, nameOf: (keys: readonly string[]) => string): Localized {
  const keys = issue?.path.filter((key) => typeof key === "string") ?? [];
  const name = nameOf(keys);
  const subject =
    typeof issue?.path.at(-1) === "number" ? say(`each item of ${name}`, `${name} 的每一项`) : say(name, `${name} `);
  const mustBe = ({ en, zh }: Localized): Localized => say(`${subject.en} must be ${en}`, `${subject.zh}必须是${zh}`);
  const noSuchRule = (rule: unknown): Localized => {
    const { en, zh } = unknownRule(
      String(rule),
      selectors.filter((each) => each !== rule),
    );
    return say(`${name}: ${en}`, `${name}：${zh}`);
  };
  switch (issue?.code) {
    case "unrecognized_keys": {
      const [key = ""] = issue.keys;
      if (keys[0] === "severity") return noSuchRule(key);
      const known = Object.keys((keys.length === 0 ? configSchema : environmentSchema).shape);
      const unknown = nameOf([...keys, key]);
      const hint = didYouMean(
        unknown,
        known.map((each) => nameOf([...keys, each])),
      );
      return say(`unknown key "${unknown}"${hint?.en ?? ""}`, `未知的键“${unknown}”${hint?.zh ?? ""}`);
    }
    case "invalid_type":
      return mustBe(typeNames[issue.expected] ?? say(issue.expected, issue.expected));
    case "invalid_value": {
      if (issue.values.includes("all")) return noSuchRule(issue.input);
      const values = issue.values.map((value) => JSON.stringify(value));
      const given = JSON.stringify(issue.input);
      return mustBe(say(`one of ${values.join(", ")}, not ${given}`, ` ${values.join("、")} 之一，而不是 ${given}`));
    }
    case "too_small":
      return mustBe(
        issue.origin === "number" ? say("above 0", "正数") : say("a string that is not empty", "非空字符串"),
      );
    default:
      return say(`${name} is not valid`, `${name} 无效`);
  }
}
