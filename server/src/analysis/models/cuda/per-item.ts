import { isCudaName, nameOf, placeNamed } from "../../domain/devices";
import { contentsOf, type Value } from "../../domain/values";
import { contextWith, type ExecutionContext } from "../../flow";

const maxUnrolled = 8;

/** With `keepsOrder` any short list of tensors is unrolled, as in `data, sizes = [t.npu() for t in (data, sizes)]`. */
export function contextsPerItem(
  context: ExecutionContext,
  items: readonly Value[],
  keepsOrder = false,
): ExecutionContext[] | undefined {
  const isUnrolled = keepsOrder
    ? items.length <= maxUnrolled && items.some((item) => placesIn(item) !== "")
    : differInDevice(items);
  return isUnrolled ? items.map((item) => contextForItem(context, item, items)) : undefined;
}

function placesIn(value: Value): string {
  const places = contentsOf(value).map((each) => (each.kind === "tensor" ? each.at?.place : placeNamed(nameOf(each))));
  return places.filter((place) => place !== undefined).join();
}

/** Items that differ in device each get an iteration, so that `if device == "cpu"` is decided for each. */
function differInDevice(items: readonly Value[]): boolean {
  if (items.length < 2 || items.length > maxUnrolled) return false;
  const places = new Set(items.map(placesIn));
  return places.size > (places.has("") && !places.has("cuda") ? 2 : 1);
}

/** The context for one item's iteration among others. */
function contextForItem(context: ExecutionContext, item: Value, all: readonly Value[]): ExecutionContext {
  const cuda = contentsOf(item).map(nameOf).find(isCudaName);
  if (!cuda || context.reach === "unreachable") return context;
  if (cuda.awaits) return contextWith(context, { reach: "dormant", guard: cuda.awaits });
  return all.some((other) => placesIn(other).includes("npu") && !placesIn(other).includes("cuda"))
    ? contextWith(context, { hasNpuTwin: true })
    : context;
}
