import type { Call, Expression, FunctionDefinition, Node, Statement } from "../../../syntax/ast";
import { descendants, docstringOf, lastName } from "../../../syntax/walk";
import { givingUp, isSkipCall } from "../cuda/guards";

function nameOf(argument: Expression): string | undefined {
  const value = argument.kind === "starred" ? argument.value : argument;
  return value.kind === "name" ? value.id : undefined;
}

/** The call is given just what the function around it was given. */
function passesOn({ args, keywords }: Call, { parameters }: FunctionDefinition): boolean {
  const given = [...args.map(nameOf), ...keywords.map(({ name, value }) => (name ? undefined : nameOf(value)))];
  return given.length === parameters.length && parameters.every(({ name }, index) => name === given[index]);
}

/**
 * Whether a decorator does nothing to a test but skip it, on one condition. It may wrap the test in a function that
 * skips and then calls it, or hand it to one of the test framework's skips.
 */
export function onlySkips(decorator: Node): boolean {
  if (decorator.kind !== "function") return false;
  const test = decorator.parameters[0]?.name;
  const isPlain = (statement: Statement, owner: FunctionDefinition): boolean => {
    const handsOn = (value: Expression): boolean =>
      value.kind === "name" ||
      (value.kind === "call" && (nameOf(value.callee) === test || isSkipCall(value.callee)) && passesOn(value, owner));
    switch (statement.kind) {
      case "function":
        return (
          statement.decorators.every((each) => lastName(each) === "wraps") &&
          statement.body.every((each) => isPlain(each, statement))
        );
      case "if":
        return statement.arms.every(({ body }) => body.length === 1 && givingUp(body));
      case "return":
        return statement.values.every(handsOn);
      case "expression":
        return statement === docstringOf(owner.body) || handsOn(statement.value);
      default:
        return false;
    }
  };
  const conditions = descendants(decorator).filter((each) => each.kind === "arm" || isSkipCall(each));
  return conditions.length === 1 && decorator.body.every((each) => isPlain(each, decorator));
}
