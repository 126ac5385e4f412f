import { beforeAll, expect, test } from "vitest";
import { check } from "../../server/src/engine/check";
import { defaultSettings } from "../../server/src/engine/settings";
import { loadParser } from "../../server/src/syntax/parser";
import { UserError } from "../../server/src/text/localized";
import { repository } from "../support/cli";
import { pathological } from "../support/pathological";

beforeAll(() => loadParser(`${repository}/dist`));

test.each(Object.entries(pathological))("%s gets a result or a refusal", (_, { size, write }) => {
  try {
    const { failures } = check({ text: `import torch\n${write(size)}\ntorch.ones(1).cuda()\n` }, defaultSettings);
    expect(failures).toEqual([]);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
});
