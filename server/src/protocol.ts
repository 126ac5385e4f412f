import type { ApiRequests } from "./protocol/apis";
import type { AuditRequests } from "./protocol/audit";
import type { CheckRequests } from "./protocol/checks";
import type { ContributionRequests } from "./protocol/contributions";
import type { MigrationRequests } from "./protocol/migration";
import type { RunRequests } from "./protocol/runs";
import type { SetUpRequests } from "./protocol/set-up";
import type { TaskRequests } from "./protocol/task";

export type * from "./protocol/apis";
export type * from "./protocol/audit";
export type * from "./protocol/checks";
export type * from "./protocol/common";
export type * from "./protocol/contributions";
export type * from "./protocol/migration";
export type * from "./protocol/runs";
export type * from "./protocol/set-up";
export type * from "./protocol/task";

// What the extension and its server say to each other beyond LSP. Every text is in the display language,
// and a request that the user can mend fails with a message that is fit to show.

export interface InitializationOptions {
  /** False in a workspace where no program may be run. */
  readonly trusted?: boolean;
}

/** The command behind the last quick fix. Its argument is the document's URI. */
export const turnOffCommand = "npukit.turnOff";

export interface Requests
  extends CheckRequests,
    MigrationRequests,
    ApiRequests,
    AuditRequests,
    ContributionRequests,
    RunRequests,
    SetUpRequests,
    TaskRequests {}

export type Params<M extends keyof Requests> = Parameters<Requests[M]>[0];
export type Result<M extends keyof Requests> = ReturnType<Requests[M]>;
