#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "analyzer/base/unique_fd.hpp"
#include "collector/capture/event.hpp"
#include "collector/capture/options.hpp"
#include "collector/capture/raw_events.hpp"

struct ring_buffer;
struct sampler_bpf;

namespace flamewright {

struct BpfTotals {
  std::int64_t lost = 0;
  std::int64_t invisible = 0;  // samples of threads outside our PID namespace
  std::int64_t thinned = 0;    // samples that stand for several events
  std::int64_t skipped = 0;    // samples left out at random as the ring filled; the others weigh more
};

// The loaded BPF programs and their ring buffer.
class BpfSampler {
 public:
  // Loads the programs that the mode and the kind of event take. Throws Error.
  BpfSampler(const CaptureOptions& options, EventKind kind);

  // To attach to perf events.
  int event_program() const;
  int probe_program() const;
  int switch_program() const;

  // Readable when the ring starts to fill.
  int descriptor() const { return alarm_.get(); }

  // Gives `sink` the records up to `time`, or just past it. `before_each` is first told each one's time.
  void deliver_until(std::int64_t time, RawEventSink& sink,
                     const std::function<void(std::int64_t)>& before_each);

  // Samples each watched thread that has been off the CPU since `time` or longer. Returns how many must wait
  // for another sweep, because the ring is half full.
  std::int64_t sweep(std::int64_t time);
  // Starts watching the threads that are asleep: those of `pids`, or all there are.
  void adopt(std::span<const std::int32_t> pids);
  void adopt_all();

  // As ResolverOptions::configure_sampler. Does nothing for a process that is gone or out of reach.
  void configure_walker(std::int32_t pid, const SamplerSettings& settings);

  // From any thread.
  std::optional<KernelSymbol> name_of(std::uint64_t kernel_address);

  BpfTotals totals() const;

 private:
  void configure(const CaptureOptions& options, EventKind kind);
  void adopt_by(std::uint32_t rule);
  int deliver(std::span<const std::byte> record);

  struct Delivery;
  std::unique_ptr<sampler_bpf, void (*)(sampler_bpf*)> programs_;
  std::unique_ptr<ring_buffer, void (*)(ring_buffer*)> ring_;
  UniqueFd alarm_;
  Delivery* delivery_ = nullptr;
  std::mutex symbol_mutex_;  // the program has one buffer for its answer
};

}  // namespace flamewright
