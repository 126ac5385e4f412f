import { type DtypeNote, hardwareName, type SupportEntry } from "../../facts/support";

const dtypePattern = "(?:bf16|fp\\d+|u?int\\d+|bool|complex\\d+)";

/** "[hardware:] [`argument`] (only) supports dtype, dtype...", at the start of a line. */
const dtypeLimit = new RegExp(
  `^(?<hardware>(?:<term>[^<]*</term>[、/]?)+：)?(?<names>(?:\`\\w+\`[、，和]?)*)仅?支持(?<dtypes>${dtypePattern}(?:[，、和,] ?${dtypePattern})*)`,
);

const cpuFallback = /(可能)?回退至CPU执行/;

function torchDtype(written: string): string {
  return written.replace("bf", "bfloat").replace("fp", "float");
}

function dtypeNotesIn(line: string): DtypeNote[] {
  const { hardware, names = "", dtypes } = dtypeLimit.exec(line)?.groups ?? {};
  if (dtypes === undefined) return [];
  const limit = {
    dtypes: (dtypes.match(/\w+/g) ?? []).map(torchDtype),
    ...(hardware && { hardware: [...hardware.matchAll(/<term>([^<]*)/g)].map(([, name = ""]) => hardwareName(name)) }),
  };
  return names.match(/\w+/g)?.map((argument) => ({ argument, ...limit })) ?? [limit];
}

/** The facts in an entry's note, with none of its wording. */
export function factsInNote(note: string): Pick<SupportEntry, "dtypes" | "npuName" | "cpuFallback" | "hasRemarks"> {
  const lines = note.split("\n").map((line) => line.replace(/^\s*(- )?/, ""));
  const dtypes = lines.flatMap(dtypeNotesIn);
  const npuName = /NPU ?形式名称为`([\w.]+)`/.exec(note)?.[1];
  const hasRemarks = lines.some((line) => /[^\s。]/.test(line.replace(dtypeLimit, "").replace(cpuFallback, "")));
  return {
    ...(dtypes.length > 0 && { dtypes }),
    ...(npuName && { npuName }),
    ...(cpuFallback.test(note) && { cpuFallback: true }),
    ...(hasRemarks && { hasRemarks }),
  };
}
