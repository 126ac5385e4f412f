// Every other operator: check its devices as an accelerator would, then let the CPU's kernel compute.
#pragma once
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/native/CPUFallback.h>
#include "tensors.h"

namespace npu {
using c10::DispatchKey;
using Operator = c10::OperatorHandle;
using Stack = torch::jit::Stack;

inline bool may_be_on_cpu(const std::string& name, const c10::Argument& formal, const Tensor& t) {
  if (t.dim() == 0 && !(formal.alias_info() && formal.alias_info()->isWrite())) return true;
  if (formal.name() == "indices") return name == "aten::index" || name.find("index_put") != std::string::npos;
  return name.find("ctc_loss") != std::string::npos;
}

// Gives the device that the operator runs on.
inline c10::Device check_devices(const Operator& op, Stack* stack) {
  const auto& name = op.schema().name();
  const auto& formals = op.schema().arguments();
  const auto args = torch::jit::last(stack, formals.size());
  optional<c10::Device> device;
  for (size_t i = 0; i < args.size(); ++i) {
    const auto check = [&](const c10::IValue& value) {
      if (!value.isTensor() || !value.toTensor().defined()) return;
      const auto& t = value.toTensor();
      if (t.is_privateuseone() && !device) device = t.device();
      TORCH_CHECK(t.is_cpu() ? may_be_on_cpu(name, formals[i], t) : t.device() == device,
                  "Expected all tensors to be on the same device, but found at least two devices, ",
                  device.value_or(c10::Device(kType, current)), " and ", t.device(), "! ('", formals[i].name(), "' of ", name, ")");
    };
    if (args[i].isList()) for (const auto& each : args[i].toListRef()) check(each);
    else check(args[i]);
    if (args[i].isDevice() && args[i].toDevice().is_privateuseone()) device = args[i].toDevice();
  }
  return {kType, checked(device ? device->index() : -1)};
}

// CPU kernels draw from the CPU's generator, so for one call it takes the state of the device's.
struct LentState {
  at::Generator device, cpu = at::detail::getDefaultCPUGenerator();
  explicit LentState(at::Generator generator) : device(std::move(generator)) { swap(); }
  ~LentState() { swap(); }
  void swap() {
    auto *a = device.unsafeGetGeneratorImpl(), *b = cpu.unsafeGetGeneratorImpl();
    const auto state = a->get_state();
    a->set_state(*b->get_state());
    b->set_state(*state);
  }
};

inline void compute_on_cpu(const Operator& op, Stack* stack) {
  const auto& name = op.schema().name();
  if (!op.hasComputedKernelForDispatchKey(DispatchKey::CPU) || name.find("_overrideable") != std::string::npos) {
    journal::not_modelled(name);
  }
  const c10::DeviceGuard guard(check_devices(op, stack));
  optional<LentState> lent;
  for (auto arg = stack->end() - op.schema().arguments().size(); arg != stack->end(); ++arg) {
    if (!arg->isGenerator()) continue;
    const auto generator = std::exchange(*arg, c10::IValue()).toGenerator();
    TORCH_CHECK(generator.device().type() == kType, "Expected a 'npu' device type for generator but found '", generator.device().type(), "'");
    lent.emplace(generator);
  }
  if (!lent && op.hasTag(at::Tag::nondeterministic_seeded)) lent.emplace(default_generator(current));
  at::native::cpu_fallback(op, stack);
  // It puts results where the first tensor is, which may be a scalar on the CPU, as in `1 - x`.
  const auto placed = [&](const Tensor& t) { return t.defined() && t.is_cpu() ? t.to(guard.current_device()) : t; };
  for (auto result = stack->end() - op.schema().returns().size(); result != stack->end(); ++result) {
    if (result->isTensor()) *result = placed(result->toTensor());
    if (!result->isTensorList()) continue;
    auto tensors = result->toTensorList();
    for (size_t i = 0; i < tensors.size(); ++i) tensors.set(i, placed(tensors.get(i)));
  }
}

// An operator that has no NPU kernel, which torch_npu hands to the CPU too.
inline void fallback(const Operator& op, Stack* stack) {
  const journal::Kernel kernel(op.schema().name(), "cpu");
  compute_on_cpu(op, stack);
}

// PyTorch's own decomposition, if it has one.
inline optional<DispatchKey> composite_key(const Operator& op) {
  for (const auto key : {DispatchKey::CompositeImplicitAutograd, DispatchKey::CompositeExplicitAutograd}) {
    if (op.hasKernelForDispatchKey(key)) return key;
  }
  return std::nullopt;
}

inline void npu_kernel(const Operator& op, Stack* stack) {
  const bool is_outermost = journal::depth == 0;
  const journal::Kernel kernel(op.schema().name());
  try {
    const auto composite = composite_key(op);
    if (composite) op.callBoxedForDispatchKey(*composite, *stack);
    else compute_on_cpu(op, stack);
  } catch (const c10::Error& error) {
    // An NPU kernel takes other dtypes than the CPU's does.
    if (!is_outermost) throw;
    const std::string message = error.what_without_backtrace();
    journal::write("raised", op.schema().name() + " " + message.substr(0, message.find('\n')));
    const auto at = message.find("not implemented for '");
    if (at == std::string::npos) throw;
    const auto start = message.find('\'', at) + 1;
    journal::not_modelled(op.schema().name() + " for " + message.substr(start, message.find('\'', start) - start));
  }
}

inline void add_npu_kernel(const std::string& name) {
  static auto* library = new torch::Library(torch::Library::IMPL, "aten", std::nullopt, __FILE__, __LINE__);
  const auto dot = name.find('.');
  const auto op = c10::Dispatcher::singleton().findSchema({"aten::" + name.substr(0, dot), dot == name.npos ? "" : name.substr(dot + 1)});
  if (!op || op->hasKernelForDispatchKey(DispatchKey::PrivateUse1)) return;
  const auto add = [&](DispatchKey key) {
    library->impl(name.c_str(), torch::dispatch(key, torch::CppFunction::makeFromBoxedFunction<&npu_kernel>()));
  };
  add(DispatchKey::PrivateUse1);
  // Autograd has no formula for such an operator, and must see the steps.
  if (composite_key(*op) == DispatchKey::CompositeImplicitAutograd) add(DispatchKey::AutogradPrivateUse1);
}

inline void other_layout(const Operator& op, c10::DispatchKeySet keys, Stack*) {
  const std::string key = c10::toString(keys.highestPriorityTypeId());
  journal::not_modelled(op.schema().name() + " (" + key.substr(0, key.find("PrivateUse1")) + ")");
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, m) { m.fallback(torch::CppFunction::makeFromBoxedFunction<&fallback>()); }
TORCH_LIBRARY_IMPL(_, SparsePrivateUse1, m) { m.fallback(torch::CppFunction::makeFromBoxedFunction<&other_layout>()); }
TORCH_LIBRARY_IMPL(_, SparseCsrPrivateUse1, m) { m.fallback(torch::CppFunction::makeFromBoxedFunction<&other_layout>()); }
TORCH_LIBRARY_IMPL(_, QuantizedPrivateUse1, m) { m.fallback(torch::CppFunction::makeFromBoxedFunction<&other_layout>()); }
TORCH_LIBRARY_IMPL(_, NestedTensorPrivateUse1, m) { m.fallback(torch::CppFunction::makeFromBoxedFunction<&other_layout>()); }
TORCH_LIBRARY_IMPL(_, AutocastPrivateUse1, m) { m.fallback(torch::CppFunction::makeFallthrough()); }
}  // namespace npu
