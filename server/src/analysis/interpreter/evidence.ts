import type { Node } from "../../syntax/ast";
import type { Scope, Variable } from "../domain/store";

/** One side of a condition that uses CUDA. What other code does may yet show that it is only for other devices. */
export interface CudaSide {
  readonly test: Node;
  readonly side: boolean;
  readonly scope: Scope;
  /** The variables that had a value before it, and that it sends to CUDA. */
  readonly moved: readonly Variable[];
  /** It leaves its function, so the rest of that is the other side. */
  readonly returns: boolean;
  /** It is a choice of where to work out an expected value, if that comes back to the host after this many copies. */
  readonly copiesBefore: number | undefined;
}

/** Where the values of one run have gone so far. The counts only grow, so a branch is told by their difference. */
export class Evidence {
  /** Each time that a value went to that device, or code named it or asked about it. */
  npu = 0;
  cuda = 0;
  /** Each time that a value which may be on CUDA was copied to the host. */
  copies = 0;
  hasPlacedOnNpu = false;
  private readonly found = new Map<Node, boolean>();
  private readonly waiting = new Map<Scope, CudaSide[]>();
  private returning: CudaSide[] = [];
  private readonly scopesWithNpuBranch = new Set<Scope>();

  /** `otherSides` is what an earlier run of the same code has concluded. */
  constructor(readonly otherSides: ReadonlyMap<Node, boolean> = new Map()) {}

  noteNpu(): void {
    this.npu++;
    if (this.returning.length === 0) return;
    for (const { test, side, scope } of this.returning) if (scope.isActive) this.found.set(test, side);
    this.returning = [];
  }

  /** The other side of this condition is the NPU's. */
  noteOtherSide(test: Node, side: boolean): void {
    this.found.set(test, side);
  }

  noteCudaSide(cuda: CudaSide): void {
    const { test, side, scope, moved, returns } = cuda;
    if (moved.length === 0 && this.scopesWithNpuBranch.has(scope)) this.found.set(test, side);
    this.waiting.get(scope)?.push(cuda) ?? this.waiting.set(scope, [cuda]);
    if (returns) this.returning.push(cuda);
  }

  /** A branch that may be for the NPU alone has used it. It answers the CUDA sides that were about the same values. */
  noteNpuBranch(scope: Scope, holdsNpuValue: (variable: Variable) => boolean): void {
    this.scopesWithNpuBranch.add(scope);
    for (const { test, side, moved } of this.waiting.get(scope) ?? [])
      if (moved.length === 0 || moved.some(holdsNpuValue)) this.found.set(test, side);
  }

  /** The sides that were run as an NPU host's, and have turned out to be only for other devices. */
  conclude(): ReadonlyMap<Node, boolean> {
    for (const { test, side, copiesBefore } of this.hasPlacedOnNpu ? [...this.waiting.values()].flat() : [])
      if (copiesBefore !== undefined && this.copies > copiesBefore) this.found.set(test, side);
    return this.found;
  }
}
