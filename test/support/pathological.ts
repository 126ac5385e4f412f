const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join("\n");

const start = "x = torch.ones(1).npu()\n";

const nested = (header: string) => (size: number) =>
  `${start}${lines(size, (depth) => `${" ".repeat(depth)}${header}\n${" ".repeat(depth + 1)}x = [x]`)}`;

const doubling = (first: string, step: string) => (size: number) =>
  `${first}\n${lines(size, () => step)}\ntorch.cat(x)`;

const helpers = (body: (inner: string) => string) => (size: number) =>
  `def f0(t): return t.npu()\n${lines(size, (n) => `def f${n + 1}(t): return ${body(`f${n}(t)`)}`)}\nf${size}(torch.ones(1))`;

/** Python that no one would write, at any size. With `refusal`, it is past a stated limit. */
export const pathological: Record<string, { size: number; write: (size: number) => string; refusal?: RegExp }> = {
  "open brackets": { size: 100_000, write: (size) => "(".repeat(size), refusal: /brackets nest more than 200/ },
  "a chain of calls": {
    size: 50_000,
    write: (size) => `torch.ones(1)${".npu()".repeat(size)}`,
    refusal: /chains more than 500/,
  },
  "a chain just within the limit": { size: 240, write: (size) => `torch.ones(1)${".cuda()".repeat(size)}` },
  "nested loops": { size: 90, write: nested("for i in (1, 2):") },
  "nested while loops": { size: 90, write: nested("while x:") },
  "nested ifs": { size: 90, write: nested("if x.y:") },
  "a chain of helpers": { size: 3000, write: helpers((inner) => inner) },
  "helpers that each call the last twice": { size: 60, write: helpers((inner) => `${inner} + ${inner}`) },
  "a chain of base classes": {
    size: 5000,
    write: (size) => `class C0: pass\n${lines(size, (n) => `class C${n + 1}(C${n}): pass`)}\nC${size}().npu()`,
  },
  "a chain of names": { size: 1_000_000, write: (size) => `a${".b".repeat(size)}`, refusal: /chains more than 500/ },
  classes: { size: 5000, write: (size) => lines(size, (n) => `class C${n}:\n def test_a(self): ${start}`) },
  "a long number": { size: 1_000_000, write: (size) => `x = ${"1".repeat(size)}L` },
  elifs: { size: 5000, write: (size) => `if a: pass\n${lines(size, (n) => `elif a == ${n}: ${start}`)}` },
  findings: { size: 50_000, write: (size) => `${start}${lines(size, () => "x.cuda()")}` },
  "a huge list": { size: 150_000, write: (size) => `${start}torch.cat([${"x, ".repeat(size)}])` },
  "a huge string": { size: 800_000, write: (size) => `torch.ones(1).to("${"cuda ".repeat(size)}")` },
  "a string that doubles": { size: 200, write: doubling('x = "cuda"', "x = x + x") },
  "a formatted string that doubles": { size: 200, write: doubling('x = "cuda"', 'x = f"{x}{x}"') },
  "a list that doubles": { size: 200, write: doubling(`${start}x = [x]`, "x = [*x, *x] + x") },
  "a tuple that doubles in depth": { size: 200, write: doubling(start, "x = (x, x) if a else (x, [x])") },
  "a tensor that doubles": { size: 20_000, write: doubling(start, "x = x + x") },
};
