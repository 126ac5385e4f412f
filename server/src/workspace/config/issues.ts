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

/** One fault of a configuration: the keys that lead to it and, in a list, the item. */
export interface Fault {
  readonly keys: readonly string[];
  readonly item?: string | undefined;
  readonly message: Localized;
}

/** Spells a path of keys as the user wrote it. */
export type NameOf = (keys: readonly string[]) => string;

export function faultsIn({ issues }: z.ZodError, nameOf: NameOf): Fault[] {
  return issues.flatMap((issue): Fault[] => {
    const keys = issue.path.filter((key) => typeof key === "string");
    if (issue.code === "unrecognized_keys") {
      return issue.keys.map((key) => ({
        keys: [...keys, key],
        message: describe({ ...issue, keys: [key] }, keys, nameOf),
      }));
    }
    const item = typeof issue.path.at(-1) === "number" ? String(issue.input) : undefined;
    return [{ keys, item, message: describe(issue, keys, nameOf) }];
  });
}

/** TOML reads `[environments.v2.7.1]` as tables within tables. This gives the `7.1`, from the table at `v2`. */
function restOfName(table: unknown): string[] {
  const entries = typeof table === "object" && table !== null ? Object.entries(table) : [];
  const inner = entries.find(
    ([key, value]) => !(key in environmentSchema.shape) && typeof value === "object" && !Array.isArray(value),
  );
  return inner ? [inner[0], ...restOfName(inner[1])] : [];
}

function describe(issue: z.core.$ZodIssue, keys: readonly string[], nameOf: NameOf): Localized {
  const name = nameOf(keys);
  const subject =
    typeof issue.path.at(-1) === "number" ? say(`each item of ${name}`, `${name} 的每一项`) : say(name, `${name} `);
  const mustBe = ({ en, zh }: Localized): Localized => say(`${subject.en} must be ${en}`, `${subject.zh}必须是${zh}`);
  const noSuchRule = (rule: unknown): Localized => {
    const { en, zh } = unknownRule(
      String(rule),
      selectors.filter((each) => each !== rule),
    );
    return say(`${name}: ${en}`, `${name}：${zh}`);
  };
  switch (issue.code) {
    case "unrecognized_keys": {
      const [key = ""] = issue.keys;
      if (keys[0] === "severity") return noSuchRule(key);
      const rest = keys.length === 2 && /^\d/.test(key) ? restOfName({ [key]: issue.input?.[key] }) : [];
      if (rest.length > 0) {
        const quoted = `[${nameOf(["environments"])}."${[keys[1], ...rest].join(".")}"]`;
        return say(`an environment's name has dots; quote it: ${quoted}`, `环境名称含有点号；请加上引号：${quoted}`);
      }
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
