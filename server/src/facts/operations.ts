import generated from "./generated/cuda.json";

// Where PyTorch 2.12.1's calls take devices, and what its layers and types are. Its operators are in operators.ts.

function words(list: string): ReadonlySet<string> {
  return new Set(list.trim().split(/\s+/));
}

/** Functions that make a tensor and take `device=`. */
export const factories: ReadonlySet<string> = new Set(
  generated.deviceFunctions.filter((path) => path !== "torch.set_default_device"),
);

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
  ["torch._dynamo.testing.rand_strided", 3],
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

/** Words that hint at a device, as in `torch_npu.npu_swiglu` or `self.device_name`, though they put no value on one. */
export const deviceWords = /cuda|nccl|(?<![a-z])npu|device|accelerator|privateuse|multi_?gpu|\.to\(\s*\d/i;

/** It changes where every later tensor is made. */
export const setsDefaultDevice = /set_default_(device|tensor_type)/;
