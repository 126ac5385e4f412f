import type { TestClass, TestId, TestMethod } from "./discover";

/** What instantiate_device_type_tests appends: in capitals to a class, and in lower case to a test. */
const deviceTypes = ["npu", "privateuse1", "cpu", "cuda", "meta"];

/** The class and method that a test of a run came from. `test` is undefined for a fixture or a generated test. */
export function sourceOf(classes: readonly TestClass[], className: string, name: string): TestId | undefined {
  const source =
    classes.find((each) => each.name === className) ??
    longest(classes.filter((each) => each.deviceGeneric && /^[A-Z\d]+$/.test(rest(className, each.name) ?? "")));
  if (!source) return undefined;
  const candidates = source.tests.filter((test) => {
    const suffix = rest(name, test.name);
    if (suffix === undefined) return false;
    if (source.name === className) return suffix === "" || (test.mayExpand && suffix.startsWith("_"));
    const device = className.slice(source.name.length).toLowerCase();
    return suffix.startsWith("_") && suffix.split("_").some((word) => word === device || word === "npu");
  });
  return { className: source.name, test: longest(candidates)?.name };
}

function rest(name: string, prefix: string): string | undefined {
  return name.startsWith(prefix) ? name.slice(prefix.length) : undefined;
}

function longest<T extends { name: string }>(items: readonly T[]): T | undefined {
  return items.toSorted((a, b) => b.name.length - a.name.length)[0];
}

/** What `name`, `Class` or `Class.name` means in a file. */
export function testsNamed(classes: readonly TestClass[], name: string): TestId[] {
  return classes.flatMap(({ name: className, tests }): TestId[] => {
    if (className === name) return [{ className }];
    const test = tests.find((each) => each.name === name || `${className}.${each.name}` === name);
    return test ? [{ className, test: test.name }] : [];
  });
}

/**
 * Values for `-k` that select these tests under all their generated names, and no others: a plain `-k test_to` would
 * run `test_total_length` too. unittest matches a pattern with a `*` against `module.Class.test`, and ORs them.
 */
export function patternsFor(classes: readonly TestClass[], wanted: readonly TestId[]): string[] {
  return wanted.flatMap(({ className, test }) => {
    const source = classes.find((each) => each.name === className);
    const method = source?.tests.find((each) => each.name === test);
    const methods = source && method ? methodPatterns(method, source) : [test ?? "*"];
    return classPatterns(className, classes).flatMap((owner) => methods.map((each) => `*.${owner}.${each}`));
  });
}

function classPatterns(name: string, classes: readonly TestClass[]): string[] {
  if (!classes.some((each) => each.name === name && each.deviceGeneric)) return [name];
  const hasLonger = classes.some((each) => rest(each.name, name));
  return hasLonger ? deviceTypes.map((device) => name + device.toUpperCase()) : [`${name}*`];
}

function methodPatterns({ name, mayExpand }: TestMethod, { tests, deviceGeneric }: TestClass): string[] {
  if (!mayExpand) return [name];
  // `test_add_npu` may be both a sibling and the start of our own names, so that one stays in.
  const siblings = tests
    .flatMap((each) => rest(each.name, `${name}_`) || [])
    .filter((suffix) => !(deviceGeneric && deviceTypes.includes(suffix)));
  return [...(deviceGeneric ? [] : [name]), ...allBut(siblings).map((pattern) => `${name}_${pattern}`)];
}

/** Globs for every text but the words and what follows them after `_`. Globs can only negate one character. */
function allBut(words: readonly string[], isStart = true): string[] {
  if (words.length === 0) return ["*"];
  const endsHere = words.includes("");
  const firsts = [...new Set(words.flatMap((word) => [...word].slice(0, 1)))].filter(
    (each) => !(endsHere && each === "_"),
  );
  const deeper = firsts.flatMap((first) =>
    allBut(
      words.flatMap((word) => rest(word, first) ?? []),
      false,
    ).map((pattern) => first + pattern),
  );
  return [...(endsHere || isStart ? [] : [""]), `[!${firsts.join("")}${endsHere ? "_" : ""}]*`, ...deeper];
}
