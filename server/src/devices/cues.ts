/** Words without which no value is on an accelerator and nothing asks about one. `.to(rank)` may take an index. */
export const deviceCues =
  /cuda|nccl|\bnpu\b|device(?:\b|_type)|accelerator|privateuse|multi_?gpu|\.to\((?!\s*(?:torch\.|["']|[\w.]*dtype))/i;

/** Words that hint at a device, as in `torch_npu.npu_swiglu` or `self.device_name`, though they put no value on one. */
export const deviceWords = /cuda|nccl|(?<![a-z])npu|device|accelerator|privateuse|multi_?gpu|\.to\(\s*\d/i;

/** It changes where every later tensor is made. */
export const setsDefaultDevice = /set_default_(device|tensor_type)/;
