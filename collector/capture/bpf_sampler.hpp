#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "analyzer/base/unique_fd.hpp"
#include "collector/capture/options.hpp"

struct bpf_link;
struct bpf_program;
struct fw_header;
struct ring_buffer;
struct sampler_bpf;

namespace flamewright {

struct BpfTotals {
  std::int64_t lost = 0;
  std::int64_t invisible = 0;  // samples of threads outside our PID namespace
  std::int64_t thinned = 0;    // samples that stand for several events
  std::int64_t skipped = 0;    // samples left out at random as the ring filled; the others weigh more
};

// For a record that is an fw_sample. The views point into it.
SampleEvent decode_sample(const fw_header& record);
struct FutexWait {
  std::uint64_t address = 0;
  bool is_private = false;  // to its process
};
// Empty unless the thread is in that system call.
std::optional<FutexWait> futex_wait_in(const fw_header& record);
// Tasks without a pid can't be looked up, so each of their samples brings a name.
NameEvent name_without_pid(const fw_header& record);

// Attaches a loaded program where its section says. Throws Error.
bpf_link* link_program(bpf_program* program);

// The BPF programs of all event sources, and the ring buffer that they share.
class BpfSampler {
 public:
  // Opens the programs, for the sources to choose from. Throws Error.
  explicit BpfSampler(const CaptureOptions& options);
  sampler_bpf& programs() { return *programs_; }
  // `rate` is in samples a second on each CPU. Throws Error.
  void load(const CaptureOptions& options, std::int64_t rate);

  // Readable when the ring starts to fill.
  int descriptor() const { return alarm_.get(); }

  // Gives `take` the records up to `time`, or just past it.
  void deliver_until(std::int64_t time, const std::function<void(const fw_header&)>& take);

  // As ResolverOptions::configure_sampler. Does nothing for a process that is gone or out of reach.
  void configure_walker(std::int32_t pid, const SamplerSettings& settings);

  // From any thread.
  std::optional<KernelSymbol> name_of(std::uint64_t kernel_address);

  BpfTotals totals() const;

 private:
  int deliver(const fw_header& record);

  struct Delivery;
  std::unique_ptr<sampler_bpf, void (*)(sampler_bpf*)> programs_;
  std::unique_ptr<ring_buffer, void (*)(ring_buffer*)> ring_;
  UniqueFd alarm_;
  Delivery* delivery_ = nullptr;
  std::mutex symbol_mutex_;  // the program has one buffer for its answer
};

}  // namespace flamewright
