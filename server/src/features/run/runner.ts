import { isTestName } from "../../semantic/tests";
import type { Call, Module, Node, Statement } from "../../syntax/ast";
import { isMainGuard, nameBound, pathImported } from "../../syntax/imports";
import { descendants, dottedName, lastName, statementsIn } from "../../syntax/walk";

const runnerName = /^(run_?tests|main|TestProgram|\w*TestRunner)$/;
const setsUp = /^(os|sys|random|numpy|logging|warnings|torch|torch_npu)\./;

function isOutsideTests(node: Node): boolean {
  return node.kind !== "class" && !(node.kind === "function" && isTestName(node.name.id));
}

export function callsPytest(module: Module): boolean {
  return callsOutsideTests(module.body).some(({ callee }) => dottedName(callee) === "pytest.main");
}

function callsOutsideTests(block: readonly Statement[]): Call[] {
  return block
    .filter(isOutsideTests)
    .flatMap((statement) => descendants(statement, isOutsideTests))
    .filter((node) => node.kind === "call");
}

/** Whether a file has tests that only pytest would run. */
export function needsPytest(module: Module): boolean {
  const definesTests = statementsIn(module.body).some(
    (each) => each.kind === "class" || (each.kind === "function" && isTestName(each.name.id)),
  );
  return definesTests && !callsRunner(module);
}

/**
 * Whether `python FILE` may run tests. A helper from another module that the main block calls may be a runner under
 * any name.
 */
function callsRunner(module: Module): boolean {
  const statements = statementsIn(module.body);
  const imported = new Map<string, string>();
  for (const node of module.body
    .filter(isOutsideTests)
    .flatMap((statement) => descendants(statement, isOutsideTests))) {
    if (node.kind !== "import") continue;
    for (const alias of node.aliases) {
      imported.set(
        nameBound(alias),
        node.from === undefined && !alias.as ? nameBound(alias) : pathImported(node, alias),
      );
    }
  }
  const own = new Set(statements.flatMap((each) => (each.kind === "function" ? [each.name.id] : [])));
  const importedPath = ({ callee }: Call): string | undefined => {
    const [head = "", ...rest] = dottedName(callee)?.split(".") ?? [];
    return imported.has(head) ? [imported.get(head), ...rest].join(".") : undefined;
  };
  const isRunner = (call: Call): boolean =>
    !own.has(dottedName(call.callee) ?? "") &&
    runnerName.test(importedPath(call)?.split(".").at(-1) ?? lastName(call.callee) ?? "");
  const isHelper = (call: Call): boolean => !setsUp.test(importedPath(call) ?? "os.");

  return (
    callsOutsideTests(module.body).some(isRunner) || callsOutsideTests(module.body.filter(isMainGuard)).some(isHelper)
  );
}
