// What a test did on the device, as lines of "KIND NAME" in a file that all of its processes append to.
#pragma once
#include <c10/util/Exception.h>
#include <fcntl.h>
#include <unistd.h>
#include <csignal>
#include <exception>
#include <mutex>
#include <string>
#include <unordered_set>

namespace journal {
inline std::mutex lock;
inline int file = -1;
// Only the reader knows when a test starts, so only it may leave out a line that it has written already.
inline pid_t reader = 0;
inline std::unordered_set<std::string> written;

inline void write(const std::string& kind, const std::string& name) {
  const auto line = kind + " " + name + "\n";
  std::lock_guard<std::mutex> guard(lock);
  if (file < 0 || (reader == getpid() && !written.insert(line).second)) return;
  TORCH_CHECK(::write(file, line.data(), line.size()) >= 0, "[stand-in] cannot write its journal");
  // The test can have no verdict now, and may wait for ever for what this worker was to send.
  if (kind == "gap" && reader != getpid()) kill(reader, SIGURG);
}

// Above zero within an operator that an NPU runs as one kernel: the steps that the stand-in takes there are its own.
inline thread_local int depth = 0;

struct Kernel {
  explicit Kernel(const std::string& name, const std::string& kind = "npu") : on_npu(depth == 0 && kind == "npu" ? name : "") {
    if (depth == 0) write(kind, name);
    ++depth;
  }
  ~Kernel() {
    --depth;
    if (!on_npu.empty() && std::uncaught_exceptions() > exceptions) write("refused", on_npu);
  }
  const std::string on_npu;
  const int exceptions = std::uncaught_exceptions();
};

[[noreturn]] inline void not_modelled(const std::string& name) {
  write("gap", name);
  C10_THROW_ERROR(NotImplementedError, "[stand-in] " + name + " is not modelled");
}
}  // namespace journal
