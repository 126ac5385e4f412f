// The names with which code asks what its host has.

/** What only code for the NPU reads. */
export const npuPath = /^torch(_npu|\.npu|\.accelerator)(\.|$)|^torch\..*(_hccl_|PRIVATEUSE1|_privateuse1_)/;

export const cudaQuestion =
  /^torch\.(cuda\.(is_available|device_count)|distributed\.is_nccl_available|backends\.cuda\.is_built)$/;
export const npuQuestion =
  /^torch(_npu)?\.(npu|accelerator)\.(is_available|device_count)$|^torch\.distributed\.is_hccl_available$/;
export const otherQuestion = /^torch\.(xpu|mps|mtia|hpu|mlu|musa|backends\.(mps|cudnn))\.(is_available|device_count)$/;

/** The functions and flags of Transformers, Accelerate, Diffusers, MMEngine and MMCV that say whether there is an NPU. */
export const npuQuestionOfLibrary =
  /^(transformers|accelerate|diffusers|mmengine|mmcv)\.(.+\.)?(is_(torch_)?npu_available|IS_NPU_AVAILABLE)$/;

/** They tell one GPU from another. */
export const gpuModelQuestion = /^torch\.cuda\.(get_device_(capability|properties|name)|get_arch_list)$/;

/** A folder or a file that is named for another vendor, its device or a GPU architecture. */
export const vendorPath =
  /(^|[/_])(cuda|nvidia|amd|rocm|hip|gpu|sm\d+|[hxt]pu|mlu|musa|gcu\d*|cambricon|enflame|hygon|iluvatar|kunlunxin|metax|mthreads)([/_.]|$)/i;

/** What takes only memory that is on a real GPU. */
export const needsRealGpu = /\b(cuda_sources|__cuda_array_interface__|cupy|pycuda|numba\.cuda|cudnn\.is_acceptable)\b/;
