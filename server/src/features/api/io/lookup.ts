import { nearNames } from "../../../workspace/suggest";
import type { Api } from "../catalog";
import { type ApiReport, describeApi } from "../describe";
import { kernelOf } from "../kernels";
import { tablesIn } from "./checkout";
import { Inquiry } from "./inquiry";
import { shippedKernels } from "./tables";

/** `checkout` is a torch_npu checkout whose own tables and notes count too: see `checkoutFor`. */
export function reportOn(api: Api, checkout: string | undefined, inquiry = new Inquiry()): ApiReport {
  const live = (checkout === undefined ? [] : tablesIn(checkout)).map(({ release, pages }) => ({
    release,
    entries: [...pages.values()].flatMap((page) => page.entries),
  }));
  const report = describeApi(inquiry.catalog, api, live);
  return {
    ...report,
    torch: inquiry.answerFor(api)?.torch,
    kernel: kernelOf(api, shippedKernels()),
    nearNames: report.known ? [] : nearNames(api.name, inquiry.namesLike(api)).slice(0, 5),
  };
}
