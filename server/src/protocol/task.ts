import type { TestName } from "./runs";

/** What a task knows, and a command would otherwise ask for. */
export interface Given {
  readonly apis?: readonly string[];
  /** Empty for all of the file's. */
  readonly tests?: readonly TestName[];
}

export interface TaskAction {
  readonly title: string;
  readonly command: string;
  readonly uri?: string;
  readonly given?: Given;
}

export interface TaskStep {
  readonly id: string;
  readonly title: string;
  readonly state: "done" | "todo" | "attention" | "failed" | "waiting" | "needless" | "busy";
  readonly detail: string;
  readonly more?: string;
  readonly parts: readonly TaskStep[];
  readonly actions: readonly TaskAction[];
}

export interface TaskCommit {
  readonly files: readonly string[];
  readonly message: string;
  /** A branch to make first. */
  readonly branch?: string;
}

export interface TaskRequests {
  /** A step is `busy` while PyTorch's tests are searched. The answer waits up to `waitMs` for the end of that. */
  "npukit/task"(params: { api: string; waitMs?: number; searchesAgain?: boolean; editorPython?: string }): {
    api: string;
    steps: TaskStep[];
  };
  "npukit/commitPlan"(params: { api: string }): TaskCommit & { checkout: string };
  "npukit/commit"(params: TaskCommit & { checkout: string }): null;
}
