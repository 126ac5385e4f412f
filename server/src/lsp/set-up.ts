import path from "node:path";
import { conclusionOf, stateNames } from "../features/doctor/checkup";
import { checkoutsIn } from "../features/doctor/io/checkouts";
import { examine } from "../features/doctor/io/doctor";
import { listPythons } from "../features/doctor/io/pythons";
import { say, sentences, UserError } from "../text/localized";
import { editorLayer } from "../workspace/config/load";
import { choosePython, obstacleToBuild } from "../workspace/python";
import { askingIn } from "./asking";
import type { Folders } from "./folders";
import { asMarkdown, markdownTable } from "./markdown";
import type { Session } from "./session";
import { pathOf } from "./uris";

/** What there is on this machine to choose from, and what is missing. */
export function serveSetUp(session: Session, folders: Folders): void {
  const { language } = session;

  session.serve("npukit/pythons", async ({ named }) => {
    session.requireTrust();
    return listPythons(folders.paths, named);
  });

  session.serve("npukit/pythonLack", async ({ python }) => {
    session.requireTrust();
    const { folder } = await folders.settingsFor(undefined);
    try {
      return { lack: obstacleToBuild(await choosePython(await editorLayer({ python }, folder)))?.[language] };
    } catch (error) {
      if (error instanceof UserError) return { lack: error.text[language] };
      throw error;
    }
  });

  session.serve("npukit/checkoutChoices", async ({ kind }) =>
    checkoutsIn(kind, [...folders.paths, ...folders.paths.map((each) => path.dirname(each))]),
  );

  session.serve("npukit/doctor", async (params, token) => {
    session.requireTrust();
    const file = pathOf(params.uri);
    const config = await folders.configFor(file);
    const { folder } = await folders.settingsFor(file);
    const options = askingIn(session, folders)(params, token);
    const checks = await examine(folder, { ...config, ...folders.checkoutsFor(file, config) }, options);
    const headings = [say("What", "项目"), say("State", "状态"), say("Detail", "详情")];
    const rows = [headings, ...checks.map(({ title, state, detail }) => [title, stateNames[state], detail])];
    const conclusion = conclusionOf(checks);
    return {
      page: `## ${asMarkdown(conclusion[language])}\n\n${markdownTable(rows.map((row) => row.map((cell) => cell[language])))}`,
      summary: sentences(conclusion, checks.find(({ state }) => state === "missing")?.detail)[language],
    };
  });
}
