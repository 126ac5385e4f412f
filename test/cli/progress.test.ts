import { expect, onTestFinished, test, vi } from "vitest";
import { withProgress } from "../../server/src/cli/progress";
import { forEachFile } from "../../server/src/cli/targets";

async function shownFor(millisecondsForEach) {
  let [now, shown] = [0, ""];
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const write = (text) => {
    shown += text.replace("\r\x1b[K", "<wipe>");
  };
  const terminal = withProgress({ out: write, err: write });
  await forEachFile([{ path: "a" }, { path: "b" }, { path: "c" }], terminal, async ({ path }) => {
    now += millisecondsForEach;
    if (path === "b") terminal.out("finding\n");
  });
  return shown;
}

test("a long pass counts its files, and leaves only its results on the screen", async () => {
  expect(await shownFor(1000)).toBe("1/3<wipe>finding\n2/3<wipe>");
});

test("a short one shows no count", async () => {
  expect(await shownFor(10)).toBe("finding\n");
});
