import { needsAttention, outcomeTable, type PortReport, type PortResult, remarksOn } from "../features/port/outcome";
import { codeBlock } from "../features/pr/markdown";
import type { PortAnswer } from "../protocol";
import { type Language, say } from "../text/localized";
import { asMarkdown, markdownTable } from "./markdown";
import { uriOf } from "./uris";

export function portAnswer({ summary, warnings, results }: PortReport, language: Language): PortAnswer {
  const pushCommands = results.flatMap(({ push }) => push ?? []);
  const page = [
    ...warnings.map((warning) => `**${asMarkdown(warning[language])}**`),
    asMarkdown(summary[language]),
    markdownTable(outcomeTable(results).map((row) => row.map((cell) => cell[language]))),
    ...(pushCommands.length > 0 ? [codeBlock(pushCommands.join("\n"))] : []),
    ...results.flatMap((result) => sectionOf(result, language)),
  ];
  const troubled = results.filter(needsAttention).map(({ branch }) => branch);
  const tally = say(
    `Branches ported: ${pushCommands.length} of ${results.length}.${troubled.length > 0 ? ` Look at ${troubled.join(", ")}.` : ""}`,
    `${results.length} 个分支中有 ${pushCommands.length} 个已移植。${troubled.length > 0 ? `请查看 ${troubled.join("、")}。` : ""}`,
  );
  return {
    page: page.join("\n\n"),
    summary: [...warnings, tally].map((each) => each[language]).join(" "),
    needsAttention: troubled.length > 0 || warnings.length > 0,
    pushCommands,
    drafts: results.flatMap(({ branch, draft }) => (draft ? [{ branch, uri: uriOf(draft) }] : [])),
  };
}

function sectionOf(result: PortResult, language: Language): string[] {
  const { branch, draft } = result;
  const lines = remarksOn(result, undefined).map((remark) => asMarkdown(remark[language]));
  // The preview refuses a `file:` link, and opens an absolute path.
  if (draft) lines.push(`[${say("Pull request draft", "PR 草稿")[language]}](<${new URL(uriOf(draft)).pathname}>)`);
  return lines.length === 0 ? [] : [`## ${asMarkdown(branch)}`, lines.map((line) => `- ${line}`).join("\n")];
}
