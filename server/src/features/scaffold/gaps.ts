import type { MutantId } from "../../facts/mutants";
import type { Recording } from "../../facts/recordings";
import { type Localized, say } from "../../text/localized";
import { wrongOf } from "../audit/mutants";
import { snakeCase } from "./subject";

/** What recorded tests leave out. */
export interface Gap {
  /** For a test of it. */
  readonly name: string;
  /** The case that is wanted. */
  readonly wanted: Localized;
  /**
   * The tests say too little without it, so it gets a blank. A detail gets a comment, since no test may be able to show
   * it: a cache that is not filled, or a branch for another vendor's device.
   */
  readonly isBlank: boolean;
}

const mostBlanks = 3;
const details: readonly MutantId["kind"][] = [
  "dropped-statement",
  "negated-condition",
  "dropped-assertion",
  "ignores-argument",
];

/** Fit for a string or a comment on one line. With `torch.` in it, the file would import that. */
function shortened(source: string): string {
  const plain = source.replace(/\btorch\.|[\\«»]/g, "").replaceAll('"', "'");
  return plain.length > 40 ? `${plain.slice(0, 37)}...` : plain;
}

export function gapsOf(api: string, { survivors = [], unreached = [], lines = [0, 0], isInherited }: Recording): Gap[] {
  const runsLittle = 2 * lines[0] < lines[1] && !isInherited;
  const gaps = [
    ...survivors.map((mutant): Gap => {
      const { en, zh } = wrongOf(api, { ...mutant, subject: mutant.subject && shortened(mutant.subject) });
      return {
        name: mutant.kind === "one-answer" ? "another_answer" : `catches_${mutant.kind.replaceAll("-", "_")}`,
        wanted: say(`a case that fails if ${en}`, `一个在 ${zh} 时会失败的用例`),
        isBlank: !details.includes(mutant.kind),
      };
    }),
    ...unreached.map(({ source, outcome }): Gap => {
      const words = shortened(source).match(/[A-Za-z]+/g) ?? [];
      const shown = `\`${shortened(source)}\``;
      return {
        name: [
          outcome ? "when" : "unless",
          ...words
            .filter((each) => each !== "self")
            .slice(0, 5)
            .map(snakeCase),
        ].join("_"),
        wanted: say(`a case in which ${shown} is ${outcome}`, `一个使 ${shown} 为${outcome ? "真" : "假"}的用例`),
        isBlank: runsLittle,
      };
    }),
  ];
  const blanks = gaps.filter(({ name, isBlank }, at) => isBlank && gaps.findIndex((each) => each.name === name) === at);
  return gaps.map((gap) => ({ ...gap, isBlank: blanks.slice(0, mostBlanks).includes(gap) }));
}
