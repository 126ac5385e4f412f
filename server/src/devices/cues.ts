const cues = [
  /cuda|nccl|\bnpu\b|accelerator|privateuse|multi_?gpu|device_type/,
  // A tensor's own `.device` and the CPU by name lead to no accelerator.
  /device\b(?<!(?<!self|cls|torch)\.device)(?![=(]["']?cpu\b)/,
  // `.to(rank)` may be given a card's index.
  /\.to\((?!\s*(?:torch\.|["']|[\w.]*dtype))/,
];

/** Text without which no value is on an accelerator and nothing asks about one. */
export const deviceCues = new RegExp(cues.map(({ source }) => source).join("|"), "i");

/** Words that hint at a device, as in `torch_npu.npu_swiglu` or `self.device_name`, though they put no value on one. */
export const deviceWords = /cuda|nccl|(?<![a-z])npu|device|accelerator|privateuse|multi_?gpu|\.to\(\s*\d/i;

/** It changes where every later tensor is made. */
export const setsDefaultDevice = /set_default_(device|tensor_type)/;
