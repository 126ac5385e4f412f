// Devices, memory, streams, events and generators. Memory is the host's, and all work is done at once.
#pragma once
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>
#include <ATen/core/Tensor.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/core/impl/alloc_cpu.h>
#include <c10/util/hash.h>
#include <pthread.h>
#include <atomic>
#include <chrono>
#include <map>
#include "journal.h"

namespace npu {
constexpr auto kType = c10::DeviceType::PrivateUse1;
constexpr int kMaxDevices = 2;
inline c10::DeviceIndex count = kMaxDevices;
inline thread_local c10::DeviceIndex current = 0;
inline thread_local c10::StreamId streams[kMaxDevices] = {};
inline std::atomic<c10::StreamId> last_stream{0};
inline bool initialized = false, in_bad_fork = false;

inline void initialize() {
  TORCH_CHECK(!in_bad_fork, "Cannot re-initialize NPU in forked subprocess. Use the 'spawn' start method.");
  TORCH_CHECK(count > 0, "No NPU was found. Check ASCEND_RT_VISIBLE_DEVICES.");
  initialized = true;
  journal::write("use", "device");
}

inline c10::DeviceIndex checked(c10::DeviceIndex index) {
  if (index < 0) return current;
  // A real host may have that many.
  if (index >= count && index < 16 && count == kMaxDevices) journal::not_modelled("npu:" + std::to_string(index));
  TORCH_CHECK(index < std::max<int>(count, 1), "Invalid device ID: npu:", int(index));
  return index;
}

struct DeviceMemory : c10::Allocator {
  // Lies before each block. Its size keeps the block aligned.
  struct alignas(64) Header {
    // The operator of torch_npu's that would have filled the block, whose values here are made up.
    char made_up_by[112] = "";
    c10::DeviceIndex device;
    int units;
  };
  // What a card would hold for the same tensors, in the units that its allocator rounds to.
  static inline size_t unit = 1, padding = 0;
  static inline std::atomic<int> held[kMaxDevices], most_held[kMaxDevices];
  static void release(void* p) {
    auto* header = static_cast<Header*>(p) - 1;
    held[header->device] -= header->units;
    c10::free_cpu(header);
  }
  static Header* header_of(const c10::Storage& storage) {
    const auto& block = storage.data_ptr();
    return block.get() && block.get_deleter() == &release ? static_cast<Header*>(block.get()) - 1 : nullptr;
  }
  c10::DataPtr allocate(size_t n) override {
    initialize();
    if (n == 0) return {nullptr, nullptr, &release, c10::Device(kType, current)};
    auto* header = new (c10::alloc_cpu(n + sizeof(Header))) Header{"", current, int((n + padding + unit - 1) / unit)};
    most_held[current] = std::max<int>(most_held[current], held[current] += header->units);
    return {header + 1, header + 1, &release, c10::Device(kType, current)};
  }
  void copy_data(void* d, const void* s, size_t n) const override { default_copy_data(d, s, n); }
};
inline DeviceMemory device_memory;

struct PinnedMemory : c10::Allocator {
  static inline std::mutex lock;
  static inline std::map<const char*, size_t> blocks;
  static void release(void* p) {
    std::lock_guard<std::mutex> guard(lock);
    blocks.erase(static_cast<char*>(p));
    c10::free_cpu(p);
  }
  static bool holds(const void* p) {
    std::lock_guard<std::mutex> guard(lock);
    auto next = blocks.upper_bound(static_cast<const char*>(p));
    return next != blocks.begin() && p < std::prev(next)->first + std::prev(next)->second;
  }
  c10::DataPtr allocate(size_t n) override {
    initialize();
    void* p = c10::alloc_cpu(n);
    std::lock_guard<std::mutex> guard(lock);
    if (p) blocks[static_cast<char*>(p)] = n;
    return {p, p, &release, c10::Device(c10::kCPU)};
  }
  void copy_data(void* d, const void* s, size_t n) const override { default_copy_data(d, s, n); }
};
inline PinnedMemory pinned_memory;

struct Guard : c10::impl::DeviceGuardImplInterface {
  using Clock = std::chrono::steady_clock;
  static c10::Stream stream(c10::Device d, c10::StreamId id) {
    return c10::Stream(c10::Stream::UNSAFE, c10::Device(kType, checked(d.index())), id);
  }
  c10::DeviceType type() const override { return kType; }
  c10::Device exchangeDevice(c10::Device d) const override { return {kType, std::exchange(current, checked(d.index()))}; }
  c10::Device getDevice() const override { return {kType, current}; }
  void setDevice(c10::Device d) const override { current = checked(d.index()); }
  void uncheckedSetDevice(c10::Device d) const noexcept override { if (d.has_index()) current = d.index(); }
  c10::Stream getStream(c10::Device d) const override { return stream(d, streams[checked(d.index())]); }
  c10::Stream getDefaultStream(c10::Device d) const override { return stream(d, 0); }
  c10::Stream getStreamFromGlobalPool(c10::Device d, bool) const override { return getNewStream(d, 0); }
  c10::Stream getNewStream(c10::Device d, int) const override { return initialize(), stream(d, ++last_stream); }
  c10::Stream exchangeStream(c10::Stream s) const override {
    return stream(s.device(), std::exchange(streams[checked(s.device_index())], s.id()));
  }
  c10::DeviceIndex deviceCount() const noexcept override { return count; }
  void record(void** event, const c10::Stream&, c10::DeviceIndex, c10::EventFlag) const override {
    initialize();
    destroyEvent(std::exchange(*event, new Clock::time_point(Clock::now())), 0);
  }
  void destroyEvent(void* event, c10::DeviceIndex) const noexcept override { delete static_cast<Clock::time_point*>(event); }
  double elapsedTime(void* start, void* end, c10::DeviceIndex) const override {
    const auto elapsed = *static_cast<Clock::time_point*>(end) - *static_cast<Clock::time_point*>(start);
    return std::chrono::duration<double, std::milli>(elapsed).count();
  }
  void block(void*, const c10::Stream&) const override {}
  bool queryEvent(void*) const override { return true; }
  bool queryStream(const c10::Stream&) const override { return true; }
  void synchronizeStream(const c10::Stream&) const override {}
  void synchronizeEvent(void*) const override {}
  void synchronizeDevice(c10::DeviceIndex) const override {}
};

// A seed and an offset, as in torch_npu's NPUGeneratorImpl.cpp. DTensor reads and moves the offset.
struct Rng : c10::GeneratorImpl {
  struct State {
    uint64_t seed = c10::default_rng_seed_val, offset = 0;
  };
  std::shared_ptr<State> state = std::make_shared<State>();
  explicit Rng(c10::DeviceIndex index) : c10::GeneratorImpl({kType, index}, c10::DispatchKeySet(c10::DispatchKey::PrivateUse1)) {}
  void set_current_seed(uint64_t seed) override { *state = {seed, 0}; }
  uint64_t current_seed() const override { return state->seed; }
  uint64_t seed() override { return set_current_seed(c10::detail::getNonDeterministicRandom(true)), state->seed; }
  void set_offset(uint64_t offset) override {
    TORCH_CHECK(offset % 4 == 0, "offset must be a multiple of 4");
    state->offset = offset;
  }
  uint64_t get_offset() const override { return state->offset; }
  c10::intrusive_ptr<c10::TensorImpl> get_state() const override {
    auto bytes = at::detail::empty_cpu({int64_t(sizeof(State))}, c10::kByte);
    std::memcpy(bytes.data_ptr(), state.get(), sizeof(State));
    return bytes.getIntrusivePtr();
  }
  void set_state(const c10::TensorImpl& bytes) override {
    at::detail::check_rng_state(bytes);
    TORCH_CHECK(bytes.numel() == sizeof(State) || bytes.numel() == sizeof state->seed, "RNG state is wrong size");
    state->offset = 0;
    std::memcpy(state.get(), bytes.data(), bytes.numel());
  }
  Rng* clone_impl() const override {
    auto* copy = new Rng(device_.index());
    *copy->state = *state;
    return copy;
  }
  c10::intrusive_ptr<c10::GeneratorImpl> graphsafe_get_state() const override {
    auto alias = c10::make_intrusive<Rng>(device_.index());
    alias->state = state;
    return alias;
  }
  void graphsafe_set_state(const c10::intrusive_ptr<c10::GeneratorImpl>& other) override {
    TORCH_CHECK(other->device().type() == kType, "Expected a NPU Generator");
    state = static_cast<Rng*>(other.get())->state;
  }
  // For one operator. One seed gives other numbers on an NPU than on the CPU, and a test must not pass by their being the same.
  uint64_t next_cpu_seed() { return c10::twang_mix64(c10::twang_mix64(state->seed) + (state->offset += 12)); }
};

// Whatever a test does with made-up values, it has no verdict.
inline void note_read(const c10::Storage& storage) {
  const auto* header = DeviceMemory::header_of(storage);
  if (header && *header->made_up_by) journal::write("read", header->made_up_by);
}

inline void grow(const c10::Storage& s, size_t n) {
  note_read(s);
  const auto before = std::exchange(current, s.device().index());
  auto fresh = device_memory.allocate(n);
  current = before;
  if (s.data() && n) std::memcpy(fresh.get(), s.data(), std::min(n, s.nbytes()));
  s.set_data_ptr_noswap(std::move(fresh));
  s.set_nbytes(n);
}

inline const at::Generator& default_generator(c10::DeviceIndex index) {
  static const auto* all = new std::vector{at::make_generator<Rng>(0), at::make_generator<Rng>(1)};
  return all->at(checked(index));
}

struct Hooks : at::PrivateUse1HooksInterface {
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return count > 0; }
  bool hasPrimaryContext(c10::DeviceIndex) const override { return initialized; }
  c10::DeviceIndex deviceCount() const override { return count; }
  c10::DeviceIndex getCurrentDevice() const override { return current; }
  void setCurrentDevice(c10::DeviceIndex index) const override { current = checked(index); }
  c10::DeviceIndex exchangeDevice(c10::DeviceIndex index) const override { return std::exchange(current, checked(index)); }
  c10::DeviceIndex maybeExchangeDevice(c10::DeviceIndex index) const override { return exchangeDevice(index); }
  const at::Generator& getDefaultGenerator(c10::DeviceIndex index) const override { return default_generator(index); }
  at::Generator getNewGenerator(c10::DeviceIndex index) const override { return initialize(), at::make_generator<Rng>(index); }
  at::Allocator* getPinnedMemoryAllocator() const override { return &pinned_memory; }
  bool isPinnedPtr(const void* p) const override { return PinnedMemory::holds(p); }
  void resizePrivateUse1Bytes(const c10::Storage& s, size_t n) const override { grow(s, n); }
};

inline void register_device() {
  static c10::impl::DeviceGuardImplRegistrar guard(kType, new Guard);
  c10::SetAllocator(kType, &device_memory);
  at::RegisterPrivateUse1HooksInterface(new Hooks);
  // Another thread may hold the journal's lock at a fork, and the child would never see it released.
  pthread_atfork([] { journal::lock.lock(); }, [] { journal::lock.unlock(); }, [] {
    journal::lock.unlock();
    in_bad_fork = initialized;
  });
}
}  // namespace npu
