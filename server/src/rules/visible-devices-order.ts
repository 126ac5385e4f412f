import { wholeText } from "../analysis/domain/values";
import type { AnalyzedFile } from "../analysis/file";
import { isMocked, wouldFail } from "../analysis/flow";
import { settingsOfVariable } from "../analysis/queries/environment";
import { npuCards } from "../facts/transfer";
import type { Fix } from "../fixes/fix";
import type { Expression } from "../syntax/ast";
import { textOf } from "../syntax/edits";
import { enclosing, literalText } from "../syntax/walk";
import { replace } from "../text/edits";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

function textsOf({ flow }: AnalyzedFile, node: Expression): string[] {
  if (node.kind !== "name" && node.kind !== "attribute") return [literalText(node) ?? ""];
  return flow.mentions.flatMap((each) => (each.node === node && wholeText(each.value)) || []);
}

/** As `_parse_visible_devices` in torch_npu/npu/__init__.py, which stops at any other character. */
function cardsIn(list: string): number[] {
  return /^\d+(,\d+)*/.exec(list)?.[0].split(",").map(Number) ?? [];
}

const expectsNoDevice = /device_count\w*\(\)(, | == )0|(assertFalse\(|assert not ).*is_available/;

export const visibleDevicesOrder: Rule = {
  name: "visible-devices-order",
  severity: "error",
  summary: say(`${npuCards} is not in ascending order.`, `${npuCards} 不是升序。`),
  check: (file): Problem[] =>
    settingsOfVariable(file, npuCards).flatMap(({ value, context }) => {
      const owner = enclosing(value, "function");
      if (!wouldFail(context, "RuntimeError") || isMocked(context, "os.environ")) return [];
      if (owner && expectsNoDevice.test(textOf(file.module, owner))) return [];
      return textsOf(file, value).flatMap((list): Problem[] => {
        const cards = cardsIn(list);
        const sorted = [...new Set(cards)].sort((a, b) => a - b).join();
        if (sorted === cards.join()) return [];
        const message = say(
          `torch_npu finds no NPU unless the cards in ${npuCards} are in strictly ascending order. Use "${sorted}".`,
          `${npuCards} 中的卡号必须严格递增，否则 torch_npu 找不到任何 NPU。请改用 "${sorted}"。`,
        );
        const [part, ...rest] = value.kind === "string" && list === cards.join() ? value.parts : [];
        const title = say("Sort the cards", "按升序排列卡号");
        const fixes: Fix[] =
          part && rest.length === 0 ? [{ title, safe: false, changes: () => [replace(part, sorted)] }] : [];
        return [{ start: value.start, end: value.end, message, fixes, contexts: [context] }];
      });
    }),
};
