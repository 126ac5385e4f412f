import snippets from "../../snippets/python.json";

const tabStop = /\$(\d+)|\$\{(\d+)(?::([^}]*)|\|([^|]*)\|)?\}/g;

/** What the editor inserts for a body, once for each combination of its choices. */
export function expansions(body: readonly string[]): string[] {
  const text = body.join("\n").replaceAll("\t", "    ");
  let combinations: Record<string, string>[] = [{}];
  for (const [, , stop, placeholder, choices] of text.matchAll(tabStop)) {
    const values = choices?.split(",") ?? (placeholder === undefined ? undefined : [placeholder]);
    if (values) combinations = combinations.flatMap((chosen) => values.map((value) => ({ ...chosen, [stop]: value })));
  }
  return combinations.map((chosen) => text.replace(tabStop, (_, bare, braced) => chosen[bare ?? braced] ?? ""));
}

const indent = (text: string) => text.replace(/^(?=.)/gm, "    ");

const testOn = (device: string) => `def test_ones(self):
    self.assertEqual(torch.ones(2, device=${device}).sum().item(), 2)`;

function testFile({ imports = "import torch\n", deviceType = 'device_type = "npu"', members = testOn("device_type") }) {
  return `"""A file that holds one snippet."""

import unittest

${imports}from torch.testing._internal.common_utils import TestCase, run_tests

${deviceType}


class TestSnippet(TestCase):
${indent(members)}


if __name__ == "__main__":
    run_tests()
`;
}

/** A whole test file, with the expansion where a user would put it. */
function placed(expansion: string): string {
  if (expansion.startsWith('"""')) return expansion;
  if (expansion.startsWith("def ")) return testFile({ members: expansion });
  if (expansion.startsWith("@")) return testFile({ members: `${expansion}\n${testOn("device_type")}` });
  if (expansion.startsWith("import ")) return testFile({ imports: expansion, members: testOn('"cuda"') });
  return testFile({ deviceType: expansion });
}

export const snippetFiles = Object.values(snippets).map(({ prefix, body }) => ({
  prefix,
  files: expansions(body).map(placed),
}));
