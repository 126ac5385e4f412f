import { setTimeout } from "node:timers/promises";
import type { Api } from "../features/api/catalog";
import { shippedCatalog } from "../features/api/io/tables";
import { subjectsOf } from "../features/scaffold/subject";
import { commit, commitPlan } from "../features/task/io/commit";
import { stepsOf } from "../features/task/io/task";
import { type Places, repositoryAt, workFor } from "../features/task/io/work";
import type { Upstream } from "../features/task/io/writing-steps";
import type { Step } from "../features/task/step";
import { findTests } from "../features/usage/io/find-tests";
import type { TaskStep } from "../protocol";
import { type Language, say, UserError } from "../text/localized";
import { failureIn } from "../workspace/files/errors";
import type { Documents } from "./documents";
import type { Folders } from "./folders";
import type { Session } from "./session";
import { uriOf } from "./uris";

interface Search {
  readonly key: string;
  readonly cancel: AbortController;
  readonly ended: Promise<unknown>;
  result: Upstream;
}

function shown({ title, detail, more, parts = [], actions = [], ...step }: Step, language: Language): TaskStep {
  return {
    ...step,
    title: title[language],
    detail: detail[language],
    more: more?.[language],
    parts: parts.map((part) => shown(part, language)),
    actions: actions.map(({ title, command, file, given }) => ({
      title: title[language],
      command: `npukit.${command}`,
      uri: file && uriOf(file),
      given,
    })),
  };
}

/** What the task view shows. All of it runs git. */
export function serveTask(session: Session, folders: Folders, documents: Documents): void {
  /** The view is refreshed often, and PyTorch's tests seldom change. */
  let search: Search | undefined;

  function apiNamed(name: string): Api {
    return subjectsOf(shippedCatalog(), [name])[0]?.asked ?? shippedCatalog().lookUp(name);
  }

  async function places(editorPython?: string): Promise<Places> {
    session.requireTrust();
    const own = await folders.configFor(undefined);
    const { checkout, upstream } = folders.checkoutsFor(undefined, own);
    const folder = checkout ?? (await folders.settingsFor(undefined)).folder;
    const config = checkout === undefined ? own : await folders.configIn(checkout);
    const repository = checkout === undefined ? undefined : repositoryAt(checkout);
    return {
      folder,
      repository,
      config: { ...config, upstream: config.upstream ?? upstream, python: config.python ?? editorPython },
      typed: documents.texts(),
    };
  }

  function searchFor(api: Api, upstream: string, isAfresh: boolean): Search {
    const key = JSON.stringify([api.name, upstream]);
    if (search?.key === key && !isAfresh) return search;
    search?.cancel.abort();
    const cancel = new AbortController();
    const onProgress = (done: number, total: number): void => {
      started.result = { percent: Math.floor((100 * done) / total) };
    };
    const ended = findTests(shippedCatalog(), api, upstream, { signal: cancel.signal, onProgress })
      .catch((error: unknown) => ({ failure: failureIn(upstream, error).text }))
      .then((result) => {
        if (!cancel.signal.aborted) started.result = result;
      });
    const started: Search = { key, cancel, ended, result: { percent: 0 } };
    search = started;
    return started;
  }

  session.serve("npukit/task", async ({ api: name, waitMs, searchesAgain = false, editorPython }) => {
    const api = apiNamed(name);
    const before = await places(editorPython);
    const { upstream } = before.config;
    const found = upstream === undefined ? undefined : searchFor(api, upstream, searchesAgain);
    if (waitMs) await Promise.race([found?.ended, setTimeout(waitMs, undefined, { ref: false })]);
    const now = waitMs ? await places(editorPython) : before;
    const steps = await stepsOf(shippedCatalog(), api, now, found?.result ?? "unset");
    return { api: api.name, steps: steps.map((step) => shown(step, session.language)) };
  });

  session.serve("npukit/commitPlan", async ({ api: name }) => {
    const [api, here] = [apiNamed(name), await places()];
    const work = await workFor(shippedCatalog(), api, here);
    const plan = work &&
      here.repository && { ...commitPlan(api, work, here.repository), checkout: here.repository.root };
    if (plan?.files.length) return plan;
    throw new UserError(say("This task has nothing to commit.", "此任务没有可提交的内容。"));
  });

  session.serve("npukit/commit", async ({ checkout, ...plan }) => {
    session.requireTrust();
    commit(checkout, plan);
    return null;
  });
}
