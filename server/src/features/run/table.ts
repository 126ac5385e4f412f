import { type Language, say } from "../../text/localized";
import { type Judgement, verdictNames } from "./verdict";

export interface TableRow extends Judgement {
  readonly environment: string;
  readonly release: string | undefined;
  /** It ran on the stand-in, and on no NPU. */
  readonly dryRun?: boolean;
}

export function placeOf({ environment, dryRun }: Pick<TableRow, "environment" | "dryRun">, language: Language): string {
  return dryRun ? say("dry run", "模拟运行")[language] : environment;
}

/** Release by result, under a row of headings. */
export function resultTable(rows: readonly TableRow[], language: Language): string[][] {
  const headings = [say("Release", "版本"), say("Environment", "环境"), say("Result", "结果"), say("Detail", "详情")];
  return [
    headings.map((heading) => heading[language]),
    ...rows.map(({ release, verdict, detail, ...place }) => [
      release ?? "-",
      placeOf(place, language),
      verdictNames[verdict][language],
      detail[language],
    ]),
  ];
}
