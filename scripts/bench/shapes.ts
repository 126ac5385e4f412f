/** A valid test file of an awkward shape, with a `mixed-devices` fault in it. */
export interface Shape {
  /** One that once cost too much time or memory, or lost the fault. */
  readonly size: number;
  write(size: number): string;
}

const head = "import unittest\nimport torch\n";
const fault = "    torch.ones(2).npu() + torch.ones(2)\n";

function repeated(count: number, line: (index: number) => string): string {
  return Array.from({ length: count }, (_, index) => line(index)).join("");
}

export const shapes: Readonly<Record<string, Shape>> = {
  "tests that as many classes inherit": {
    size: 600,
    write: (size: number): string =>
      `${head}class Base(unittest.TestCase):\n` +
      repeated(size, (n) => `    def test_${n}(self):\n        torch.ones(2).to(self.where) + torch.ones(2)\n`) +
      repeated(size, (n) => `class Test${n}(Base):\n    where = 'npu'\n`),
  },
  "early returns": {
    size: 4000,
    write: (size: number): string =>
      `${head}def test_a(k):\n${repeated(size, (n) => `    a${n} = torch.ones(2).npu()\n    if k == ${n}:\n        return\n`)}${fault}`,
  },
  "strings in one sum": {
    size: 600,
    write: (size: number): string =>
      `${head}TEXT = (${repeated(size, (n) => `'s${n}' +\n`)}'')\ndef test_a():\n${fault}`,
  },
  "calls of a helper": {
    size: 110,
    write: (size: number): string =>
      `${head}def check(x):\n${"    x = x + 1\n".repeat(40)}def make():\n    return torch.ones(2).npu()\n` +
      `def test_a():\n${"    check(torch.ones(2).npu())\n".repeat(size)}    make() + torch.ones(2)\n`,
  },
};
