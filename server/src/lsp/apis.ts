import path from "node:path";
import { apiAt } from "../features/api/at-offset";
import { inquire } from "../features/api/io/inquiry";
import { reportOn } from "../features/api/io/lookup";
import { shippedCatalog } from "../features/api/io/tables";
import { apiMarkdown } from "../features/api/markdown";
import { asSnippet, scaffold } from "../features/scaffold/file";
import { additionTo } from "../features/scaffold/io/append";
import { createFile, type Home, homeOf, scaffoldOptions } from "../features/scaffold/io/new-test";
import { assertRunByCi, placeFor } from "../features/scaffold/io/placement";
import { existingTests, prepare } from "../features/scaffold/io/prepare";
import { subjectsOf } from "../features/scaffold/subject";
import { findTests } from "../features/usage/io/find-tests";
import { evidenceOf, searchSummary } from "../features/usage/wording";
import type { WithBlanks } from "../protocol";
import { applyEdits, type Span } from "../text/edits";
import { Lines } from "../text/lines";
import { type Localized, sentences, UserError } from "../text/localized";
import type { Config } from "../workspace/config/config";
import { askingIn } from "./asking";
import { type Documents, documentEdit } from "./documents";
import type { Folders } from "./folders";
import { offsetOf, rangeOf } from "./ranges";
import { type Session, signalOf } from "./session";
import { pathOf, uriOf } from "./uris";

/** From an API's name to what is known of it, to the tests that it has, and to a new one. */
export function serveApis(session: Session, documents: Documents, folders: Folders): void {
  const { language } = session;
  const inWords = (remarks: readonly Localized[]): string[] => remarks.map((each) => each[language]);

  const asking = askingIn(session, folders);

  /** A file's own repository, or else the workspace's. */
  async function homeFor(file: string | undefined, config: Config): Promise<Home> {
    const folder = file === undefined ? (await folders.settingsFor(file)).folder : path.dirname(file);
    return homeOf(folder, { checkout: folders.checkoutsFor(file, config).checkout });
  }

  session.serve("npukit/apiNames", async ({ uri, position }) => {
    const names = shippedCatalog().publicNames();
    if (uri === undefined || !position) return { names, atCursor: undefined };
    const { file, settings, lines } = await documents.snapshot(uri);
    return { names, atCursor: apiAt(shippedCatalog(), file, settings, offsetOf(lines, position))?.api.name };
  });

  session.serve("npukit/describeApi", async (params, token) => {
    const config = await folders.configFor(pathOf(params.uri));
    const { name } = shippedCatalog().lookUp(params.name);
    const inquiry = await inquire([name], config, asking(params, token));
    const report = reportOn(
      inquiry.catalog.resolve(name),
      folders.checkoutsFor(pathOf(params.uri), config).checkout,
      inquiry,
    );
    return { name, markdown: apiMarkdown(report, language), remarks: inWords(inquiry.notes) };
  });

  session.serve("npukit/findTests", async (params, token) => {
    const shipped = shippedCatalog().lookUp(params.name);
    const unknown = shippedCatalog().knows(shipped) ? [] : [shipped.name];
    const inquiry = await inquire(unknown, await folders.configFor(pathOf(params.uri)), asking(params, token));
    const api = inquiry.catalog.resolve(shipped.name);
    const control = { signal: signalOf(token), onProgress: session.progress(params.workDoneToken) };
    const search = await findTests(inquiry.catalog, api, params.folder, control);
    for (const refusal of search.refusals) session.connection.console.warn(refusal[language]);
    const doubt = search.hits.length === 0 ? inquiry.doubtAbout(api) : undefined;
    if (doubt?.isWrong) throw new UserError(doubt.text);
    return {
      summary: sentences(...inquiry.notes, doubt?.text, searchSummary(search))[language],
      uses: search.hits.map((hit) => ({
        uri: uriOf(hit.file),
        range: hit.range,
        test: hit.test,
        evidence: evidenceOf(hit)[language],
        code: hit.code,
      })),
    };
  });

  session.serve("npukit/proposeTest", async ({ names, uri }) => {
    const file = pathOf(uri);
    const [subject] = subjectsOf(shippedCatalog(), names);
    const home = await homeFor(file, await folders.configFor(file));
    return placeFor(subject?.asked ?? shippedCatalog().lookUp(""), home, (await folders.settingsFor(file)).folder);
  });

  session.serve("npukit/createTest", async (params, token) => {
    const config = await folders.configFor(params.path);
    const home = await homeFor(params.path, config);
    assertRunByCi(params.path, home);
    const prepared = await prepare(params.names, config, home, { ...asking(params, token), force: params.force });
    const remarks = [...prepared.remarks, ...(await existingTests(prepared, home, signalOf(token)))];
    const text = scaffold(prepared.catalog, prepared.subjects, scaffoldOptions(config, home, language));
    if (token.isCancellationRequested) throw new Error("cancelled");
    await createFile(params.path, text);
    return { uri: uriOf(params.path), remarks: inWords(remarks), ...blanksIn(text, { start: 0, end: text.length }) };
  });

  session.serve("npukit/addTest", async (params, token) => {
    const config = await folders.configFor(pathOf(params.uri));
    const home = await homeFor(pathOf(params.uri), config);
    assertRunByCi(pathOf(params.uri) ?? "", home);
    const prepared = await prepare(params.names, config, home, { ...asking(params, token), force: params.force });
    const remarks = [...prepared.remarks, ...(await existingTests(prepared, home, signalOf(token)))];
    // Only now, since the user may have typed on while PyTorch was asked.
    const snapshot = await documents.snapshot(params.uri);
    const { text } = snapshot.file;
    const { setUp, tests } = additionTo(text, prepared, scaffoldOptions(config, home, language));
    const edits = [...setUp, tests];
    const end = applyEdits(
      text.slice(0, tests.start),
      edits.filter(({ start }) => start <= tests.start),
    ).length;
    // From the start of a line, since an editor indents a snippet by the line that it starts on.
    const span = { start: end - tests.text.replace(/^[\r\n]+/, "").length, end };
    return { ...documentEdit(snapshot, edits), remarks: inWords(remarks), ...blanksIn(applyEdits(text, edits), span) };
  });
}

function blanksIn(text: string, span: Span): WithBlanks {
  return { range: rangeOf(new Lines(text), span), snippet: asSnippet(text.slice(span.start, span.end)) };
}
