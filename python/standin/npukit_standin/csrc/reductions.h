// What a collective's ReduceOp holds, which PyTorch does not show to a kernel that is written in Python.
#pragma once
#include <torch/library.h>
#if __has_include(<torch/csrc/distributed/c10d/Types.hpp>)
#include <torch/csrc/distributed/c10d/Types.hpp>

namespace npu {
inline void read_reduction(const c10::OperatorHandle&, torch::jit::Stack* stack) {
  const auto capsule = torch::jit::pop(stack).toObject()->getSlot(0).toCapsule();
  const auto* op = static_cast<const c10d::ReduceOp*>(capsule.get());
  const auto* premul = static_cast<const c10d::NCCLPreMulSumSupplement*>(op->supplement_.get());
  torch::jit::push(stack, int64_t(op->op_), premul ? premul->double_factor : 1.0);
}

TORCH_LIBRARY_FRAGMENT(npukit, m) {
  m.def("reduction(Any op) -> (int, float)", torch::CppFunction::makeFromBoxedFunction<&read_reduction>());
}
}  // namespace npu
#endif
