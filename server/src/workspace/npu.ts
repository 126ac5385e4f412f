import { disk } from "./files/tree";

/** Ascend's driver makes a device file for each card, and a container is given the ones that it may use. */
export function hasNpuHere(): boolean {
  return disk.namesIn("/dev").some((name) => /^davinci\d+$/.test(name));
}
