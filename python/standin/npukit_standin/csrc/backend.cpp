// The stand-in's native half: a PrivateUse1 backend over host memory, and what its Python half may ask of it.
#include "operators.h"
#include "reductions.h"

TORCH_LIBRARY(npukit, m) {
  npu::register_device();
  m.def("host", npu::host);
  m.def("make_up", [](const at::Tensor& t, std::string name) { npu::make_up(t, name); });
  m.def("check_limits(str name, Any[] arguments) -> ()");
  m.def("default_generator", [](int64_t index) { return npu::default_generator(index); });
}

// These are no operators, so that a dispatch mode or a tracer of the test's own does not see them.
extern "C" {
void npukit_add_kernel(const char* name, const char* devices, int is_limited) { npu::add_npu_kernel(name, {devices, is_limited != 0}); }
void npukit_set_device_count(int count) { npu::count = count; }
int npukit_current_device() { return npu::current; }
void npukit_set_device(int index) { npu::current = index; }
void npukit_initialize() { npu::initialized = true; }
int npukit_is_initialized() { return npu::initialized && !npu::in_bad_fork; }
int npukit_is_in_bad_fork() { return npu::in_bad_fork; }
void npukit_set_rounding(int unit, int padding) { npu::DeviceMemory::unit = unit, npu::DeviceMemory::padding = padding; }
int npukit_blocks_held(int index) { return npu::DeviceMemory::held[npu::checked(index)]; }
int npukit_most_blocks_held(int index) { return npu::DeviceMemory::most_held[npu::checked(index)]; }
void npukit_reset_most_blocks_held(int index) { npu::DeviceMemory::most_held[npu::checked(index)] = npukit_blocks_held(index); }
int npukit_change_depth(int change) { return journal::depth += change; }
void npukit_write(const char* kind, const char* name) { journal::write(kind, name); }

void npukit_open_journal(const char* path, int reader) {
  std::lock_guard<std::mutex> guard(journal::lock);
  if (journal::file >= 0) close(journal::file);
  journal::file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
  journal::reader = reader;
  journal::written.clear();
}
}
