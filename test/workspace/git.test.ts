import { expect, test } from "vitest";
import { lastPublishedCommit } from "../../server/src/workspace/branches";
import { changesSince, contentAt, forkPoint, repositoryRoot } from "../../server/src/workspace/git";
import { Folder } from "../support/cli";
import { numbered } from "../support/patches";

const head = (folder: Folder) => folder.git("rev-parse", "HEAD").trim();

test("lists what changed since a branch left another, whatever the configuration", () => {
  const folder = new Folder({
    "old.py": numbered(9),
    "gone.py": "x\n",
    "a/测 试.py": "1\n",
    ".gitignore": "*.log\n",
  }).commit();
  const base = head(folder);
  folder.git("branch", "topic");
  folder.write({ "theirs.py": "" }).commit();
  folder.git("switch", "--quiet", "topic");
  folder.git("mv", "old.py", "new.py");
  folder.git("rm", "gone.py");
  folder.commit().write({ "a/测 试.py": "2\n", "untracked.py": "", "run.log": "" });
  const settings = {
    "color.ui": "always",
    "diff.renames": "false",
    "diff.external": "false",
    "core.quotepath": "true",
  };
  for (const setting of Object.entries(settings)) folder.git("config", ...setting);

  expect(repositoryRoot(folder.path("a"))).toBe(folder.root);
  expect(forkPoint(folder.root, "main")).toBe(base);
  expect(changesSince(folder.root, base)).toEqual([
    { path: "a/测 试.py", oldPath: "a/测 试.py", deleted: false },
    { path: "gone.py", oldPath: "gone.py", deleted: true },
    { path: "new.py", oldPath: "old.py", deleted: false },
    { path: "untracked.py", oldPath: undefined, deleted: false },
  ]);
  expect(contentAt(folder.root, base, "a/测 试.py")?.toString()).toBe("1\n");
  expect(() => forkPoint(folder.root, "--output=x")).toThrow("no commit named --output=x");
});

test("a branch's own commits start after the last one that another remote branch has, pushed or not", () => {
  const folder = new Folder().commit();
  expect(lastPublishedCommit(folder.root)).toBeUndefined();
  const base = head(folder);
  folder.git("update-ref", "refs/remotes/origin/v2.12.0", "HEAD");
  folder.git("switch", "--quiet", "--create", "topic");
  folder.commit("Mine").git("update-ref", "refs/remotes/fork/topic", "HEAD");
  expect(lastPublishedCommit(folder.root)).toBe(base);
});

test("on a clone of a release branch, they start at the remote's tip; a second copy of them changes nothing", () => {
  const folder = new Folder().commit();
  folder.git("update-ref", "refs/remotes/origin/master", "HEAD");
  folder.git("switch", "--quiet", "--create", "v2.12.0");
  const tip = head(folder.commit("Theirs"));
  folder.git("update-ref", "refs/remotes/origin/v2.12.0", "HEAD");
  expect(lastPublishedCommit(folder.root)).toBe(tip);
  folder.commit("Mine").git("update-ref", "refs/remotes/fork/fix-v2.12.0", "HEAD");
  expect(lastPublishedCommit(folder.root)).toBe(tip);
});
