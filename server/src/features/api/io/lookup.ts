import type { Api } from "../catalog";
import { type ApiReport, describeApi } from "../describe";
import { tablesIn } from "./checkout";
import { shippedCatalog } from "./tables";

/** `checkout` is a torch_npu checkout whose own tables and notes count too: see `checkoutFor`. */
export function reportOn(api: Api, checkout: string | undefined): ApiReport {
  const live = (checkout === undefined ? [] : tablesIn(checkout)).map(({ release, pages }) => ({
    release,
    entries: [...pages.values()].flatMap((page) => page.entries),
  }));
  return describeApi(shippedCatalog(), api, live);
}
