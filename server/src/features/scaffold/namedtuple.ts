import { leafOf } from "../api/names";
import { plainTests } from "./plain";
import { bracketed, type Subject, type TestMethod } from "./subject";

const sample = (field: string): string => `"some ${field}"`;

/** A subclass can check its arguments, so only a bare namedtuple takes any value for any field. */
export function namedtupleTests(subject: Subject): TestMethod[] | undefined {
  const { api } = subject;
  const { name, definition } = api.owner ?? api;
  const fields = definition?.fields;
  if (!fields || definition.bases?.[0] !== "tuple") return undefined;
  const type = subject.refer(name);
  const build = bracketed(
    `record = ${type}`,
    fields.map((field) => `${field}=${sample(field)}`),
  );
  const tests = testsOf(api.owner && leafOf(api.name), type, fields);
  return tests?.map(({ name, body }) => ({ name, body: [...build, ...body] })) ?? plainTests(subject);
}

function testsOf(member: string | undefined, type: string, fields: readonly string[]): TestMethod[] | undefined {
  const [first = ""] = fields;
  const last = fields.length - 1;
  const readsField = (field: string): string[] => [
    `self.assertEqual(record.${field}, ${sample(field)})`,
    `self.assertEqual(record[${fields.indexOf(field)}], ${sample(field)})`,
  ];
  const isImmutable = (field: string): TestMethod => ({
    name: `${field}_cannot_be_assigned`,
    body: ["with self.assertRaises(AttributeError):", `    record.${field} = "other"`],
  });
  if (member === undefined)
    return [{ name: "fields_keep_their_order", body: fields.flatMap(readsField) }, isImmutable(first)];
  if (fields.includes(member)) return [{ name: `${member}_is_kept`, body: readsField(member) }, isImmutable(member)];
  const names = `[${fields.map((field) => `"${field}"`).join(", ")}]`;
  const tests: Record<string, TestMethod[]> = {
    index: [
      {
        name: "index_gives_the_position_of_a_value",
        body: fields.map((field, position) => `self.assertEqual(record.index(${sample(field)}), ${position})`),
      },
      {
        name: "index_searches_between_start_and_stop",
        body: [
          `self.assertEqual(record.index(record[-1], ${last}, ${last + 1}), ${last})`,
          "with self.assertRaises(ValueError):",
          `    record.index(record[-1], 0, ${last})`,
        ],
      },
      {
        name: "index_raises_for_a_missing_value",
        body: ["with self.assertRaises(ValueError):", '    record.index("missing")'],
      },
    ],
    count: [
      {
        name: "count_gives_the_number_of_equal_fields",
        body: [
          `self.assertEqual(record.count(${sample(first)}), 1)`,
          'self.assertEqual(record.count("missing"), 0)',
          `repeated = ${type}(*["same"] * len(record))`,
          `self.assertEqual(repeated.count("same"), ${fields.length})`,
        ],
      },
    ],
    _replace: [
      {
        name: "replace_changes_a_copy",
        body: [`self.assertEqual(record._replace(${first}="other").${first}, "other")`, ...readsField(first)],
      },
    ],
    _make: [{ name: "make_builds_from_an_iterable", body: [`self.assertEqual(${type}._make(iter(record)), record)`] }],
    _asdict: [
      {
        name: "asdict_maps_fields_to_values",
        body: bracketed("self.assertEqual", ["record._asdict()", `dict(zip(${names}, record))`]),
      },
    ],
    _fields: [{ name: "fields_are_named", body: bracketed("self.assertEqual", ["list(record._fields)", names]) }],
  };
  return new Map(Object.entries(tests)).get(member);
}
