import path from "node:path";
import { type Localized, say } from "../../../text/localized";
import { configFileNames } from "../../../workspace/config/load";
import { parseConfigFile } from "../../../workspace/config/parse";
import { contentAt, gitFields } from "../../../workspace/git";

function mayConfigure(name: string): boolean {
  return (
    configFileNames.includes(path.posix.basename(name)) || /(\.vscode\/settings\.json|\.code-workspace)$/.test(name)
  );
}

/** The hosts and variables that a file sets, in a form that serves only to compare them. */
function privatePartsOf(root: string, commit: string, name: string): string[] {
  const text = contentAt(root, commit, name)?.toString() ?? "";
  if (!name.endsWith(".toml")) return text.includes("npukit.environments") ? [text] : [];
  try {
    return Object.values(parseConfigFile(path.join(root, name), text)?.environments ?? {})
      .flatMap(({ ssh, docker, sshOptions, env }) => [
        ssh ?? [],
        docker ?? [],
        sshOptions,
        Object.entries(env).map(String),
      ])
      .flat();
  } catch {
    // A mistake elsewhere in the file makes its hosts no less private.
    return text.includes("environments") ? [text] : [];
  }
}

/**
 * The configuration files to which a commit since `base`, or the index, adds a host or a variable. A later commit that
 * removes one does not take it out of what is pushed.
 */
export function exposedConfiguration(root: string, base: string): string[] {
  const flags = ["-z", "--name-only", "--no-renames"];
  const commits = gitFields(root, ["log", "-z", "--no-show-signature", "--format=%H", `${base}..HEAD`, "--"]);
  const touched = [
    ...gitFields(root, ["log", "-m", "--no-show-signature", "--format=", ...flags, `${base}..HEAD`, "--"]),
    ...gitFields(root, ["diff", "--cached", ...flags, base, "--"]),
  ];
  return [...new Set(touched.filter(mayConfigure))].filter((name) => {
    const published = privatePartsOf(root, base, name);
    // The empty name is the index.
    return ["", ...commits].some((each) => privatePartsOf(root, each, name).some((part) => !published.includes(part)));
  });
}

export function exposureWarning(name: string): Localized {
  return say(
    `${name} is committed or staged with your hosts or variables in it. Take it out of every commit before you push; if you have pushed it, change the secrets that it holds.`,
    `${name} 已被提交或暂存，其中含有你的主机或环境变量。推送之前请把它从每个提交中移除；如果已经推送，请更换其中的密钥。`,
  );
}
