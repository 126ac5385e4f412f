import { applyPatch, awaitsPatch, WouldLoseWork } from "../features/patch/io/apply";
import { exportPatch } from "../features/patch/io/export";
import { type PatchStatus, patchStateNames, patchStates, statusOfPatches } from "../features/patch/io/status";
import { portChange, portChoices } from "../features/port/io/port";
import { draftPullRequest, summaryOf } from "../features/pr/io/draft";
import { blankMark } from "../features/pr/markdown";
import { supportAdditions, tableHardware } from "../features/support/io/add";
import { entryTable } from "../features/support/outcome";
import { draftTrialOf } from "../features/task/io/trials";
import type { PatchAnswer, PatchRequest } from "../protocol";
import { type Language, say, sentences } from "../text/localized";
import { currentBranch } from "../workspace/branches";
import type { Config } from "../workspace/config/config";
import { configIn } from "../workspace/config/load";
import { fileError } from "../workspace/files/errors";
import { relativePath } from "../workspace/files/paths";
import { orNothing } from "../workspace/files/tree";
import { replaceSource } from "../workspace/files/write";
import { requireRepository } from "../workspace/git";
import { askingIn } from "./asking";
import type { Documents } from "./documents";
import type { Folders } from "./folders";
import { asMarkdown, markdownTable } from "./markdown";
import { portAnswer } from "./port-page";
import { type Session, signalOf } from "./session";
import { pathOf, requirePath, uriOf } from "./uris";

/** Patches, the pull request and ports. All of it runs git. */
export function serveContributions(session: Session, folders: Folders, documents: Documents): void {
  const { language } = session;
  const asking = askingIn(session, folders);

  async function answer(act: typeof applyPatch, { uri, checkout, force }: PatchRequest): Promise<PatchAnswer> {
    session.requireTrust();
    try {
      const { patch, message } = await act(requirePath(uri), checkout, force);
      return { patchUri: uriOf(patch), message: message[language] };
    } catch (error) {
      if (error instanceof WouldLoseWork) return { wouldLose: error.text[language] };
      throw error;
    }
  }

  /** `upstream` serves where none is configured. */
  async function configOf(checkout: string, upstream?: string): Promise<Config> {
    const config = await configIn(checkout, (await folders.settingsFor(checkout)).overrides);
    return { ...config, upstream: config.upstream ?? upstream };
  }

  session.serve("npukit/checkouts", async ({ uri }) =>
    folders.checkoutsFor(pathOf(uri), await folders.configFor(pathOf(uri))),
  );
  session.serve("npukit/unappliedPatch", async ({ uri }) => {
    const file = pathOf(uri);
    if (file === undefined || !session.trusted) return null;
    const { checkout } = folders.checkoutsFor(file, await folders.configFor(file));
    return checkout !== undefined && orNothing(awaitsPatch)(file, checkout, documents.texts().get(file))
      ? checkout
      : null;
  });
  session.serve("npukit/applyPatch", (request) => answer(applyPatch, request));
  session.serve("npukit/exportPatch", (request) => answer(exportPatch, request));
  session.serve("npukit/patchStatus", async ({ checkout, upstream, workDoneToken }, token) => {
    session.requireTrust();
    const options = { signal: signalOf(token), onProgress: session.progress(workDoneToken) };
    return statusPage(await statusOfPatches(checkout, upstream, options), checkout, upstream, language);
  });
  session.serve("npukit/branch", async ({ checkout }) => {
    session.requireTrust();
    return currentBranch(checkout) ?? "";
  });
  session.serve("npukit/draftPullRequest", async (params, token) => {
    session.requireTrust();
    const { checkout, upstream, base, apis, issue, audit } = params;
    const options = { ...asking(params, token), base, apis, issue, audit, typed: documents.texts() };
    const [trial, at] = [draftTrialOf(requireRepository(checkout)), new Date().toISOString()];
    const draft = await draftPullRequest(checkout, await configOf(checkout, upstream), options);
    trial.keep({ blanks: draft.blanks, at });
    return { text: draft.text, note: sentences(...draft.warnings, summaryOf(draft))[language], blankMark };
  });
  session.serve("npukit/tableHardware", async () => tableHardware());
  session.serve("npukit/addSupport", async (params, token) => {
    session.requireTrust();
    const { checkout, name, hardware, unsaved } = params;
    const options = { ...asking(params, token), hardware };
    const { results, notes, edits } = await supportAdditions([name], checkout, await configOf(checkout), options);
    const open = edits.find(({ file }) => unsaved.some((uri) => pathOf(uri) === file.path));
    if (open) throw fileError(open.file.path, say("save it first", "请先保存该文件"));
    for (const { file, text } of edits) await replaceSource(file, text);
    const rows = entryTable(results, (page) => relativePath(checkout, page));
    const table = markdownTable(rows.map((row) => row.map((cell) => cell[language])));
    return [table, ...notes.map((note) => asMarkdown(note[language]))].join("\n\n");
  });
  session.serve("npukit/portChoices", async ({ checkout }) => {
    session.requireTrust();
    return portChoices(checkout);
  });
  session.serve("npukit/port", async (params, token) => {
    session.requireTrust();
    const { checkout, targets, upstream, base, apis, issue, verify, editorPython, workDoneToken } = params;
    const options = {
      base,
      apis,
      issue,
      verify,
      editorPython,
      typed: documents.texts(),
      signal: signalOf(token),
      onProgress: session.progress(workDoneToken),
    };
    return portAnswer(await portChange(checkout, targets, await configOf(checkout, upstream), options), language);
  });
}

/** The worst come first. */
function statusPage(statuses: readonly PatchStatus[], checkout: string, upstream: string, language: Language): string {
  const good = statuses.filter(({ applies }) => applies).length;
  const summary = say(
    `${good} of ${statuses.length} patches apply to ${upstream}.`,
    `${statuses.length} 个补丁中有 ${good} 个可应用到 ${upstream}。`,
  );
  const headings = [say("State", "状态"), say("Patch", "补丁"), say("Detail", "详情")].map((each) => each[language]);
  const rows = statuses
    .toSorted((a, b) => patchStates.indexOf(b.state) - patchStates.indexOf(a.state))
    .map(({ state, patch, detail }) => [
      patchStateNames[state][language],
      relativePath(checkout, patch),
      detail?.[language] ?? "",
    ]);
  return `${asMarkdown(summary[language])}\n\n${markdownTable([headings, ...rows])}`;
}
