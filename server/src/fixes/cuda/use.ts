import type { Reference } from "../../analysis/domain/values";
import type { ExecutionContext } from "../../analysis/flow";
import type { Change } from "../../syntax/changes";
import type { Span } from "../../text/edits";
import type { Related } from "../fix";

/** A place where a file asks for CUDA, whether or not transfer_to_npu is in force and whether or not it is reached. */
export interface CudaUse extends Span {
  /** `text` follows the tensors of its test: what it expects to see printed, or what it hands to unseen code. */
  readonly kind: "move" | "api" | "device" | "backend" | "test" | "text";
  /** How a message names it. */
  readonly label: string;
  readonly context: ExecutionContext;
  /** It is a fault here, and not only something to rewrite along with a fault. */
  readonly isFault: boolean;
  /** It goes to code that cannot be seen, which is only likely to put something there. */
  readonly isGuess?: boolean;
  /** transfer_to_npu makes it work. */
  readonly isRedirected: boolean;
  /** The torch.cuda name that it is, or the callee that it is given to. */
  readonly reference?: Reference | undefined;
  readonly related?: Related | undefined;
  /** Undefined where the NPU has nothing like it. */
  rewrite(): Change[] | undefined;
}
