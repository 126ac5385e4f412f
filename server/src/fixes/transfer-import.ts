import type { AnalyzedFile } from "../analysis/file";
import { npuCapability } from "../facts/idioms";
import { capabilityVariable, isReboundByTransfer } from "../facts/transfer";
import type { Module, Statement } from "../syntax/ast";
import { localNameOf } from "../syntax/changes";
import {
  insertLineAbove,
  insertStatementAfter,
  lineEnd,
  newlineAt,
  removeStatement,
  standsAlone,
  textOf,
} from "../syntax/edits";
import { environmentSettings } from "../syntax/environment";
import { modulesOf } from "../syntax/imports";
import { descendants, docstringOf } from "../syntax/walk";
import { type Edit, insert } from "../text/edits";
import { say } from "../text/localized";
import type { Fix } from "./fix";

const transferImport = "from torch_npu.contrib import transfer_to_npu  # noqa: F401";

function isPlainTorchImport(statement: Statement): boolean {
  return (
    statement.kind === "import" &&
    statement.from === undefined &&
    modulesOf(statement).some((name) => /^torch(_npu)?$/.test(name))
  );
}

/** It may take a CUDA name or flag, so transfer_to_npu must have run by then. */
function mustFollow(module: Module, statement: Statement): boolean {
  if (statement.kind === "import") {
    return modulesOf(statement).some(
      (path) => /^torch(_npu)?\.(cuda\.|.*test)/.test(path) || isReboundByTransfer(path),
    );
  }
  if (statement.kind === "function" || statement.kind === "class") return true;
  return !setsEnvironment(statement) && /torch|cuda/i.test(textOf(module, statement));
}

function setsEnvironment(statement: Statement): boolean {
  return descendants(statement).some((node) => environmentSettings(node).length > 0);
}

/** After the docstring, `__future__`, early settings and `import torch`; before all that could bind CUDA. */
function insertion(module: Module, without?: Statement): Edit {
  const { text } = module;
  const body = module.body.filter((statement) => statement !== without);
  const docstring = docstringOf(body);
  const limit = body.findIndex((statement) => statement !== docstring && mustFollow(module, statement));
  const early = limit < 0 ? body : body.slice(0, limit);
  const firstTorch = early.findIndex(isPlainTorchImport);
  const isPreamble = (statement: Statement, index: number): boolean =>
    statement === docstring ||
    isPlainTorchImport(statement) ||
    (firstTorch < 0 && statement.kind === "import") ||
    (statement.kind !== "import" && (firstTorch < 0 || index < firstTorch + 4) && setsEnvironment(statement));
  const after = early.findLast(isPreamble);
  const next = body[after ? body.indexOf(after) + 1 : 0];
  if (after && standsAlone(module, after)) return insertStatementAfter(module, after, transferImport);
  const isContinued = after && /^[ \t]*\\/.test(text.slice(after.end, lineEnd(text, after.end).start));
  if (after && !isContinued && !(next && next.start < lineEnd(text, after.end).start))
    return insert(lineEnd(text, after.end).start, newlineAt(text, after.end) + transferImport);
  if (after) return insertStatementAfter(module, after, transferImport.replace(/ +#.*/, ""));
  if (next) return insertLineAbove(module, next.start, transferImport);
  const newline = newlineAt(text, 0);
  return insert(text.length, (/[^\r\n\uFEFF]$/.test(text) ? newline : "") + transferImport + newline);
}

/** Adds the import, or moves it up if it comes too late. */
export function transferImportChanges({ module, flow }: AnalyzedFile): Edit[] {
  const source = flow.process.transfer;
  const late = source?.kind === "import" && source.node.kind === "import" ? source.node : undefined;
  const isMovable =
    late?.parent === module && late.aliases.length === 1 && !late.aliases[0]?.as && standsAlone(module, late);
  const removal = isMovable && removeStatement(module, late, true);
  const added = insertion(module, removal ? late : undefined);
  if (late && added.start >= late.start - 2) return [];
  return removal ? [added, removal] : [added];
}

export function transferImportFix(file: AnalyzedFile): Fix {
  const title = file.flow.process.transfer
    ? say("Import transfer_to_npu earlier", "提前导入 transfer_to_npu")
    : say("Import transfer_to_npu", "导入 transfer_to_npu");
  return { title, safe: false, role: "alternative", changes: () => transferImportChanges(file) };
}

/** Gives the NPU a capability, beside the import that makes CUDA's code ask for it. None for a release that reads no variable. */
export function capabilityFix({ module, flow, release }: AnalyzedFile): Fix[] {
  const source = flow.process.transfer;
  const statement = source?.kind === "import" && source.node.kind === "import" ? source.node : undefined;
  if (statement?.parent !== module || release?.lacks.has(capabilityVariable)) return [];
  const os = localNameOf(module, "os", statement);
  const setting = `${os ?? "os"}.environ.setdefault("${capabilityVariable}", "${npuCapability}")`;
  const lines = os ? [setting] : ["import os", setting];
  const edit = insertStatementAfter(module, statement, lines.join(newlineAt(module.text, statement.end)));
  const title = say(`Set ${capabilityVariable}`, `设置 ${capabilityVariable}`);
  return standsAlone(module, statement) ? [{ title, safe: false, role: "rewrite", changes: () => [edit] }] : [];
}
