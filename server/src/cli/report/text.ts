import type { ShownFinding } from "../../engine/finding";
import type { Severity } from "../../rules/rule";
import { type Localized, say } from "../../text/localized";
import { displayPath } from "../../workspace/files/paths";
import type { Terminal } from "../terminal";
import { printable, underline } from "./frame";
import type { Place } from "./places";
import type { FileReport, Reporter } from "./reporter";

export const severityNames: Readonly<Record<Severity, Localized>> = {
  error: say("error", "错误"),
  warning: say("warning", "警告"),
  info: say("info", "信息"),
  hint: say("hint", "提示"),
};

const severityColors = { error: "red", warning: "yellow", info: "blue", hint: "cyan" } as const;

export function textReporter(terminal: Terminal): Reporter {
  return {
    add(file: FileReport): void {
      terminal.out(file.findings.map((finding) => render(finding, file, terminal)).join(""));
    },
  };
}

function render(finding: ShownFinding, { path, places }: FileReport, { language, colors }: Terminal): string {
  const place = places.of(finding);
  const paint = colors[severityColors[finding.severity]];
  const labels = [
    { place, mark: "^", note: "", color: paint },
    ...finding.related.map((each) => ({
      place: places.of(each),
      mark: "-",
      note: ` ${printable(each.message[language])}`,
      color: colors.blue,
    })),
  ].sort((a, b) => a.place.line - b.place.line);
  const width = String(labels.at(-1)?.place.line).length + 1;
  const gutter = (line: number | "", rule = "|"): string => colors.dim(`${String(line).padStart(width)} ${rule}`);

  const frame = labels.flatMap(({ place: at, mark, note, color }, index) => {
    const { code, indent, marks } = underline(places.textOf(at.line), at, mark);
    const shownAbove = labels[index - 1]?.place.line === at.line && !code.includes("...");
    return [...(shownAbove ? [] : [`${gutter(at.line)} ${code}`]), `${gutter("")} ${indent}${color(marks + note)}`];
  });
  const others = (finding.elsewhere ?? []).flatMap(({ file, start, end, code: line, message }) => {
    const at = {
      line: start.line + 1,
      column: start.character + 1,
      endLine: end.line + 1,
      endColumn: end.character + 1,
    };
    const { code, indent, marks } = underline(line, at, "-");
    const note = colors.blue(`${marks} ${printable(message[language])}`);
    return [`${gutter("", ":")} ${locationOf(file, at)}`, `${gutter("")} ${code}`, `${gutter("")} ${indent}${note}`];
  });
  const fix = finding.fixes.find((each) => each.safe);
  const advice = fix ? [`${gutter("", "=")} --fix: ${printable(fix.title[language])}`] : [];
  const kind = paint(`${severityNames[finding.severity][language]}[${finding.rule}]`);
  const heading = `${colors.bold(locationOf(path, place))}: ${kind} ${printable(finding.message[language])}`;
  return `${[heading, ...frame, ...others, ...advice].join("\n")}\n\n`;
}

/** In the form that terminals and editors turn into a link. */
export function locationOf(file: string, { line, column }: Place): string {
  return `${printable(displayPath(file))}:${line}:${column}`;
}
