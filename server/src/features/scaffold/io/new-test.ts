import { mkdir, open, rm } from "node:fs/promises";
import path from "node:path";
import { type Language, say } from "../../../text/localized";
import type { Config } from "../../../workspace/config/config";
import { causeOf, notWritten } from "../../../workspace/files/errors";
import { assertFolder } from "../../../workspace/files/read";
import { checkoutFor } from "../../api/io/checkout";
import { shippedCatalog } from "../../api/io/tables";
import type { ScaffoldOptions } from "../classes";
import { type Scaffold, scaffold } from "../file";

export function scaffoldOptions({ licenseHeader, release, hardware }: Config, language: Language): ScaffoldOptions {
  const usualHeader = `Copyright (c) ${new Date().getFullYear()} Huawei Technologies Co., Ltd
Licensed under the BSD 3-Clause License; see LICENSE at the root of this repository.`;
  return { language, licenseHeader: licenseHeader ?? usualHeader, release, hardware };
}

/** A scaffold whose proposed path is absolute: in the torch_npu checkout if there is one, or else below `folder`. */
export function proposeTest(names: readonly string[], folder: string, config: Config, language: Language): Scaffold {
  // A misspelt checkout would be created along with the file.
  if (config.checkout !== undefined) assertFolder(config.checkout);
  const proposal = scaffold(shippedCatalog(), names, scaffoldOptions(config, language));
  return { ...proposal, path: path.resolve(checkoutFor(folder, config) ?? folder, proposal.path) };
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
