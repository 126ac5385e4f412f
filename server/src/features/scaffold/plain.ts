import { say } from "../../text/localized";
import { leafOf } from "../api/names";
import { blankArguments, bracketed, isCalled, type Subject, snakeCase, type TestMethod } from "./subject";

/** Lines that check what an API gives, where only the author knows what to pass and what to expect. */
export function expectation(subject: Subject, target: string): string[] {
  const expected = `expected = ${subject.blank(say("the expected result", "期望的结果"))}`;
  if (!isCalled(subject.api)) return [expected, `self.assertEqual(${target}, expected)`];
  const { setUp, args } = blankArguments(subject, subject.api.definition);
  return [...setUp, expected, ...bracketed(`actual = ${target}`, args), "self.assertEqual(actual, expected)"];
}

/** For any API of which no more is known than its signature. It uses no device unless it takes tensors. */
export function plainTests(subject: Subject): TestMethod[] {
  const { api, refer, blank } = subject;
  const name = snakeCase(leafOf(api.name));
  const built = api.definition?.kind === "class" ? api : api.owner;
  if (!built || api.definition?.kind === "static method")
    return [{ name, body: expectation(subject, refer(api.name)) }];
  const { setUp, args } = blankArguments(subject, built.definition);
  const construction = [...setUp, ...bracketed(`instance = ${refer(built.name)}`, args)];
  if (built !== api)
    return [{ name, body: [...construction, ...expectation(subject, `instance.${leafOf(api.name)}`)] }];
  const checks = [
    `actual = ${blank(say("what to check of instance", "instance 上要检查的内容"))}`,
    `expected = ${blank(say("its expected value", "它的期望值"))}`,
    "self.assertEqual(actual, expected)",
  ];
  return [{ name, body: [...construction, ...checks] }];
}
