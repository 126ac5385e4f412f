import path from "node:path";
import { placeOf } from "../../../facts/patch-place";
import { type Localized, UserError } from "../../../text/localized";
import { decode } from "../../../workspace/files/encoding";
import { orNothing } from "../../../workspace/files/tree";
import { type Change, contentAt } from "../../../workspace/git";
import type { Api } from "../../api/catalog";
import { checkoutFor } from "../../api/io/checkout";
import { type Inquiry, type InquiryOptions, inquire } from "../../api/io/inquiry";
import { reportOn } from "../../api/io/lookup";
import { shippedCatalog, shippedLacks } from "../../api/io/tables";
import { isBelow } from "../../api/names";
import { releaseHas } from "../../support/presence";
import type { PullRequestFacts, TaskApi } from "../facts";
import { distinct, isNamedAfter, isSameApi } from "../subjects";
import { apisNamedBy, codeWordsIn, issueIn, issueLink } from "../task";
import { type Described, describePatch, describeTestFile, type Proposal } from "./changed-tests";
import { evidenceFor } from "./evidence";
import { searchUpstream } from "./upstream-search";

/** What the author says of the task. */
export interface TaskOptions extends InquiryOptions {
  /** As they were typed. By default, those that the commits and the files name. */
  readonly apis?: readonly string[];
  /** Its number or its address. */
  readonly issue?: string;
  /** Whether to run the tests, for an audit. */
  readonly audit?: boolean;
}

/** What is to be sent. */
export interface Submission {
  readonly base: string;
  readonly changes: readonly Change[];
  /** The release branch that it goes to. */
  readonly branch: string | undefined;
  /** Of its commits. */
  readonly messages: readonly string[];
}

/** By its path in a torch_npu checkout. */
export function isTestOrPatch(name: string): boolean {
  return placeOf(name) !== undefined || /^test\/.*\.py$/.test(name);
}

/** The names of a patch's tests are those of all that PyTorch tests there. Beyond this many, they tell nothing. */
const mostApisOfPatch = 3;

/** `notes` say why a Python gave less than it was asked for. */
export async function factsOf(
  { base, changes, branch, messages }: Submission,
  proposal: Proposal,
  options: TaskOptions = {},
): Promise<PullRequestFacts & { readonly notes: readonly Localized[] }> {
  const { root, config, upstream } = proposal;
  const issue = options.issue ? issueLink(options.issue) : issueIn(messages.join("\n"));
  const described = changes.flatMap(({ path: name, oldPath, deleted }) => {
    const bytes = deleted || !isTestOrPatch(name) ? undefined : proposal.bytesOf(name);
    if (!bytes) return [];
    const old = oldPath === undefined ? undefined : contentAt(root, base, oldPath);
    // The change may be the very repair of a file that did not decode.
    const before = old && (orNothing(decode)(old)?.text ?? old.toString());
    const revision = { ...proposal, path: name, before, bytes };
    return placeOf(name) === undefined ? describeTestFile(revision) : describePatch(revision);
  });
  const changed = changes.map((change) => change.path);
  const files = await Promise.all(
    described.map(async ({ claim, ...file }) => ({
      ...file,
      evidence: claim ? await evidenceFor(claim, { ...proposal, changed }) : [],
    })),
  );
  const given = distinct((options.apis ?? []).map((name) => shippedCatalog().lookUp(name)));
  const names = (given.length > 0 ? given : inferredApis(described, messages)).map(({ name }) => name);
  const inquiry = await inquire(names, config, options);
  const named = names.map((name) => inquiry.catalog.resolve(name));
  // A name that the tests use is no slip: another release may have it.
  const isUsed = (api: Api): boolean => usesIn(described).some((used) => isSameApi(used, api));
  const wrong = named.map((api) => (isUsed(api) ? undefined : inquiry.doubtAbout(api))).find((doubt) => doubt?.isWrong);
  if (wrong && given.length > 0) throw new UserError(wrong.text);
  const apis = given.length > 0 ? named : named.filter((api) => !isModule(api, named));
  const patched = files.flatMap(({ target }) => target ?? []);
  const canLook = apis.length > 0 && files.length > 0;
  return {
    branch,
    issue,
    files,
    others: changed.filter((name) => !files.some((file) => file.path === name)),
    apis: apis.map((api) => taskApi(api, checkoutFor(root, config), inquiry)),
    upstream:
      canLook && upstream ? await searchUpstream(upstream, inquiry.catalog, apis, patched, options.signal) : undefined,
    audits:
      canLook && options.audit
        ? await (await import("./audits")).auditsOf(described, apis, proposal, options)
        : undefined,
    notes: inquiry.notes,
  };
}

function holds({ identity }: Api, member: Api): boolean {
  return member.owner?.identity === identity;
}

function usesIn(files: readonly Described[]): Api[] {
  return files.flatMap(({ tests = [], allTests }) => [...tests, ...allTests].flatMap(({ uses }) => uses));
}

/** With no Python, a private module is known by its name and by what is named in it. */
function isModule({ name, definition }: Api, all: readonly Api[]): boolean {
  if (definition) return definition.kind === "module";
  return !/\._*[A-Z]\w*[a-z]\w*$/.test(name) && all.some((each) => each.name !== name && isBelow(each.name, name));
}

/** What the author wrote comes first: the commits' titles, and torch_npu's own files. A patch is mostly PyTorch's text. */
function inferredApis(files: readonly Described[], messages: readonly string[]): Api[] {
  const words = codeWordsIn(messages.map((message) => message.split("\n")[0]).join("\n"));
  const titled = apisNamedBy(words, [...usesIn(files), ...files.flatMap(({ declared }) => declared)], shippedCatalog());
  const own = files.flatMap(({ target, apis, declared, tests = [] }) => {
    // The tests of a class call its methods, and those of a method make an instance. Neither is the task by that alone.
    const isMeant = (api: Api): boolean =>
      !api.owner || declared.some((each) => isSameApi(each, api)) || tests.some(({ name }) => isNamedAfter(name, api));
    return target === undefined ? apis.filter((api) => isMeant(api) || !apis.some((each) => holds(each, api))) : [];
  });
  const written = distinct([...titled, ...own.filter((api) => !titled.some((each) => holds(api, each)))]);
  // A title that names something unknown is about that, whatever the patched tests are called.
  if (written.length + words.length > 0) return written;
  return distinct(
    files.flatMap(({ target = "", tests = [], apis }) => {
      const calls = tests.flatMap((test) => test.calls);
      const ofFile = distinct(calls.filter((api) => !api.owner && isNamedAfter(path.basename(target, ".py"), api)));
      const isOfAll = tests.every(({ uses }) => uses.some((used) => apis.some((api) => isSameApi(used, api))));
      return [ofFile, isOfAll ? apis : []].find(({ length }) => length > 0 && length <= mostApisOfPatch) ?? [];
    }),
  );
}

function taskApi(api: Api, checkout: string | undefined, inquiry: Inquiry): TaskApi {
  const report = reportOn(api, checkout, inquiry);
  const undocumented = report.releases
    .filter(
      ({ listed, hardware }) =>
        !listed || (Object.keys(hardware).length > 0 && !Object.values(hardware).includes(true)),
    )
    .filter(({ release, listed }) => listed || releaseHas(inquiry.catalog, shippedLacks(), api, release) !== false);
  return { api, report, undocumented: undocumented.map(({ release }) => release) };
}
