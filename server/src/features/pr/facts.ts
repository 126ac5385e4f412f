import type { Api } from "../api/catalog";
import type { ApiReport } from "../api/describe";
import type { ApiAudit } from "../audit/audit";
import type { ChangedLines } from "./adaptations";
import type { Evidence } from "./evidence";
import type { TestSubject } from "./subjects";

/** A test file or a patch that the pull request adds or changes. */
export interface ChangedTest {
  /** In the checkout. */
  readonly path: string;
  /** For a patch, the upstream file. */
  readonly target: string | undefined;
  readonly isNew: boolean;
  readonly changes: readonly ChangedLines[];
  /** The new and the changed ones. Undefined for a patch that could not be applied to an upstream checkout. */
  readonly tests: readonly TestSubject[] | undefined;
  readonly evidence: readonly Evidence[];
}

/** An API that the pull request is about. */
export interface TaskApi {
  readonly api: Api;
  readonly report: ApiReport;
  /** The releases whose PyTorch has it, as far as is known, and whose table does not say that it is supported. */
  readonly undocumented: readonly string[];
}

/** A test of PyTorch's own that uses an API directly. */
export interface UpstreamTest {
  readonly file: string;
  readonly test: string;
  readonly asserted: boolean;
}

export interface UpstreamUses {
  readonly api: Api;
  readonly tests: readonly UpstreamTest[];
  /** How often a member of that name is used on a value of unknown type. */
  readonly unresolved: number;
  /** How many files that hold its name were not searched. */
  readonly unsearched: number;
}

export interface UpstreamSearch {
  readonly release: string | undefined;
  readonly apis: readonly UpstreamUses[];
}

export interface Audits {
  /** Of the PyTorch that ran. */
  readonly release: string | undefined;
  /** Over all the files together. */
  readonly apis: readonly ApiAudit[];
  /** The files that were not audited. */
  readonly failures: readonly { readonly file: string; readonly why: string }[];
}

export interface PullRequestFacts {
  /** The release branch that it goes to. */
  readonly branch: string | undefined;
  /** Its address. */
  readonly issue: string | undefined;
  readonly files: readonly ChangedTest[];
  /** Changed files that are not tests, and deleted ones. */
  readonly others: readonly string[];
  readonly apis: readonly TaskApi[];
  /** Undefined with no PyTorch checkout. */
  readonly upstream: UpstreamSearch | undefined;
  /** Undefined with no Python. */
  readonly audits: Audits | undefined;
}
