import { pathOf, unknown, type Value, wholeText } from "../../domain/values";
import { contextWith, type Invocation } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";
import type { CallModel } from "../../interpreter/models";

/** `mock.patch`, its `start`, and pytest's `monkeypatch.setattr`. */
function mockResult(interpreter: Interpreter, call: Invocation): Value | undefined {
  const { path = "", method, receiver } = call;
  if (method === "setattr") return startMock(interpreter, mockedPath(call));
  if (method === "start" && receiver?.value.kind === "setting") return startMock(interpreter, receiver.value.mocks);
  return /^unittest\.mock\.patch(\.object|\.multiple)?$/.test(path)
    ? { kind: "setting", mocks: mockedPath(call) ?? "?" }
    : undefined;
}

function mockedPath({ args }: Invocation): string | undefined {
  const [target, attribute] = args.map((each) => each.value);
  const owner = pathOf(target);
  const name = wholeText(attribute);
  return owner && name ? `${owner}.${name}` : (owner ?? wholeText(target));
}

function startMock(interpreter: Interpreter, path: string | undefined): Value {
  if (path) interpreter.context = contextWith(interpreter.context, { mocked: [...interpreter.context.mocked, path] });
  return unknown;
}

export const mock: CallModel = { callees: /\.(setattr|start)$|^unittest\.mock\./, result: mockResult };
