import path from "node:path";
import { type Command, cli } from "./processes";

/** A valid test file of an awkward shape. */
export interface Shape {
  /** One that once cost too much time or memory, or lost the fault. */
  readonly size: number;
  write(size: number): string;
  /** What is timed on it, if not `check`. */
  command?(file: string): Command;
}

const head = "import unittest\nimport torch\n";
const fault = "    torch.ones(2).npu() + torch.ones(2)\n";

function repeated(count: number, line: (index: number) => string): string {
  return Array.from({ length: count }, (_, index) => line(index)).join("");
}

const equalsOwnSize = (tensor: string, n: number): string => `self.assertEqual(${tensor}.sum().item(), ${n})\n`;
const migrate = (file: string): Command => [process.execPath, cli, "migrate", "--diff", file];

/** Each of these has a `mixed-devices` fault in it. */
export const faultyShapes: Readonly<Record<string, Shape>> = {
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

export const shapes: Readonly<Record<string, Shape>> = {
  ...faultyShapes,
  "handlers that swallow a check": {
    size: 4000,
    write: (size: number): string =>
      head +
      repeated(
        size,
        (n) =>
          `class Test${n}(unittest.TestCase):\n    def test_a(self):\n        try:\n` +
          `            ${equalsOwnSize(`torch.ones(${n}).npu()`, n)}        except Exception:\n            pass\n` +
          "        torch.ones(1) == 1\n",
      ),
  },
  "tests with a misspelt prefix": {
    size: 4000,
    write: (size: number): string =>
      `${head}class Test(unittest.TestCase):\n    def test_a(self): pass\n` +
      repeated(size, (n) => `    def tset_${n}(self):\n        ${equalsOwnSize(`torch.ones(${n}).npu()`, n)}`),
  },
  "tests of one API, for `api --tests`": {
    size: 4000,
    write: (size: number): string =>
      `${head}class Test(unittest.TestCase):\n` +
      repeated(
        size,
        (n) =>
          `    def test_${n}(self):\n        x = torch.ones(${n}).npu()\n        ${equalsOwnSize("torch.abs(x)", n)}`,
      ),
    command: (file: string): Command => [process.execPath, cli, "api", "torch.abs", "--tests", path.dirname(file)],
  },
  "tests that share a flag and a helper, for `migrate`": {
    size: 4000,
    write: (size: number): string =>
      `${head}HAS = torch.cuda.is_available()\ndef make(n):\n    return torch.ones(n).cuda()\nclass Test(unittest.TestCase):\n` +
      repeated(
        size,
        (n) =>
          `    @unittest.skipUnless(HAS, '')\n    def test_${n}(self):\n        ${equalsOwnSize(`torch.abs(make(${n}))`, n)}`,
      ),
    command: migrate,
  },
  "classes with CUDA, for `migrate`": {
    size: 4000,
    write: (size: number): string =>
      head +
      repeated(
        size,
        (n) =>
          `class Test${n}(unittest.TestCase):\n    def test_a(self):\n        ${equalsOwnSize(`torch.ones(${n}).cuda()`, n)}`,
      ),
    command: migrate,
  },
};
