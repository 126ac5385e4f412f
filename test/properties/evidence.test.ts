import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { portChange } from "../../server/src/features/port/io/port";
import { draftPullRequest } from "../../server/src/features/pr/io/draft";
import { environmentsOf, runTests } from "../../server/src/features/run/io/run";
import { loadParser } from "../../server/src/syntax/parser";
import { configIn } from "../../server/src/workspace/config/load";
import { environmentOn, hostOf } from "../support/card";
import { Folder } from "../support/cli";
import { Random } from "../support/random";
import { cloneOf } from "../support/releases";

beforeAll(() => loadParser("dist"));

const [file, helper] = ["test/test_x.py", "test/helper.py"];
const names = ["test_a", "test_b"];
const onNpu = 'torch.ones(1).to("npu" if torch.accelerator.current_accelerator() else "cpu")';
const bodies = [
  ...Array(5).fill(onNpu),
  `${onNpu}; self.assertEqual(helper.value, 1)`,
  `${onNpu}; self.assertFalse(os.path.exists(os.environ["FAULT"] + ".flaky"))`,
  `self.skipTest("later"); ${onNpu}`,
  `if os.environ.get("NEVER"): ${onNpu}`,
  "below the main block",
];

/** Each test itself writes down that it came to its end on an NPU, and with which files, so the oracle reads no log. */
function sourceOf(chosen: string[]) {
  const classes = chosen.map(
    (body, index) => `class Test${index}(TestCase):
    def ${names[index]}(self):
        before = count()
        ${body.startsWith("below") ? onNpu : body}
        witness("${names[index]}", before)

`,
  );
  return `import json, os, torch, helper
from torch.testing._internal.common_utils import TestCase, run_tests

assert not os.path.exists(os.environ["FAULT"] + ".crash")
count = lambda: getattr(getattr(torch, "npu", None), "allocated", 0)

def witness(name, before):
    if count() > before:
        with open(os.environ["WITNESS"], "a") as out:
            print(json.dumps([name, torch.__version__[:-4], open(__file__).read(), open(helper.__file__).read()]), file=out)

${classes.filter((_, index) => !chosen[index].startsWith("below")).join("")}if __name__ == "__main__":
    run_tests()

${classes.filter((_, index) => chosen[index].startsWith("below")).join("")}`;
}

/** Each release and test of which a draft says 通过. */
function claimsIn(draft: string) {
  const section = draft.slice(draft.indexOf(`\`${file}\`：\n\n| 版本`));
  const rows = section.slice(0, section.indexOf("\n\n", file.length + 6)).split("\n");
  return rows.flatMap((row) => {
    const [, release, , result = ""] = row.split(/ ?\| ?/);
    const claims = result.split("；").filter((part) => part.includes("通过"));
    return claims
      .flatMap((part) => part.match(/test_\w/g) ?? names)
      .map((name) => ({ name, release: release.replaceAll("`", "") }));
  });
}

test.each([1, 2, 3, 4, 5])(
  "no draft says 通过 of a test that did not pass, as it stands, on an NPU of that release: seed %i",
  async (seed) => {
    const random = new Random(seed);
    const scratch = new Folder({ witness: "" });
    const hosts = [hostOf("2.12.0"), hostOf("2.7.1"), hostOf("2.7.1"), hostOf("2.7.1", false)];
    const folder = cloneOf({
      "v2.12.0": { [helper]: "value = 1\n" },
      "v2.7.1": { [helper]: `value = ${1 + (seed % 2)}\n` },
    });
    const chosen = [onNpu, bodies.at(-seed)];
    const configure = () => {
      const more = () => `release = "${random.pick("2.7.1", "2.12.0")}"
env.WITNESS = '${scratch.path("witness")}'
env.FAULT = '${scratch.path("fault")}'`;
      folder.write({
        "npukit.toml": ["one", "two"].map((name) => environmentOn(name, random.pick(...hosts), more())).join(""),
      });
    };
    folder.write({ ".git/info/exclude": "npukit.toml\n", [file]: sourceOf(chosen) }).commit();
    configure();

    let claimed = 0;
    const hold = (draft: string, texts: string[], branch?: string) => {
      const witnessed = scratch
        .read("witness")
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line));
      for (const { name, release } of claimsIn(draft)) {
        expect(witnessed, draft).toContainEqual([name, branch ?? release, ...texts]);
        claimed++;
      }
    };
    const run = async () => {
      const fault = random.pick("crash", "flaky", ...Array(6).fill("none"));
      const faults = new Folder({ [`fault.${fault}`]: "" });
      const environment = random.pick(...environmentsOf(await configIn(folder.root)));
      const env = { ...environment.env, FAULT: faults.path("fault") };
      await runTests(
        folder.path(file),
        { ...environment, env },
        { select: random.pick(undefined, undefined, ...names) },
      );
    };
    const port = async () => {
      const [{ draft, branch }] = (await portChange(folder.root, ["v2.7.1"], await configIn(folder.root))).results;
      if (draft)
        hold(
          readFileSync(draft, "utf8"),
          [file, helper].map((name) => folder.git("show", `${branch}:${name}`)),
          "2.7.1",
        );
    };
    const edit = () => {
      chosen[random.below(2)] = random.pick(...bodies);
      folder.write({ [file]: sourceOf(chosen) });
    };
    const editHelper = () => folder.write({ [helper]: `value = ${random.pick(1, 2)}\n` });

    for (let step = 0; step < 24; step++) {
      await random.oneOf<unknown>(run, run, run, run, edit, edit, editHelper, configure, () => folder.commit(), port);
      const { text } = await draftPullRequest(folder.root, await configIn(folder.root));
      hold(text, [folder.read(file), folder.read(helper)]);
    }
    await port();
    expect(claimed).toBeGreaterThan(0);
  },
);
