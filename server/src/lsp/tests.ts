import { setImmediate } from "node:timers/promises";
import { engineReady, isPatch } from "../features/check/io/check";
import { environmentsOf } from "../features/run/io/run";
import { subjectOf } from "../features/run/io/subject";
import type { TestClassNode } from "../protocol";
import { Lines } from "../text/lines";
import { UserError } from "../text/localized";
import type { Config } from "../workspace/config/config";
import { isSearched } from "../workspace/files/find";
import { readSource } from "../workspace/files/read";
import { orNothing } from "../workspace/files/tree";
import type { Documents } from "./documents";
import type { Folders } from "./folders";
import { rangeOf } from "./ranges";
import type { Session } from "./session";
import { pathOf, requirePath, uriOf } from "./uris";

/** The editor asks for the list as soon as a file opens, so no file is parsed for it. */
const testMethod = /^[ \t]*(async +)?def +test/m;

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
      return subjectOf(file, text, Object.values(environments)).classes.map(({ name, nameSpan, end, tests }) => ({
        name,
        range: rangeOf(lines, { start: nameSpan.start, end }),
        tests: tests.map((test) => ({
          name: test.name,
          range: rangeOf(lines, { ...test, start: test.nameSpan.start }),
        })),
      }));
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
    for (const { path } of await folders.testFiles()) {
      // Lets other requests through.
      await setImmediate();
      if (testMethod.test(textOf(path))) uris.push(uriOf(path));
    }
    return uris;
  });

  session.serve("npukit/environments", async () => {
    const places = [...folders.paths, ...documents.uris().flatMap((uri) => pathOf(uri) ?? [])];
    const configs = await Promise.all(places.map((place) => folders.configFor(place)));
    const configured = configs.filter(({ environments }) => Object.keys(environments).length > 0);
    const environments = (configured.length > 0 ? configured : configs).flatMap((config) => environmentsOf(config));
    return [...new Set(environments.map(({ name }) => name))];
  });
}
