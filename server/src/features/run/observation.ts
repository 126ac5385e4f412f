import { releaseLine } from "../../facts/support";
import { type Localized, say } from "../../text/localized";

/** What the process ran on. A version is absent if that package was not imported, and the device if there was no NPU. */
export interface Host {
  readonly python?: string;
  readonly torch?: string;
  readonly torchNpu?: string;
  readonly cann?: string;
  readonly device?: string;
}

/** By path. Null is a file that was looked for and was not there. */
export type Hashes = Readonly<Record<string, string | null>>;

export const privateKinds = ["user", "host", "home", "python", "project", "env"] as const;

/** Texts that a pull request must not show, by what they are. */
export type PrivateNames = Readonly<Partial<Record<(typeof privateKinds)[number], readonly string[]>>>;

/** What is new since a process last told what it saw. */
export interface Seen {
  readonly host?: Host;
  readonly files?: readonly (readonly [string, string | null])[];
  readonly torchNpuFiles?: Seen["files"];
  readonly private?: PrivateNames;
}

/** What the processes of a run really saw. */
export interface Observation {
  readonly host: Host;
  /** The project's files that they imported. */
  readonly files: Hashes;
  /** The modules of torch_npu, wherever it is installed, by their paths in a checkout. */
  readonly torchNpuFiles: Hashes;
  readonly private: readonly PrivateNames[];
}

export function observationOf(seen: readonly Seen[]): Observation {
  const hashes = (kind: "files" | "torchNpuFiles"): Hashes => {
    const all = new Map<string, string | null>();
    for (const [name, hash] of seen.flatMap((each) => each[kind] ?? [])) {
      all.set(name, all.has(name) && all.get(name) !== hash ? "edited during the run" : hash);
    }
    return Object.fromEntries(all);
  };
  return {
    host: Object.assign({}, ...seen.map(({ host }) => host)),
    files: hashes("files"),
    torchNpuFiles: hashes("torchNpuFiles"),
    private: seen.flatMap((each) => each.private ?? []),
  };
}

/** PyTorch's, such as `2.7.1` for `2.7.1+cpu`. torch_npu's branches are named after it. */
export function releaseOf({ torch }: Host): string | undefined {
  return torch && /^\d+(\.\d+)*/.exec(torch)?.[0];
}

/** Where a run that came to its end was not what its environment is meant to be. */
export function hostWarnings(host: Host, label: string | undefined): Localized[] {
  const release = releaseOf(host);
  if (release === undefined) return [];
  const isMislabelled = label !== undefined && ![undefined, releaseLine(release)].includes(releaseLine(label));
  const mislabelled = say(
    `This environment's \`release\` is ${label}, but it ran PyTorch ${release}. The run counts for ${release} only.`,
    `该环境的 \`release\` 为 ${label}，但实际运行的是 PyTorch ${release}。本次运行只对 ${release} 有效。`,
  );
  const noNpu = say(
    "There was no NPU, so this run proves nothing for a pull request.",
    "运行时没有 NPU，因此本次运行不能作为 PR 的依据。",
  );
  return [...(host.device ? [] : [noNpu]), ...(isMislabelled ? [mislabelled] : [])];
}
