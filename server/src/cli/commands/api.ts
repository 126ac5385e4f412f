import type { ApiReport } from "../../features/api/describe";
import { checkoutFor } from "../../features/api/io/checkout";
import { inquire } from "../../features/api/io/inquiry";
import { reportOn } from "../../features/api/io/lookup";
import { shippedCatalog } from "../../features/api/io/tables";
import { wordingOf } from "../../features/api/wording";
import type { TestHit, TestSearch } from "../../features/usage/io/find-tests";
import { evidenceOf, searchSummary } from "../../features/usage/wording";
import { configIn } from "../../workspace/config/load";
import { displayPath } from "../../workspace/files/paths";
import { aligned } from "../report/table";
import type { Terminal } from "../terminal";

/** Prints what is known of an API and, with `tests`, where a folder's tests use it. "Not listed" is an answer too. */
export async function api(
  name: string,
  options: { tests?: string; python?: string; format: string },
  terminal: Terminal,
): Promise<number> {
  const config = await configIn(".");
  const fullName = shippedCatalog().lookUp(name).name;
  const inquiry = await inquire([fullName], config, { python: options.python });
  const found = inquiry.catalog.resolve(fullName);
  const report = reportOn(found, checkoutFor(".", config), inquiry);
  const search =
    options.tests === undefined
      ? undefined
      : await (await import("../../features/usage/io/find-tests")).findTests(inquiry.catalog, found, options.tests, {
          onProgress: terminal.progress,
        });
  if (options.format === "json") {
    terminal.out(
      `${JSON.stringify({ ...report, tests: search?.hits.map(hitAsJson), unresolved: search?.unresolved }, null, 2)}\n`,
    );
  } else {
    printReport(report, terminal);
    if (search) printHits(search, terminal);
  }
  for (const refusal of [...inquiry.notes, ...(search?.refusals ?? [])])
    terminal.err(`npukit: ${refusal[terminal.language]}\n`);
  return 0;
}

function hitAsJson({ file, range, test, use, asserted, device, code }: TestHit): object {
  const { line, character } = range.start;
  return {
    file: displayPath(file),
    line: line + 1,
    column: character + 1,
    test: test ?? null,
    use,
    asserted,
    device,
    code,
  };
}

function printReport(report: ApiReport, { language, colors, out }: Terminal): void {
  const { title, subtitle, caption, table, facts, notes, links } = wordingOf(report, language);
  const blocks = [
    [colors.bold(title), ...(subtitle ? [subtitle] : [])],
    [...(caption ? [caption] : []), ...aligned(table)],
    facts,
    ...notes.map(({ label, lines }) => [label, ...lines.map((line) => `  ${line}`)]),
    links.map(({ label, url }) => `${label}: ${url}`),
  ];
  out(
    `${blocks
      .filter((lines) => lines.length > 0)
      .map((lines) => lines.join("\n"))
      .join("\n\n")}\n`,
  );
}

function printHits(search: TestSearch, { language, colors, out }: Terminal): void {
  const { hits } = search;
  out("\n");
  for (const hit of hits) {
    const place = `${displayPath(hit.file)}:${hit.range.start.line + 1}:${hit.range.start.character + 1}`;
    const code = hit.code.replace(/\p{Cc}/gu, " ");
    out(
      `${colors.bold(place)}  ${hit.test ? `${hit.test}  ` : ""}[${evidenceOf(hit)[language]}]\n    ${colors.dim(code)}\n`,
    );
  }
  out(`${hits.length > 0 ? "\n" : ""}${searchSummary(search)[language]}\n`);
}
