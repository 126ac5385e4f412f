import { expect, test } from "vitest";
import { withWildcardsExpanded } from "../../server/src/cli/wildcards";
import { Folder } from "../support/cli";

test("wildcards stand for the files and folders that match, and any other argument stays", async () => {
  const folder = new Folder({ "a [1]/test_b.py": "", "a [1]/test_a.py": "", "a [1]/tests/c.py": "", "a [1]/x.py": "" });
  const kept = ["check", "--test=*", folder.path("none*")];
  expect(await withWildcardsExpanded([...kept, folder.path("a [1]\\TEST*"), folder.path("a [1]/?.py")])).toEqual([
    ...kept,
    ...["test_a.py", "test_b.py", "tests", "x.py"].map((name) => folder.path(`a [1]/${name}`)),
  ]);
});
