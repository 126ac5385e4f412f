import { homedir, hostname, userInfo } from "node:os";
import path from "node:path";
import type { Environment } from "../../../workspace/config/config";
import { orNothing } from "../../../workspace/files/tree";
import type { PrivateNames } from "../observation";

/** What an environment's configuration tells of its user and its machines. */
export function privateNamesOf({ ssh, docker, sshOptions, env, paths, python, setup }: Environment): PrivateNames {
  const options = sshOptions.join(" ").matchAll(/(?:(?:^| )-[lJ] ?|\b(?:User|HostName|ProxyJump)[= ])(\S+)/gi);
  const places = [ssh, docker, ...Array.from(options, ([, value]) => value)];
  return {
    host: places.flatMap((each) => each?.replace(/^ssh:\/\/|:\d+(?=,|$)/g, "").split(/[@,]/) ?? []),
    env: Object.values(env),
    project: Object.entries(paths).flat(),
    python: [python, setup ?? ""]
      .filter(path.posix.isAbsolute)
      .map((each) => path.posix.dirname(each).replace(/\/bin$/, "")),
  };
}

export function localNames(...projects: readonly string[]): PrivateNames {
  const host = hostname();
  return {
    // A container's user may have no name.
    user: [orNothing(() => userInfo().username)() ?? ""],
    host: [host, host.replace(/\..*/, "")],
    home: [homedir()],
    project: projects,
  };
}
