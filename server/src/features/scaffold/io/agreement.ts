import type { Recording } from "../../../facts/recordings";
import { say, UserError } from "../../../text/localized";
import { type BuildOptions, buildStandin, choosePython } from "../../../workspace/python";
import { type ProbeAnswer, probe, type Revision } from "../../api/io/probe";

type Recordings = Record<string, Recording>;

const secondsForEach = 20;

async function revised(named: string, revise: Revision, options: BuildOptions): Promise<ProbeAnswer[]> {
  const python = await choosePython({}, { python: named });
  await buildStandin(python, options);
  const names = Object.keys(revise.recordings);
  const request = { names, record: [], seconds: secondsForEach, testFiles: [], revise };
  const answers: ProbeAnswer[] = [];
  for await (const answer of probe(python.program, request, options.signal)) {
    if (answer.fault) throw new UserError(say(`${named}: ${answer.fault}`, `${named}：${answer.fault}`));
    answers.push(answer);
  }
  return answers;
}

/**
 * Cuts recordings down to what passes with each of the other Pythons that has the API, and audits again those that lose
 * something. One with nothing left is left out. Throws a UserError for a Python that cannot be asked.
 */
export async function agreedBy(
  [first = "", ...others]: readonly string[],
  given: Recordings,
  options: BuildOptions = {},
): Promise<{ recordings: Recordings; answers: ProbeAnswer[] }> {
  const recordings = { ...given };
  const answers: ProbeAnswer[] = [];
  // Those of torch_npu's own operators never ran.
  const tried = (): Recordings =>
    Object.fromEntries(Object.entries(recordings).filter(([name]) => name.startsWith("torch.")));
  for (const python of Object.keys(tried()).length > 0 ? others : []) {
    answers.push(...(await revised(python, { task: "agree", recordings: tried() }, options)));
    for (const { name, recording } of answers) if (recording) recordings[name] = recording;
  }
  const cut = Object.entries(recordings).filter(
    ([name, { tests }]) => JSON.stringify(tests) !== JSON.stringify(given[name]?.tests),
  );
  const scored =
    cut.length > 0 ? await revised(first, { task: "score", recordings: Object.fromEntries(cut) }, options) : [];
  for (const { name, recording } of scored) {
    if (recording) recordings[name] = recording;
    else delete recordings[name];
  }
  return { recordings, answers };
}
