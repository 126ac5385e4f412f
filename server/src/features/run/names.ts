import type { TestClass, TestId } from "./discover";

/** What instantiate_device_type_tests appends: in capitals to a class, and in lower case to a test. */
const deviceTypes = ["npu", "privateuse1", "cpu", "cuda", "meta"];

/**
 * The class and method that a test of a run came from, going by its name where the reporter named no method.
 * `test` is undefined for a fixture, and for a test that no method of the file made.
 */
export function sourceOf(
  classes: readonly TestClass[],
  className: string,
  name: string,
  method?: string,
): TestId | undefined {
  const source =
    classes.find((each) => each.name === className) ??
    longest(classes.filter((each) => each.deviceGeneric && /^[A-Z\d]+$/.test(rest(className, each.name) ?? "")));
  if (!source) return undefined;
  const candidates = source.tests.filter((test) => {
    // pytest puts parameters in brackets.
    const suffix = rest(name.replace(/\[.*/s, ""), test.name);
    if (suffix === undefined) return false;
    if (source.name === className) return suffix === "" || (test.mayExpand && suffix.startsWith("_"));
    const device = className.slice(source.name.length).toLowerCase();
    return suffix.startsWith("_") && suffix.split("_").some((word) => word === device || word === "npu");
  });
  return {
    className: source.name,
    test: (candidates.find((each) => each.name === method) ?? longest(candidates))?.name,
  };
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
    if (className === name && name !== "") return [{ className }];
    const test = tests.find((each) => each.name === name || `${className}.${each.name}` === name);
    return test ? [{ className, test: test.name }] : [];
  });
}

/** Globs over `module.Class.test`. */
export interface Selection {
  /** Values for `-k`, which unittest ORs. They match the wanted tests under all their generated names. */
  readonly select: readonly string[];
  /** Methods whose generated names those match too, as `test_add_*` does `test_add_out`'s. The reporter drops them. */
  readonly reject: readonly string[];
}

/** These tests and no others: a plain `-k test_to` would run `test_total_length` too. */
export function selectionOf(classes: readonly TestClass[], wanted: readonly TestId[]): Selection {
  const select: string[] = [];
  const reject: string[] = [];
  for (const { className, test, generated } of wanted) {
    if (generated !== undefined) {
      const exactly = generated.replace(/[*?[]/g, "[$&]");
      select.push(...classPatterns(className, classes).map((owner) => `*.${owner}.${exactly}`));
      continue;
    }
    const tests = classes.find((each) => each.name === className)?.tests ?? [];
    const mayExpand = tests.some((each) => each.name === test && each.mayExpand);
    const isWanted = (name: string): boolean =>
      wanted.some((each) => each.className === className && (each.test ?? name) === name);
    const siblings = tests.filter(({ name }) => name.startsWith(`${test}_`) || test?.startsWith(`${name}_`));
    for (const owner of classPatterns(className, classes)) {
      select.push(...[test ?? "*", ...(mayExpand ? [`${test}_*`] : [])].map((each) => `*.${owner}.${each}`));
      if (mayExpand) reject.push(...siblings.flatMap(({ name }) => (isWanted(name) ? [] : `*.${owner}.${name}`)));
    }
  }
  return { select, reject };
}

function classPatterns(name: string, classes: readonly TestClass[]): string[] {
  if (!classes.some((each) => each.name === name && each.deviceGeneric)) return [name];
  const hasLonger = classes.some((each) => rest(each.name, name));
  return hasLonger ? deviceTypes.map((device) => name + device.toUpperCase()) : [`${name}*`];
}
