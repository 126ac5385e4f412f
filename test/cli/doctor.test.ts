import { expect, test } from "vitest";
import { environmentOn, hostOf } from "../support/card";
import { Folder } from "../support/cli";

function doctor(folder: Folder, ...args: string[]) {
  const { code, stdout } = folder.npukit(["doctor", "--format", "json", ...args]);
  return { code, rows: JSON.parse(stdout).map(({ title, state, detail }) => `${title}: ${state}: ${detail}`) };
}

test("it exits with 1 and gives the cure if a dry run cannot work", () => {
  const folder = new Folder({ "npukit.toml": 'upstream = "elsewhere"\n' });
  folder.run("python3", ["-m", "venv", "--without-pip", "bare"]);
  expect(doctor(folder, "--python", "bare/bin/python")).toEqual({
    code: 1,
    rows: [
      expect.stringMatching(/^Python: ok: 3\./),
      expect.stringMatching(/^PyTorch: missing: .*pip install 'torch>=2.7.1'/),
      expect.stringMatching(/^torch_npu checkout: limited: None is set/),
      expect.stringMatching(/^PyTorch checkout: limited: .*elsewhere is not a PyTorch checkout/),
      expect.stringMatching(/^NPU: limited/),
    ],
  });
  expect(doctor(folder, "--python", "./none")).toMatchObject({
    code: 1,
    rows: expect.arrayContaining([expect.stringMatching(/^Python: missing: .*--python/)]),
  });
});

test("it starts each environment, and names what that lacks", () => {
  const noCard = hostOf("2.12.0");
  noCard.write({ "torch_npu/npu/__init__.py": "def is_available(): return False\n" });
  const noCann = hostOf("2.12.0").write({ "torch_npu/__init__.py": 'raise ImportError("libhccl.so: cannot open")\n' });
  const environments = [
    environmentOn("good", hostOf("2.12.0")),
    environmentOn("old", hostOf("2.7.1"), 'release = "2.12"'),
    environmentOn("plain", hostOf("2.12.0", false)),
    environmentOn("no-card", noCard),
    environmentOn("no-cann", noCann),
    environmentOn("no-script", noCard, 'setup = "gone.sh"'),
  ];
  const { rows } = doctor(new Folder({ "npukit.toml": environments.join("") }));
  expect(rows.slice(-6)).toEqual([
    "Environment good: ok: Ascend910B4, PyTorch 2.12.0+cpu, torch_npu 2.12.0.post1",
    expect.stringMatching(/old: limited: .*is 2.12, but it ran PyTorch 2.7.1/),
    expect.stringMatching(/plain: limited: torch_npu is not installed there/),
    expect.stringMatching(/no-card: limited: It sees no NPU/),
    expect.stringMatching(/no-cann: limited: .*libhccl.*set_env.sh/),
    expect.stringMatching(/no-script: limited: .*gone.sh was not found/),
  ]);
});
