import { type EnvironmentSetting, environmentSettings } from "../../syntax/environment";
import { descendants, statementOf } from "../../syntax/walk";
import type { AnalyzedFile } from "../file";
import type { ExecutionContext, ReferenceMention } from "../flow";

function readsEnvironment({ value, context }: ReferenceMention): boolean {
  return value.path === "os.environ" && context.reach === "live" && !context.entry;
}

/** Where the checked file sets an environment variable on an NPU host. */
export function settingsOfVariable(
  { module, flow }: AnalyzedFile,
  name: string,
): (EnvironmentSetting & { readonly context: ExecutionContext })[] {
  if (!module.text.includes(name)) return [];
  return flow.where("references", readsEnvironment).flatMap(({ node, context }) => {
    const statement = statementOf(node);
    if (statement?.kind !== "assignment" && statement?.kind !== "expression") return [];
    return descendants(statement)
      .flatMap(environmentSettings)
      .flatMap((setting) => (setting.name === name ? [{ ...setting, context }] : []));
  });
}
