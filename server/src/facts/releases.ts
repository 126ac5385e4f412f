import generated from "./generated/tags.json";
import { hardwareName } from "./support";

// scripts/facts/tags.py writes the table, from the source at each of torch_npu's tags.

/** A published release of torch_npu, which has less than its branch has since gained. */
export interface Release {
  /** As the configuration names it. */
  readonly name: string;
  /** Undefined if the name stands for builds for several releases of PyTorch. */
  readonly pytorch: string | undefined;
  /** Paths under torch.npu, environment variables, and switches by their last name. */
  readonly lacks: ReadonlySet<string>;
}

/**
 * By its tag (`v7.3.0-pytorch2.7.1`), its package's version (`2.7.1.post2`), or the tag's first half (`7.3.0`), which
 * lacks what all of its builds do. A plain `2.7.1` is the branch, and so is no release.
 */
export function releaseNamed(written: string | undefined): Release | undefined {
  const name = written?.trim().replace(/^v/i, "") ?? "";
  const found = generated.tags.flatMap(({ tag, version }, index) => {
    const [own, pytorch] = tag.slice(1).split("-pytorch");
    const isNamed = tag === `v${name}` || own === name || (version === name && version !== pytorch);
    return isNamed ? [{ index, pytorch }] : [];
  });
  const [first] = found;
  if (!first) return undefined;
  const lacked = generated.lacks.filter(({ tags }) => found.every(({ index }) => tags.includes(index)));
  return {
    name,
    pytorch: found.every(({ pytorch }) => pytorch === first.pytorch) ? first.pytorch : undefined,
    lacks: new Set(lacked.flatMap(({ names }) => names)),
  };
}

export function branchOf(written: string | undefined): string | undefined {
  return releaseNamed(written)?.pytorch ?? /^v?(2\.\d+\.\d+)/i.exec(written?.trim() ?? "")?.[1];
}

const lackedByAny: ReadonlySet<string> = new Set(generated.lacks.flatMap(({ names }) => names));

export function isLackedByAnyRelease(name: string): boolean {
  return lackedByAny.has(name);
}

/** With CANN 9.1 its comparisons move a CPU operand themselves: `is_ascend950_path` in op-plugin's op_api_common.h. */
export function isAscend950(hardware: string | undefined): boolean {
  return hardware !== undefined && hardwareName(hardware).startsWith("950");
}
