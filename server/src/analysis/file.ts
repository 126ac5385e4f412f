import type { Release } from "../facts/releases";
import type { Neighbours } from "../semantic/project";
import type { Module } from "../syntax/ast";
import type { Flow } from "./flow";

/** The names that a support table crosses out. */
export interface UnsupportedApis {
  readonly release: string;
  readonly hardware: string;
  readonly names: ReadonlySet<string>;
}

/** All that a query, a fix or a rule may know of a file. */
export interface AnalyzedFile {
  readonly module: Module;
  readonly flow: Flow;
  readonly neighbours: Neighbours | undefined;
  readonly unsupported: UnsupportedApis | undefined;
  /** Undefined where the configuration names none, or a branch. */
  readonly release: Release | undefined;
  /** The version of PyTorch that the configured release or branch is for. */
  readonly branch: string | undefined;
  readonly hardware: string | undefined;
  readonly backends: "auto" | "npu" | "several";
}
