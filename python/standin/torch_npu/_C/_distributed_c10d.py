"""The process group of `hccl`, by its name in torch_npu."""

from npukit_standin.hccl import ProcessGroupHCCL as ProcessGroupHCCL
