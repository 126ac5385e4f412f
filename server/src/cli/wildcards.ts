import { convertPathToPattern, globby } from "globby";

/** Does what a Unix shell does with `*` and `?`, and cmd and PowerShell leave to the program. */
export async function withWildcardsExpanded(args: readonly string[]): Promise<string[]> {
  return (await Promise.all(args.map(expanded))).flat();
}

async function expanded(argument: string): Promise<string[]> {
  if (argument.startsWith("-") || !/[*?]/.test(argument)) return [argument];
  // Brackets and braces are plain letters in a name there.
  const pattern = argument.replaceAll("\\", "/").replace(/[^*?]+/g, convertPathToPattern);
  const options = { onlyFiles: false, expandDirectories: false, caseSensitiveMatch: false, suppressErrors: true };
  const matches = await globby(pattern, options);
  return matches.length > 0 ? matches.sort() : [argument];
}
