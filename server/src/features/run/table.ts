import { type Language, say } from "../../text/localized";
import { type Judgement, verdictNames } from "./verdict";

export interface TableRow extends Judgement {
  readonly environment: string;
  readonly release: string | undefined;
}

/** Release by result, under a row of headings. */
export function resultTable(rows: readonly TableRow[], language: Language): string[][] {
  const headings = [say("Release", "版本"), say("Environment", "环境"), say("Result", "结果"), say("Detail", "详情")];
  return [
    headings.map((heading) => heading[language]),
    ...rows.map(({ release, environment, verdict, detail }) => [
      release ?? "-",
      environment,
      verdictNames[verdict][language],
      detail[language],
    ]),
  ];
}
