import { setImmediate } from "node:timers/promises";
import { engineReady, isPatch } from "../features/check/io/check";
import type { TestClass } from "../features/run/discover";
import { environmentsOf } from "../features/run/io/run";
import { subjectOf } from "../features/run/io/subject";
import { unrunIn } from "../features/run/io/unrun";
import type { TestClassNode } from "../protocol";
import { Lines } from "../text/lines";
import { say, UserError } from "../text/localized";
import { type Config, defaultConfig } from "../workspace/config/config";
import { isSearched } from "../workspace/files/find";
import { readSource } from "../workspace/files/read";
import { orNothing } from "../workspace/files/tree";
import { hasNpuHere } from "../workspace/npu";
import type { Documents } from "./documents";
import type { Folders } from "./folders";
import { rangeOf } from "./ranges";
import type { Session } from "./session";
import { pathOf, requirePath, uriOf } from "./uris";

/** The editor asks for the list as soon as a file opens, so no file is parsed for it. */
const testMethod = /^[ \t]*(async +)?def +test/m;

const noRunner = say("CI never runs it: the file calls no runner", "CI 不会运行它：文件未调用测试运行器");
const onlyPytest = say("CI never runs it: only pytest finds it", "CI 不会运行它：只有 pytest 能找到它");

/** What the Test Explorer lists. Nothing here runs a program. */
export function serveTests(session: Session, documents: Documents, folders: Folders): void {
  function textOf(file: string): string {
    return isPatch(file) ? "" : (documents.texts().get(file) ?? orNothing(readSource)(file)?.text ?? "");
  }

  async function testsIn(file: string, { environments }: Config): Promise<TestClassNode[]> {
    const text = textOf(file);
    await engineReady();
    const lines = new Lines(text);
    try {
      const subject = subjectOf(file, text, Object.values(environments));
      const { lacksRunner, forPytest } = unrunIn(subject, text);
      const nodeOf = ({ name, nameSpan, end, tests }: TestClass, isCollected: boolean): TestClassNode => {
        const neverRuns = (isCollected ? (lacksRunner ? noRunner : undefined) : onlyPytest)?.[session.language];
        return {
          name,
          range: rangeOf(lines, { start: nameSpan.start, end }),
          isCollected,
          tests: tests.map((test) => ({
            name: test.name,
            range: rangeOf(lines, { ...test, start: test.nameSpan.start }),
            neverRuns,
          })),
        };
      };
      return [...subject.classes.map((each) => nodeOf(each, true)), ...forPytest.map((each) => nodeOf(each, false))];
    } catch (error) {
      // A file past the limits is refused when it is checked.
      if (error instanceof UserError) return [];
      throw error;
    }
  }

  session.serve("npukit/tests", async ({ uri }) => {
    const file = requirePath(uri);
    const config = await folders.configFor(file);
    return (await isSearched(file, config)) ? testsIn(file, config) : [];
  });

  session.serve("npukit/testFiles", async () => {
    const uris: string[] = [];
    for (const { path } of await folders.testFiles(() => undefined)) {
      // Lets other requests through.
      await setImmediate();
      if (testMethod.test(textOf(path))) uris.push(uriOf(path));
    }
    return uris;
  });

  session.serve("npukit/environments", async () => {
    const places = [...folders.paths, ...documents.uris().flatMap((uri) => pathOf(uri) ?? [])];
    // A mistake in one folder's configuration shows there, and must not take the others' profiles away.
    const configs = await Promise.all(places.map((place) => folders.configFor(place).catch(() => defaultConfig)));
    const configured = configs.filter(({ environments }) => Object.keys(environments).length > 0);
    const environments = (configured.length > 0 ? configured : [defaultConfig]).flatMap((config) =>
      environmentsOf(config),
    );
    const names = [...new Set(environments.map(({ name }) => name))];
    return { names, prefersDryRun: configured.length === 0 && !hasNpuHere() };
  });
}
