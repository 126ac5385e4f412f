import { z } from "zod";
import { privateKinds } from "./observation";
import { loggedStatuses, printedTests } from "./output";
import { type Verdict, verdictNames } from "./verdict";

const text = z.string().optional();
const hashes = z.record(z.string(), z.string().nullable());

/** The first line of a log, in JSON. The output follows as it was. */
const headerSchema = z.object({
  version: z.literal(2),
  environment: z.string(),
  /** PyTorch's, as the process saw it. Where there is no `host`, it is only the environment's label. */
  release: text,
  /** Of the file where it ran, by `hashOf`. */
  sha256: text,
  command: z.string(),
  /** In ISO 8601. */
  startedAt: z.string(),
  verdict: z.enum(Object.keys(verdictNames) as Verdict[]),
  detail: z.object({ en: z.string(), zh: z.string() }),
  /** Absent only in an upgraded log. */
  host: z.object({ python: text, torch: text, torchNpu: text, cann: text, device: text }).optional(),
  /** Each test as it ran, with the class and method that it is written as. */
  tests: z.array(
    z.object({
      className: z.string(),
      name: z.string(),
      status: z.enum(loggedStatuses),
      source: z.object({ className: z.string(), test: text }).optional(),
      touchedNpu: z.boolean().optional(),
    }),
  ),
  /** The project's files that it imported, by their paths from the project's root. */
  files: hashes,
  /** torch_npu's modules, and whether all that the checkout has too were the same there. */
  torchNpu: z.object({ files: hashes, isCheckout: z.boolean() }),
  /** Those that the rest of the log holds. */
  private: z.partialRecord(z.enum(privateKinds), z.array(z.string()).readonly()),
});

export type KeptLog = Omit<z.infer<typeof headerSchema>, "version"> & { readonly output: string };

export function logText({ output, ...header }: KeptLog): string {
  return `${JSON.stringify({ version: 2, ...header })}\n${output}`;
}

/** Throws for a log that is damaged, or of a later version. */
export function parseLog(text: string): KeptLog {
  const end = text.indexOf("\n");
  const output = text.slice(end + 1);
  return { ...headerSchema.parse(upgraded(JSON.parse(text.slice(0, end)), output)), output };
}

/** All that knows of earlier versions. Version 1 observed nothing, and at first kept its tests only in its output. */
function upgraded(header: { readonly version?: unknown; readonly tests?: unknown }, output: string): unknown {
  if (header.version !== 1) return header;
  const unobserved = { host: undefined, files: {}, torchNpu: { files: {}, isCheckout: false }, private: {} };
  return { ...header, ...unobserved, version: 2, tests: header.tests ?? printedTests(output) };
}
