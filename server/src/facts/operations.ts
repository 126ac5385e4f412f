import generated from "./generated/cuda.json";

// What PyTorch 2.12.1's calls do with devices and dimensions. Names stand for both `torch.f` and `Tensor.f`.

function words(list: string): ReadonlySet<string> {
  return new Set(list.trim().split(/\s+/));
}

/** Functions that make a tensor and take `device=`. */
export const factories: ReadonlySet<string> = new Set(
  generated.deviceFunctions.filter((path) => path !== "torch.set_default_device"),
);

const casts = words("float double half bfloat16 int long short bool byte char cfloat cdouble");

/** One tensor in, and one out with the same device and number of dimensions. */
export const shapeKeeping = words(`
  ${[...casts].join(" ")} abs acos asin atan ceil clone conj contiguous cos cosh cumprod cumsum detach dropout elu erf exp
  expm1 fill flip floor frac gelu isfinite isinf isnan leaky_relu log log10 log1p log2 log_softmax logical_not narrow neg
  normal normalize permute reciprocal relu requires_grad roll round rsqrt sigmoid sign silu sin sinh softmax softplus sqrt
  square t tan tanh transpose tril triu trunc uniform zero share_memory argsort`);

/** Their tensors must share a device, but for a CPU tensor with no dimensions. */
export const elementwise = words(`
  add sub subtract mul multiply div divide true_divide floor_divide remainder fmod pow atan2 maximum minimum eq ne lt le gt
  ge logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor where lerp addcmul addcdiv isclose allclose
  masked_fill clamp mse_loss l1_loss`);

/** Their tensors must all share a device. */
export const singleDevice = words(`
  matmul mm bmm mv dot outer addmm addmv baddbmm linear equal gather index_select conv1d conv2d conv3d cross_entropy
  nll_loss binary_cross_entropy embedding`);

/** The same, of the tensors in their first argument. */
export const joining = words("cat concat concatenate stack hstack vstack");

export const reductions = words("sum mean prod amax amin std var norm all any argmax argmin logsumexp max min");

/** They give several tensors on their input's device. */
export const splitting = words("chunk split unbind tensor_split sort topk");

const results = new Set(generated.tensorMethods);
for (const name of ["cpu", "cuda", "to", "set_", "to_mkldnn"]) results.delete(name);

/** Whether the result is one tensor on the first argument's device. */
export function keepsDevice(name: string): boolean {
  return results.has(name) || shapeKeeping.has(name) || elementwise.has(name) || singleDevice.has(name);
}

/** Layers in torch.nn that own weights, unless told not to. */
export const weightedLayer =
  /^(Linear|Bilinear|Conv(Transpose)?[123]d|(RNN|LSTM|GRU)(Cell)?|Embedding|BatchNorm[123]d|(Layer|Group|RMS)Norm|PReLU|MultiheadAttention|Transformer(Encoder|Decoder)Layer)$/;

/** Layers with no state, whose one result is on their input's device. */
export const statelessLayer =
  /^(ReLU6?|LeakyReLU|GELU|SiLU|ELU|Sigmoid|Tanh|(Log)?Softmax|Dropout([123]d)?|Identity|Flatten|(Adaptive)?AvgPool[123]d)$/;

export const legacyTensorType =
  /^torch(?:_npu)?\.(?:(cuda|npu)\.)?(?:Float|Double|Half|BFloat16|Long|Int|Short|Char|Byte|Bool)Tensor$/;
export const storageType = /^torch(?:_npu)?\.(?:(cuda|npu)\.)?\w+Storage$/;
export const dtypePath =
  /^torch\.(b?float\d*|double|half|u?int\d*|dtype|long|short|bool|complex\d+|cfloat|cdouble|\w+_format|channels_last\w*)$/;

export const rnn = "torch.nn.utils.rnn";
export const packedSequence = `${rnn}.PackedSequence`;
export const packedFields = ["data", "batch_sizes", "sorted_indices", "unsorted_indices"] as const;

/** Where a call takes a device without a keyword. */
export const positionalDevice: ReadonlyMap<string, number> = new Map([
  ...[
    ...words(`Tensor.to Tensor.type Tensor.cuda Tensor.npu nn.Module.to nn.Module.cuda nn.Module.npu nn.utils.rnn.PackedSequence.to UntypedStorage.to autocast amp.autocast
      amp.autocast_mode.autocast GradScaler amp.GradScaler amp.grad_scaler.GradScaler Generator Event Stream
      set_default_device set_default_tensor_type get_device_module is_autocast_enabled get_autocast_dtype
      set_autocast_enabled set_autocast_dtype distributed.DeviceMesh distributed.init_device_mesh
      distributed.device_mesh.DeviceMesh distributed.device_mesh.init_device_mesh distributed.tensor.DeviceMesh
      distributed.tensor.init_device_mesh distributed._tensor.DeviceMesh distributed._tensor.init_device_mesh
      accelerator.synchronize accelerator.current_stream accelerator.set_device_index`),
  ].map((name) => [`torch.${name}`, 0] as const),
  ["torch.load", 1],
  ["torch.jit.load", 1],
  ["torch.as_tensor", 2],
]);

/** Functions of torch.cuda and torch.npu whose first argument is a device. */
export const deviceFirst =
  /^torch(_npu)?\.(cuda|npu)\.(device|Stream|set_device|synchronize|get_device_\w+|(current|default)_stream|mem_get_info|\w*memory_(allocated|reserved|stats|summary)|get_rng_state|utilization)$/;

export const deviceKeywords = words("device device_type map_location device_id device_ids output_device");

/** Where a call takes a process group's backend. */
export const positionalBackend: ReadonlyMap<string, number> = new Map([
  ["init_process_group", 0],
  ["new_group", 2],
]);
