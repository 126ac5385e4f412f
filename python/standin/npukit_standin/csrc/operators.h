// Every other operator: check its devices as an accelerator would, then let the CPU's kernel compute.
#pragma once
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/core/op_registration/adaption.h>
#include <ATen/native/CPUFallback.h>
#include <torch/version.h>
#include "tensors.h"

namespace npu {
using c10::DispatchKey;
using Operator = c10::OperatorHandle;
using Stack = torch::jit::Stack;

// What the tables say of an NPU kernel.
struct Facts {
  // One of the words of `devices` in kernels.json, or none.
  std::string devices;
  // Whether limits.py has a say.
  bool is_limited;
};
inline std::unordered_map<c10::OperatorName, Facts> facts;

// Whether the outermost operator takes tensors from anywhere.
inline thread_local bool takes_cpu_tensors = false;
struct Leniency {
  const bool before;
  explicit Leniency(bool is_lenient) : before(takes_cpu_tensors) { takes_cpu_tensors |= is_lenient; }
  ~Leniency() { takes_cpu_tensors = before; }
};

template <typename Visit>
void for_each_tensor(const Operator& op, Stack* stack, const Visit& visit) {
  const auto& formals = op.schema().arguments();
  const auto args = torch::jit::last(stack, formals.size());
  for (size_t i = 0; i < args.size(); ++i) {
    for (const auto& each : args[i].isList() ? args[i].toListRef() : args.slice(i, 1)) {
      if (each.isTensor() && each.toTensor().defined()) visit(formals[i], each.toTensor());
    }
  }
}

inline bool may_be_on_cpu(const std::string& name, const c10::Argument& formal, const Tensor& t) {
  if ((takes_cpu_tensors || t.dim() == 0) && !(formal.alias_info() && formal.alias_info()->isWrite())) return true;
  if (formal.name() == "indices") return name == "aten::index" || name.find("index_put") != std::string::npos;
  return name.find("ctc_loss") != std::string::npos;
}

// Gives the device that the operator runs on.
inline c10::Device check_devices(const Operator& op, Stack* stack) {
  const auto& name = op.schema().name();
  optional<c10::Device> device;
  for_each_tensor(op, stack, [&](const c10::Argument& formal, const Tensor& t) {
    if (t.is_privateuseone() && !device) device = t.device();
    TORCH_CHECK(t.is_cpu() ? may_be_on_cpu(name, formal, t) : t.device() == device,
                "Expected all tensors to be on the same device, but found at least two devices, ",
                device.value_or(c10::Device(kType, current)), " and ", t.device(), "! ('", formal.name(), "' of ", name, ")");
  });
  for (const auto& arg : torch::jit::last(stack, op.schema().arguments().size())) {
    if (arg.isDevice() && arg.toDevice().is_privateuseone()) device = arg.toDevice();
  }
  return {kType, checked(device ? device->index() : -1)};
}

// The check in the wrapper that torch_npu generates around a kernel. It makes no exception for a scalar.
inline void check_as_wrapper(const Operator& op, Stack* stack) {
  const auto wrapper = "wrapper_NPU__" + op.schema().name().substr(std::strlen("aten::"));
  optional<c10::Device> common;
  for_each_tensor(op, stack, [&](const c10::Argument& formal, const Tensor& t) {
    if (formal.kwarg_only() && !formal.is_out()) return;
    c10::impl::check_and_update_common_device(common, t, wrapper.c_str(), formal.name().c_str());
  });
}

// CPU kernels draw from the CPU's generator, so for one call it is seeded from the device's.
struct LentState {
  at::Generator cpu = at::detail::getDefaultCPUGenerator();
  const c10::intrusive_ptr<c10::TensorImpl> before = cpu.unsafeGetGeneratorImpl()->get_state();
  explicit LentState(const at::Generator& device) { cpu.set_current_seed(device.get<Rng>()->next_cpu_seed()); }
  ~LentState() { cpu.unsafeGetGeneratorImpl()->set_state(*before); }
};

// A CPU multiplies float16 matrices up to a hundred times as slowly as float32 ones, and an NPU adds up in float32 too.
inline void run_widened(const Operator& op, Stack* stack) {
  static const std::unordered_set<std::string> products{"aten::mm", "aten::bmm", "aten::addmm", "aten::baddbmm"};
  bool is_narrow = products.count(op.schema().name()) && op.schema().overload_name().empty();
  if (is_narrow) for_each_tensor(op, stack, [&](const c10::Argument&, const Tensor& t) { is_narrow &= t.scalar_type() == c10::kHalf; });
  for (auto arg = stack->end() - op.schema().arguments().size(); is_narrow && arg != stack->end(); ++arg) {
    if (arg->isTensor()) *arg = arg->toTensor().to(c10::kFloat);
  }
  at::native::cpu_fallback(op, stack);
  if (is_narrow) stack->back() = stack->back().toTensor().to(c10::kHalf);
}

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
  run_widened(op, stack);
  // It puts results where the first tensor is, which may be a scalar on the CPU, as in `1 - x`.
  const auto placed = [&](const Tensor& t) { return t.defined() && t.is_cpu() ? t.to(guard.current_device()) : t; };
  for (auto result = stack->end() - op.schema().returns().size(); result != stack->end(); ++result) {
    if (result->isTensor()) *result = placed(result->toTensor());
    if (!result->isTensorList()) continue;
    auto tensors = result->toTensorList();
    for (size_t i = 0; i < tensors.size(); ++i) tensors.set(i, placed(tensors.get(i)));
  }
}

// As in torch_npu's VariableFallbackKernel.cpp, which reads the variable once and warns once for each overload.
inline void announce_fallback(const std::string& name) {
  static const char* setting = TORCH_VERSION_MINOR == 8 ? nullptr : std::getenv("TORCH_NPU_FALLBACK_CPU_DISABLE");
  static const bool is_disabled = setting && std::strtol(setting, nullptr, 10) != 0;
  TORCH_CHECK(!is_disabled, "The operator '", name, "' would execute its main computation on CPU through dispatcher backend "
              "fallback because no kernel is registered for the NPU PrivateUse1 backend, but CPU fallback is disabled by "
              "TORCH_NPU_FALLBACK_CPU_DISABLE=1.");
  static std::unordered_set<std::string> announced;
  if (std::lock_guard<std::mutex> guard(journal::lock); !announced.insert(name).second) return;
  TORCH_WARN("CAUTION: The operator '", name, "' is not currently supported on the NPU backend and will fall back to run on "
             "the CPU. This may have performance implications.");
}

// An operator that has no NPU kernel, which torch_npu hands to the CPU too.
inline void fallback(const Operator& op, Stack* stack) {
  const journal::Kernel kernel(op.schema().name(), "cpu");
  const bool is_outermost = journal::depth == 1;
  const Leniency leniency(is_outermost);
  if (is_outermost && op.hasComputedKernelForDispatchKey(DispatchKey::CPU)) announce_fallback(c10::toString(op.operator_name()));
  compute_on_cpu(op, stack);
}

// PyTorch's own decomposition, if it has one.
inline optional<DispatchKey> composite_key(const Operator& op) {
  for (const auto key : {DispatchKey::CompositeImplicitAutograd, DispatchKey::CompositeExplicitAutograd}) {
    if (op.hasKernelForDispatchKey(key)) return key;
  }
  return std::nullopt;
}

inline void check_limits(const Operator& op, Stack* stack) {
  static const auto check = c10::Dispatcher::singleton().findSchemaOrThrow("npukit::check_limits", "");
  c10::impl::GenericList args(c10::AnyType::get());
  for (const auto& each : torch::jit::last(stack, op.schema().arguments().size())) args.push_back(each);
  Stack call{c10::toString(op.operator_name()), args};
  check.callBoxedForDispatchKey(DispatchKey::CPU, call);
}

// What an NPU does with a call before it computes.
inline void receive(const Operator& op, Stack* stack) {
  const auto& name = op.schema().name();
  const auto& [devices, is_limited] = facts.at(op.operator_name());
  if (devices == "same") check_as_wrapper(op, stack);
  if (is_limited) check_limits(op, stack);
  const bool is_copy = name == "aten::clone";
  const bool computes = name.find("empty") == name.npos && name != "aten::_local_scalar_dense" &&
                        (op.schema().is_mutable() || !op.schema().hasAnyAliasInfo());
  for_each_tensor(op, stack, [&](const c10::Argument& formal, const Tensor& t) {
    if (devices == "host" && t.is_cpu() && formal.name() == "index") journal::not_modelled(name + " with an index on the CPU");
    if (computes && !(is_copy && t.is_contiguous())) doubt(name, t);
  });
  // `clone` and `*_like` ignore channels_last: CloneKernelOpApi.cpp and TensorFactories.cpp.
  const auto& formals = op.schema().arguments();
  if (formals.empty() || formals.back().name() != "memory_format" || stack->back().isNone()) return;
  const bool ignores_format = is_copy || name.find("_like") != name.npos;
  if (ignores_format && stack->back().toMemoryFormat() != c10::MemoryFormat::Preserve) stack->back() = c10::MemoryFormat::Contiguous;
}

inline void npu_kernel(const Operator& op, Stack* stack) {
  const bool is_outermost = journal::depth == 0;
  const journal::Kernel kernel(op.schema().name());
  const Leniency leniency(is_outermost && facts.at(op.operator_name()).devices == "any");
  if (is_outermost) receive(op, stack);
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

inline void add_npu_kernel(const std::string& name, Facts known) {
  static auto* library = new torch::Library(torch::Library::IMPL, "aten", std::nullopt, __FILE__, __LINE__);
  const auto dot = name.find('.');
  const auto op = c10::Dispatcher::singleton().findSchema({"aten::" + name.substr(0, dot), dot == name.npos ? "" : name.substr(dot + 1)});
  if (!op || op->hasKernelForDispatchKey(DispatchKey::PrivateUse1)) return;
  facts.emplace(op->operator_name(), std::move(known));
  const auto add = [&](DispatchKey key) {
    library->impl(name.c_str(), torch::dispatch(key, torch::CppFunction::makeFromBoxedFunction<&npu_kernel>()));
  };
  add(DispatchKey::PrivateUse1);
  // Autograd has no formula for such an operator, and must see the steps.
  if (composite_key(*op) == DispatchKey::CompositeImplicitAutograd) add(DispatchKey::AutogradPrivateUse1);
}

inline void other_layout(const Operator& op, c10::DispatchKeySet keys, Stack* stack) {
  // Autograd asks for the sizes where an exception would end the process. They are on the CPU.
  if (op.schema().name() == "aten::_nested_tensor_size") return op.callBoxedForDispatchKey(DispatchKey::NestedTensorCPU, *stack);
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
