import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";

interface Manifest {
  readonly name: string;
  readonly version: string;
  readonly license: string;
}

/** The licence of every package that one of the bundled files, given from the project's root, belongs to. */
export function thirdPartyNotices(root: string, bundledFiles: readonly string[]): string {
  const folders = bundledFiles.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
  const notices = new Set([...new Set(folders)].map((folder) => noticeOf(path.join(root, folder))));
  return ["npukit includes the following software.\n", ...[...notices].sort()].join(`\n${"=".repeat(80)}\n`);
}

function noticeOf(folder: string): string {
  const { name, version, license }: Manifest = JSON.parse(readFileSync(path.join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|copying|notice|thirdpartynotices)/i.test(file))
    .map((file) => readFileSync(path.join(folder, file), "utf8").trim());
  if (texts.length === 0) throw new Error(`${name} is bundled, but has no licence file to pass on`);
  return `${name} ${version} (${license})\n\n${texts.join("\n\n")}\n`;
}
