import { say, UserError } from "../../text/localized";
import type { Api, Catalog } from "../api/catalog";
import { isIdentifier, leafOf } from "../api/names";
import type { PullRequestFacts } from "./facts";
import { distinct } from "./subjects";

const issues = "https://gitcode.com/Ascend/pytorch/issues/";

/** The address of an issue that is given by that, or by its number. Throws a UserError for anything else. */
export function issueLink(typed: string): string {
  const number = /^[#＃]?(\d+)$/.exec(typed.trim())?.[1];
  if (number) return issues + number;
  if (/^https:\/\/[^\s<>]+$/.test(typed.trim())) return typed.trim();
  const shown = JSON.stringify(typed);
  throw new UserError(say(`${shown} is no issue's number or address`, `${shown} 不是 issue 的编号或链接`));
}

/** The one issue that some commit messages link to. */
export function issueIn(messages: string): string | undefined {
  const [link, other] = new Set(messages.match(new RegExp(`${issues.replaceAll(".", "\\.")}\\d+`, "g")));
  return other === undefined ? link : undefined;
}

/** The words of commit titles that look like code, and are not the name of a file, a test or a project. */
export function codeWordsIn(titles: string): string[] {
  const isNoApi = /\.(py|patch)$|^(test_\w+|PyTorch|torch_npu|transfer_to_npu)$/;
  return (titles.match(/\w+(\.\w+)*/g) ?? []).filter(
    (word) => word.split(".").every(isIdentifier) && /[._]|[a-z][A-Z]/.test(word) && !isNoApi.test(word),
  );
}

/** The APIs that some words name. One with no dot must be of an API in `used`, or of one alone. */
export function apisNamedBy(words: readonly string[], used: readonly Api[], catalog: Catalog): Api[] {
  const named = words.flatMap((word) => {
    const api = catalog.lookUp(word);
    if (catalog.knows(api)) return api.name.includes(".") && api.definition?.kind !== "module" ? [api] : [];
    // A private name is known only by its use.
    const fits = used.filter(({ name }) => `.${name}`.endsWith(`.${word}`));
    return fits
      .slice(0, 1)
      .map((each) => (each.definedOn ? catalog.resolve(`${each.definedOn}.${leafOf(word)}`) : each));
  });
  return distinct(named);
}

interface Titled extends Pick<PullRequestFacts, "branch"> {
  readonly files: readonly Pick<PullRequestFacts["files"][number], "path" | "target">[];
  readonly apis: readonly { readonly api: Api }[];
}

/** As most merged ones are: the branch, the type, and what is tested. */
export function titleOf({ branch, files, apis }: Titled): string {
  const names = apis.map(({ api }) => api.name);
  const outer = names.filter((name) => !names.some((each) => name.startsWith(`${each}.`)));
  const all = outer.length > 0 ? outer : [...new Set(files.map(({ path, target }) => target ?? path))];
  const subject = all.length > 2 ? `${all[0]} and ${all.length - 1} more` : all.join(" and ");
  const isAdaptation = files.every(({ target }) => target !== undefined);
  const what = isAdaptation ? `adapt upstream tests of ${subject} for NPU` : `add test cases for ${subject}`;
  return `${branch ? `[${branch}] ` : ""}test: ${what}`.replace(/[\r\n]/g, " ");
}
