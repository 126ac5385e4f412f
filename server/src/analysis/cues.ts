/**
 * Text without which no value is on an accelerator and nothing asks about one. `.to(rank)` may be given a card's index,
 * and importing torch_npu changes what other code sees.
 */
export const deviceCues =
  /cuda|nccl|\bnpu\b|device(?:\b|_type)|accelerator|privateuse|multi_?gpu|\.to\((?!\s*(?:torch\.|["']|[\w.]*dtype))|(?:from |import |["'])torch_npu\b|transfer_to_npu/i;

/** Words that hint at a device, as in `torch_npu.npu_swiglu` or `self.device_name`, though they put no value on one. */
export const deviceWords = /cuda|nccl|(?<![a-z])npu|device|accelerator|privateuse|multi_?gpu|\.to\(\s*\d/i;

/** It changes where every later tensor is made. */
export const setsDefaultDevice = /set_default_(device|tensor_type)/;
