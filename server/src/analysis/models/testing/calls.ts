import { unknown, type Value } from "../../domain/values";
import type { Invocation } from "../../flow";
import type { Host } from "../host";
import { mockResult } from "./mock";
import { pytestResult } from "./pytest";
import { torchKitResult } from "./torch-kit";
import { assertionResult, unittestResult } from "./unittest";

const endingCalls: ReadonlySet<string> = new Set(["pytest.skip", "pytest.xfail", "sys.exit", "builtins.exit"]);

/** What a call into a test framework does. */
export function testingResult(host: Host, call: Invocation): Value | undefined {
  const { path = "", method } = call;
  if (method?.startsWith("assert") || path === "pytest.raises" || path === "pytest.warns")
    return assertionResult(host, call);
  if (method === "skipTest" || endingCalls.has(path)) {
    host.leave("skip");
    return unknown;
  }
  const mocked = mockResult(host, call);
  if (mocked) return mocked;
  const model = path.startsWith("unittest.")
    ? unittestResult
    : /^(pytest|parameterized)/.test(path)
      ? pytestResult
      : path.startsWith("torch.testing.") && torchKitResult;
  return model ? model(host, call, path.slice(path.lastIndexOf(".") + 1)) : undefined;
}
