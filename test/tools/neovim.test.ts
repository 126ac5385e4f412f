import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";

/** Waits for the findings, applies the preferred fix of the first, and saves. */
const userSession = `
local function until_count(count)
  assert(vim.wait(60000, function() return #vim.diagnostic.get(0) == count end), "never " .. count .. " diagnostics")
end
vim.cmd.edit("test_cumsum.py")
until_count(2)
local first = vim.diagnostic.get(0)[1]
vim.api.nvim_win_set_cursor(0, { first.lnum + 1, first.col })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
until_count(1)
vim.cmd.write()
local asked = { textDocument = { uri = vim.uri_from_bufnr(0) }, range = { start = { line = 0, character = 0 }, ["end"] = { line = 9, character = 0 } } }
local hints = vim.lsp.get_clients()[1]:request_sync("textDocument/inlayHint", asked, 60000).result
io.write(vim.json.encode({ rule = first.code, hints = #hints }))
`;

test("Neovim, set up as the docs say, shows the findings and applies a fix", () => {
  const home = mkdtempSync(join(tmpdir(), "npukit-nvim-"));
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  const [, setUp] = /```lua\n(.*?)```/s.exec(readFileSync("docs/editor.md", "utf8"));
  writeFileSync(join(home, "init.lua"), setUp);
  writeFileSync(join(home, "session.lua"), userSession);
  writeFileSync(join(home, "npukit.toml"), "");
  copyFileSync("examples/test_cuda_left_over.py", join(home, "test_cumsum.py"));
  mkdirSync(join(home, "bin"));
  symlinkSync(resolve("dist/npukit.js"), join(home, "bin/npukit"));

  const output = execFileSync("nvim", ["--headless", "-u", "init.lua", "-i", "NONE", "-l", "session.lua"], {
    cwd: home,
    env: { HOME: home, PATH: join(home, "bin") + delimiter + process.env.PATH },
    encoding: "utf8",
    stdio: "pipe",
  });

  expect(JSON.parse(output)).toEqual({ rule: "cuda-without-transfer", hints: 1 });
  expect(readFileSync(join(home, "test_cumsum.py"), "utf8")).toContain("torch.tensor([1, 2, 3]).npu()");
});
