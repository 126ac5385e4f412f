import { apiAt } from "../features/api/at-offset";
import { shippedCatalog } from "../features/api/io/tables";
import { addTests } from "../features/scaffold/add-to-file";
import { asSnippet, scaffold } from "../features/scaffold/file";
import { createFile, proposeTest, scaffoldOptions } from "../features/scaffold/io/new-test";
import { findTests } from "../features/usage/io/find-tests";
import { evidenceOf, searchSummary } from "../features/usage/wording";
import type { WithBlanks } from "../protocol";
import { applyEdits, type Span } from "../text/edits";
import { Lines } from "../text/lines";
import { type Documents, documentEdit } from "./documents";
import type { Folders } from "./folders";
import { offsetOf, rangeOf } from "./ranges";
import { type Session, signalOf } from "./session";
import { pathOf, uriOf } from "./uris";

/** From an API's name to the tests that it has, and to a new one. */
export function serveApis(session: Session, documents: Documents, folders: Folders): void {
  const { language } = session;

  session.serve("npukit/apiNames", async ({ uri, position }) => {
    const names = shippedCatalog().publicNames();
    if (uri === undefined || !position) return { names, atCursor: undefined };
    const { file, settings, lines } = await documents.snapshot(uri);
    return { names, atCursor: apiAt(shippedCatalog(), file, settings, offsetOf(lines, position))?.api.name };
  });

  session.serve("npukit/findTests", async ({ name, folder, workDoneToken }, token) => {
    const control = { signal: signalOf(token), onProgress: session.progress(workDoneToken) };
    const { hits, files, unresolved, refusals } = await findTests(shippedCatalog().lookUp(name), folder, control);
    for (const refusal of refusals) session.connection.console.warn(refusal[language]);
    return {
      summary: searchSummary(hits, files, unresolved)[language],
      uses: hits.map((hit) => ({
        uri: uriOf(hit.file),
        range: hit.range,
        test: hit.test,
        evidence: evidenceOf(hit)[language],
        code: hit.code,
      })),
    };
  });

  session.serve("npukit/proposeTest", async ({ names, uri }) => {
    const { folder } = await folders.settingsFor(pathOf(uri));
    const config = await folders.configFor(pathOf(uri));
    return proposeTest(names, folders.checkoutsFor(pathOf(uri), config).checkout ?? folder, config, language).path;
  });

  session.serve("npukit/createTest", async ({ names, path }) => {
    const options = scaffoldOptions(await folders.configFor(path), language);
    const { text } = scaffold(shippedCatalog(), names, options);
    await createFile(path, text);
    return { uri: uriOf(path), ...blanksIn(text, { start: 0, end: text.length }) };
  });

  session.serve("npukit/addTest", async ({ names, uri }) => {
    const snapshot = await documents.snapshot(uri);
    const { text } = snapshot.file;
    const { setUp, tests } = addTests(shippedCatalog(), text, names, scaffoldOptions(snapshot.config, language));
    const edits = [...setUp, tests];
    const end = applyEdits(
      text.slice(0, tests.start),
      edits.filter(({ start }) => start <= tests.start),
    ).length;
    // From the start of a line, since an editor indents a snippet by the line that it starts on.
    const span = { start: end - tests.text.trimStart().length, end };
    return { ...documentEdit(snapshot, edits), ...blanksIn(applyEdits(text, edits), span) };
  });
}

function blanksIn(text: string, span: Span): WithBlanks {
  return { range: rangeOf(new Lines(text), span), snippet: asSnippet(text.slice(span.start, span.end)) };
}
