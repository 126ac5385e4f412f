import { displayPath, isInside, relativePath } from "../../workspace/files/paths";
import type { Terminal } from "../terminal";
import type { FileReport, Reporter } from "./reporter";

const commands = { error: "error", warning: "warning", info: "notice", hint: "notice" } as const;

/** GitHub Actions' workflow commands, which become annotations on the pull request. */
export function githubReporter({ language, out }: Terminal): Reporter {
  return {
    add({ path, places, findings }: FileReport): void {
      // Annotations name files from the checkout's root, wherever the step runs.
      const checkout = process.env.GITHUB_WORKSPACE;
      const file = checkout && isInside(checkout, path) ? relativePath(checkout, path) : displayPath(path);
      for (const finding of findings) {
        const { line, column, endLine, endColumn } = places.of(finding);
        // GitHub takes columns only for an annotation on one line.
        const columns = line === endLine ? { col: column, endColumn } : {};
        const properties = Object.entries({ file, line, endLine, ...columns, title: `npukit (${finding.rule})` })
          .map(([key, value]) => `${key}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`)
          .join(",");
        // The log shows the message alone, so it repeats the place.
        const message = `${file}:${line}:${column}: ${finding.message[language]}`;
        out(`::${commands[finding.severity]} ${properties}::${message.replace(/[%\r\n]/g, encodeURIComponent)}\n`);
      }
    },
  };
}
