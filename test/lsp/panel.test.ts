import { existsSync, renameSync, rmSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { connect, cudaTest, transferImport } from "./client";

const soon = { timeout: 20_000 };
const viaHelper = `import helper\n${cudaTest}`;
const folders = ["test/a", "test/v2.7"];
const names = folders.flatMap((folder) => ["test_x.py", "test_y.py"].map((name) => `${folder}/${name}`));

/** Each is a path and what to put there: a text, nothing, or what is at another path. */
const operation = fc.oneof(
  { weight: 4, arbitrary: fc.record({ name: fc.constantFrom(...names), text: fc.constantFrom(cudaTest, viaHelper) }) },
  fc.record({ name: fc.constantFrom("npukit.toml", "test/conftest.py"), text: fc.constant("") }),
  fc.record({ name: fc.constantFrom(...names), text: fc.constantFrom("x = 1\n", undefined) }),
  fc.record({
    name: fc.constantFrom("test/conftest.py", "test/a/conftest.py", "test/helper.py"),
    text: fc.constantFrom(transferImport, "", undefined),
  }),
  fc.record({
    name: fc.constant("npukit.toml"),
    text: fc.constantFrom("", 'ignore = ["cuda-without-transfer"]', 'exclude = ["a"]', "broken"),
  }),
  fc.record({ name: fc.constant("test/.gitignore"), text: fc.constantFrom("test_y.py", undefined) }),
  fc.record({ name: fc.constantFrom(...folders), text: fc.constant(undefined) }),
  fc.shuffledSubarray(folders, { minLength: 2 }).map(([name, from]) => ({ name, from })),
  fc.shuffledSubarray(names.slice(0, 2), { minLength: 2 }).map(([name, from]) => ({ name, from })),
);

async function checked() {
  const files = { "npukit.toml": "", [names[0]]: cudaTest, [names[1]]: viaHelper, [names[2]]: viaHelper };
  const client = await connect({ files });
  await client.connection.sendRequest("npukit/checkWorkspace", {});
  const { folder } = client;
  const panel = () =>
    names.flatMap((name) =>
      (client.pushed(name) ?? []).map(({ code, range }) => `${name}:${range.start.line + 1} ${code}`),
    );
  const fresh = () =>
    JSON.parse(folder.npukit(["check", "--format", "json"]).stdout || "[]").map(
      ({ file, line, rule }) => `${file}:${line} ${rule}`,
    );

  /** As VS Code does, it tells of a folder and not of the files in it. */
  async function apply({ name, text, from }: { name: string; text?: string; from?: string }) {
    if (from && !existsSync(folder.path(from))) return;
    rmSync(folder.path(name), { recursive: true, force: true });
    if (from) renameSync(folder.path(from), folder.path(name));
    else if (text !== undefined) folder.write({ [name]: text });
    const changes = [from ?? [], name]
      .flat()
      .map((each) => ({ uri: client.uriOf(each), type: existsSync(folder.path(each)) ? 1 : 3 }));
    await client.connection.sendNotification("workspace/didChangeWatchedFiles", { changes });
  }
  return { client, panel, fresh, apply };
}

test.each([1, 2, 3])(
  "the panel equals a fresh check after each operation of seed %d",
  { timeout: 120_000 },
  async (seed) => {
    const { client, panel, fresh, apply } = await checked();
    const states = new Set<string>();
    for (const each of fc.sample(operation, { seed, numRuns: 20 })) {
      await apply(each);
      const expected = fresh();
      states.add(expected.join());
      await expect.poll(panel, { ...soon, message: JSON.stringify(each) }).toEqual(expected);
    }
    expect(states.size).toBeGreaterThan(2);
    expect(client.heard.log).toEqual([]);
  },
);

test("findings come back to a file that was clean for a moment, and follow a helper as it is typed", async () => {
  const { client, panel, apply } = await checked();
  const all = panel();
  await apply({ name: "test/conftest.py", text: transferImport });
  await expect.poll(panel, soon).toEqual([]);
  await apply({ name: "test/conftest.py" });
  await expect.poll(panel, soon).toEqual(all);

  await apply({ name: "test/helper.py", text: "pass\n" });
  await client.open("test/helper.py");
  await client.type("test/helper.py", "pass\n", transferImport);
  await expect.poll(panel, soon).toEqual(all.slice(0, 1));
  await client.close("test/helper.py");
  await expect.poll(panel, soon).toEqual(all);
});

test("each mistake in npukit.toml is on its line for as long as it stands, the second time too", async () => {
  const mistaken =
    '# ignore\ntrasnfer = "on"\nignore = [\n  "review",\n  "reveiw",\n]\n\n[environments.v2.7.1]\nssh = "npu"\n';
  const client = await connect({ files: { "npukit.toml": mistaken } });
  const shown = () =>
    client
      .pushed("npukit.toml")
      ?.map(({ range: { start, end } }) => [start.line, start.character, end.character])
      .sort();
  for (const _ of ["first", "second"]) {
    await expect.poll(shown, soon).toEqual([
      [1, 0, 8],
      [4, 2, 10],
      [7, 17, 18],
    ]);
    await client.changeOnDisk("npukit.toml", "");
    await expect.poll(shown, soon).toEqual([]);
    await client.changeOnDisk("npukit.toml", mistaken);
  }
  await client.changeOnDisk("npukit.toml", 'extend-select = ["unsupported-api"]\nrelease = "2.7.1"\nhardware = "B9"\n');
  await expect.poll(shown, soon).toEqual([[2, 0, 8]]);
  await client.changeOnDisk("npukit.toml", undefined);
  await expect.poll(shown, soon).toEqual([]);
});

test("saving an open file that has come to import another changes that one's findings", async () => {
  const { client, panel, fresh, apply } = await checked();
  await client.open(names[0]);
  await client.pull(names[0]);
  await apply({ name: names[0], text: cudaTest });
  await expect.poll(panel, soon).toHaveLength(2);
  const collector = `${transferImport}import test_y\n`;
  await client.type(names[0], cudaTest, collector);
  await apply({ name: names[0], text: collector });
  expect(fresh()).toHaveLength(1);
  await expect.poll(panel, soon).toEqual(fresh());
});

test("a mistake in one folder's settings is told each time, and both folders are still checked", async () => {
  const client = await connect({ files: { "a/test_a.py": cudaTest, "b/test_b.py": cudaTest }, folders: ["a", "b"] });
  await client.connection.sendRequest("npukit/checkWorkspace", {});
  await client.open("a/test_a.py");
  for (const settings of [{ ignore: ["no-such-rule"] }, {}, { ignore: ["no-such-rule"] }]) {
    await client.configure("a", settings);
    expect(await client.rules("a/test_a.py")).toEqual(["cuda-without-transfer"]);
  }
  expect(client.heard.messages).toEqual(
    Array(2).fill(expect.stringMatching(/^npukit.ignore is ignored in a\..*no-such-rule/)),
  );
  await client.changeOnDisk("b/test_b.py", "x = 1\n");
  await expect.poll(() => client.pushed("b/test_b.py"), soon).toEqual([]);
});

test("the error of a broken npukit.toml goes with its folder, whatever that is named", async () => {
  const client = await connect({ files: { "v2.7.1/npukit.toml": "broken", "v2.7.1/test_a.py": cudaTest } });
  await client.connection.sendRequest("npukit/checkWorkspace", {});
  await expect.poll(() => client.pushed("v2.7.1/npukit.toml"), soon).toHaveLength(1);
  rmSync(client.folder.path("v2.7.1"), { recursive: true });
  const changes = [{ uri: client.uriOf("v2.7.1"), type: 3 }];
  await client.connection.sendNotification("workspace/didChangeWatchedFiles", { changes });
  await expect.poll(() => client.pushed("v2.7.1/npukit.toml"), soon).toEqual([]);
});

test.runIf(process.platform === "linux")(
  "files in new folders are followed, though the editor reports only the top one",
  async () => {
    const { client } = await checked();
    const deep = "test/new/b/c/test_z.py";
    client.folder.write({ [deep]: cudaTest });
    const changes = [{ uri: client.uriOf("test/new"), type: 1 }];
    await client.connection.sendNotification("workspace/didChangeWatchedFiles", { changes });
    await expect.poll(() => client.pushed(deep), soon).toHaveLength(1);
    client.folder.write({ [deep]: "x = 1\n" });
    await expect.poll(() => client.pushed(deep), soon).toEqual([]);
  },
);
