import { pathOf, unknown, type Value, wholeText } from "../../domain/values";
import { contextWith, type Invocation } from "../../flow";
import type { Host } from "../host";

/** `mock.patch`, its `start`, and pytest's `monkeypatch.setattr`. */
export function mockResult(host: Host, call: Invocation): Value | undefined {
  const { path = "", method, receiver } = call;
  if (method === "setattr") return startMock(host, mockedPath(call));
  if (method === "start" && receiver?.value.kind === "setting") return startMock(host, receiver.value.mocks);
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

function startMock(host: Host, path: string | undefined): Value {
  if (path) host.context = contextWith(host.context, { mocked: [...host.context.mocked, path] });
  return unknown;
}
