// The operators that make, view and copy a tensor, which no CPU kernel can do for the device.
#pragma once
#include <ATen/Context.h>
#include <ATen/EmptyTensor.h>
#include <ATen/native/ResizeCommon.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/_to_copy_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/is_set_to_native.h>
#include <ATen/ops/set_native.h>
#include <ATen/ops/unfold_native.h>
#include <ATen/ops/view_as_complex_native.h>
#include <ATen/ops/view_as_real_native.h>
#include <ATen/ops/view_native.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>
#include "device.h"

namespace npu {
using at::Tensor;
using std::optional;
const c10::DispatchKeySet kKeys(c10::DispatchKey::PrivateUse1);

// The same bytes, seen as a CPU tensor.
inline Tensor host(const Tensor& t) {
  if (!t.is_privateuseone()) return t;
  note_read(t.storage());
  auto view = at::from_blob(t.data_ptr(), t.sizes(), t.strides(), [kept = t.storage()](void*) {}, t.options().device(c10::kCPU));
  view._set_conj(t.is_conj());
  view._set_neg(t.is_neg());
  return view;
}

inline void make_up(const Tensor& t, const std::string& name) {
  auto* header = DeviceMemory::header_of(t.storage());
  if (header) std::snprintf(header->made_up_by, sizeof header->made_up_by, "%s", name.c_str());
}

// CANN's kernels are reported to fail on these, and torch_npu's list of disabled tests agrees. No source says so.
inline void doubt(const std::string& name, const Tensor& t) {
  if (t.dim() > 8) journal::write("doubt", "dimensions " + name);
  if (t.scalar_type() == c10::kComplexHalf) journal::write("doubt", "dtype " + name + " (complex32)");
}

// A copy that moves the bytes as they lie needs no kernel.
inline void doubt_copy(const Tensor& source, const Tensor& target) {
  if (source.is_contiguous() && target.is_contiguous() && source.dtype() == target.dtype() && source.sizes() == target.sizes()) return;
  doubt("aten::copy_", source);
  doubt("aten::copy_", target);
}

inline bool fills_new_memory() {
  return at::globalContext().deterministicAlgorithms() && at::globalContext().deterministicFillUninitializedMemory();
}

inline Tensor fresh(Tensor t) {
  if (auto view = fills_new_memory() ? host(t) : Tensor(); view.defined()) at::native::fill_empty_deterministic_(view);
  return t;
}

inline Tensor empty(c10::IntArrayRef size, optional<c10::ScalarType> type, optional<c10::Layout>, optional<c10::Device> device,
                    optional<bool> pin, optional<c10::MemoryFormat> format) {
  TORCH_CHECK(!pin.value_or(false), "Only dense CPU tensors can be pinned");
  // As in torch_npu's csrc/aten/common/TensorFactories.cpp.
  TORCH_CHECK(journal::depth > 0 || !format || format == c10::MemoryFormat::Contiguous,
              "Only c10::MemoryFormat::Contiguous is supported for creating a npu tensor");
  const journal::Kernel kernel("aten::empty");
  const c10::OptionalDeviceGuard guard(device);
  return fresh(at::detail::empty_generic(size, &device_memory, kKeys, c10::dtype_or_default(type), format));
}

inline Tensor empty_strided(c10::IntArrayRef size, c10::IntArrayRef stride, optional<c10::ScalarType> type, optional<c10::Layout>,
                            optional<c10::Device> device, optional<bool>) {
  const journal::Kernel kernel("aten::empty_strided");
  const c10::OptionalDeviceGuard guard(device);
  return fresh(at::detail::empty_strided_generic(size, stride, &device_memory, kKeys, c10::dtype_or_default(type)));
}

inline const Tensor& resize(const Tensor& t, c10::IntArrayRef size, optional<c10::MemoryFormat> format) {
  const journal::Kernel kernel("aten::resize_");
  auto* impl = t.unsafeGetTensorImpl();
  if (t.sizes() != size) {
    const size_t n = at::detail::computeStorageNbytesContiguous(size, t.itemsize(), t.storage_offset());
    const size_t before = t.storage().nbytes();
    if (n > before) grow(t.storage(), n);
    impl->set_sizes_contiguous(size);
    if (fills_new_memory()) at::native::fill_resize_deterministic_(t, before);
  }
  // An NPU ignores the format: ResizeNpu.cpp.
  if (format && journal::depth > 1) impl->empty_tensor_restride(*format);
  return t;
}

inline Tensor copy_from(const Tensor& source, const Tensor& target, bool) {
  if (journal::depth == 0) doubt_copy(source, target);
  const journal::Kernel kernel("aten::copy_");
  host(target).copy_(host(source));
  return target;
}

// Brings back what a CPU kernel wrote. `fill_` takes an expanded tensor, which `copy_` refuses.
inline Tensor copy_and_resize(const Tensor& source, const Tensor& target) {
  Tensor from = source, to = host(target.resize_(source.sizes()));
  for (int64_t d = 0; d < to.dim(); ++d) {
    if (to.stride(d) == 0 && to.size(d) > 1) from = from.narrow(d, 0, 1), to = to.narrow(d, 0, 1);
  }
  copy_from(from, to, false);
  return target;
}

// As in torch_npu's csrc/aten/common/ToKernelNpu.cpp.
inline Tensor to_copy(const Tensor& t, optional<c10::ScalarType> type, optional<c10::Layout> layout, optional<c10::Device> device,
                      optional<bool> pin, bool non_blocking, optional<c10::MemoryFormat> format) {
  if (journal::depth == 0) {
    if (type == c10::kDouble && t.scalar_type() != c10::kDouble && !layout && !device) {
      TORCH_WARN_ONCE("An NPU has no float64: the cast gives float32.");
      type = c10::kFloat;
    }
    TORCH_CHECK(!format || format == c10::MemoryFormat::Preserve || format == c10::MemoryFormat::Contiguous,
                "Only contiguous_format or preserve_format is supported.");
  }
  const journal::Kernel kernel("aten::_to_copy");
  auto copy = at::native::_to_copy(t, type, layout, device, pin, non_blocking, format);
  if (journal::depth == 1) doubt_copy(t, copy);
  return copy;
}

// As in TensorProperties.cpp, beside it.
inline Tensor contiguous(const Tensor& t, c10::MemoryFormat format) {
  if (t.is_contiguous(format)) return t;
  TORCH_CHECK(journal::depth > 0 || format == c10::MemoryFormat::Contiguous,
              "NPU contiguous operator only supported contiguous memory format.");
  return t.clone(format);
}

inline Tensor as_strided(const Tensor& t, c10::IntArrayRef size, c10::IntArrayRef stride, optional<int64_t> offset) {
  const journal::Kernel kernel("aten::as_strided");
  return at::native::as_strided_tensorimpl(t, size, stride, offset);
}

inline Tensor view(const Tensor& t, c10::IntArrayRef size) {
  const journal::Kernel kernel("aten::view");
  return at::native::view(t, size);
}

inline Tensor& set_empty(Tensor& t) { return at::native::set_tensor_(t, t.new_empty({0})); }

// torch_npu lets `cpu_tensor.data = npu_tensor` through: HasCompatibleShallowCopyType.cpp.
inline bool shares_type(const Tensor& a, const Tensor& b) {
  const auto is_plain = [](const Tensor& t) {
    return (t.is_cpu() || t.is_privateuseone()) && t.layout() == c10::kStrided && !t.is_quantized() && !t.is_nested();
  };
  return (is_plain(a) && is_plain(b)) || a.unsafeGetTensorImpl()->has_compatible_shallow_copy_type(b.key_set());
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, m) {
  m.impl("empty.memory_format", empty);
  m.impl("empty_strided", empty_strided);
  m.impl("resize_", resize);
  m.impl("_copy_from", copy_from);
  m.impl("_copy_from_and_resize", copy_and_resize);
  m.impl("_to_copy", to_copy);
  m.impl("contiguous", contiguous);
  m.impl("as_strided", as_strided);
  m.impl("view", view);
  m.impl("_reshape_alias", at::native::_reshape_alias);
  m.impl("unfold", at::native::unfold);
  m.impl("view_as_real", at::native::view_as_real);
  m.impl("view_as_complex", at::native::view_as_complex);
  m.impl("is_set_to", at::native::is_set_to);
  m.impl("set_", set_empty);
  m.impl("set_.source_Storage", static_cast<Tensor& (*)(Tensor&, c10::Storage)>(at::native::set_));
  m.impl("set_.source_Tensor", at::native::set_tensor_);
  m.impl("set_.source_Storage_storage_offset", at::native::set_storage_cpu_);
  m.impl("record_stream", [](Tensor&, c10::Stream) {});
  m.impl("_has_compatible_shallow_copy_type", shares_type);
}
TORCH_LIBRARY_IMPL(aten, AutogradPrivateUse1, m) {
  m.impl("contiguous", contiguous);
  m.impl("_has_compatible_shallow_copy_type", shares_type);
}
// host() keeps the lazy conjugate and negative bits. Resolving them first would copy, and so recurse for ever.
TORCH_LIBRARY_IMPL(aten, Conjugate, m) { m.impl("_copy_from", torch::CppFunction::makeFallthrough()); }
TORCH_LIBRARY_IMPL(aten, Negative, m) { m.impl("_copy_from", torch::CppFunction::makeFallthrough()); }
}  // namespace npu
