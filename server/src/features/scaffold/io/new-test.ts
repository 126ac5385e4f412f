import { existsSync } from "node:fs";
import { mkdir, open, rm } from "node:fs/promises";
import path from "node:path";
import { type Language, say } from "../../../text/localized";
import type { Config } from "../../../workspace/config/config";
import { causeOf, notWritten } from "../../../workspace/files/errors";
import { ancestorsOf } from "../../../workspace/files/paths";
import { assertFolder } from "../../../workspace/files/read";
import { checkoutFor } from "../../api/io/checkout";
import type { ScaffoldOptions } from "../classes";
import type { Repository } from "../conventions";

/** Where a test that is written in some folder belongs. */
export interface Home {
  readonly repository: Repository;
  /** Undefined outside any checkout. */
  readonly root: string | undefined;
  readonly folder: string;
}

/** op-plugin comes first: it is often inside torch_npu, or has a configuration that names torch_npu's checkout. */
export function homeOf(folder: string, config: Pick<Config, "checkout">): Home {
  const opPlugin = ancestorsOf(path.resolve(folder)).find((each) => existsSync(path.join(each, "op_plugin/config")));
  if (opPlugin) return { repository: "op-plugin", root: opPlugin, folder };
  // A misspelt checkout would be created along with the file.
  if (config.checkout !== undefined) assertFolder(config.checkout);
  return { repository: "torch_npu", root: checkoutFor(folder, config), folder };
}

export function scaffoldOptions(config: Config, { repository }: Home, language: Language): ScaffoldOptions {
  const { licenseHeader, release, hardware } = config;
  const usualHeader = `Copyright (c) ${new Date().getFullYear()} Huawei Technologies Co., Ltd
Licensed under the BSD 3-Clause License; see LICENSE at the root of this repository.`;
  return { language, licenseHeader: licenseHeader ?? usualHeader, release, hardware, repository };
}

/** Creates a file and the folders above it. It never replaces one, even one that appears at the same moment. */
export async function createFile(file: string, text: string): Promise<void> {
  try {
    await mkdir(path.dirname(file), { recursive: true });
    const handle = await open(file, "wx");
    await handle
      .writeFile(text)
      .finally(() => handle.close())
      .catch(async (error: unknown) => {
        await rm(file);
        throw error;
      });
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    const cause = code === "EEXIST" && syscall === "open" ? say("it already exists", "文件已存在") : causeOf(error);
    throw notWritten(file, cause);
  }
}
