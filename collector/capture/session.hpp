#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "analyzer/base/error.hpp"
#include "collector/capture/accounting.hpp"
#include "collector/capture/assembler.hpp"
#include "collector/capture/attacher.hpp"
#include "collector/capture/kernel_symbols.hpp"
#include "collector/capture/options.hpp"
#include "collector/capture/perf_events.hpp"

namespace flamewright {

// Sampling, from construction to finish_unsymbolized(). Its owner calls wait() and poll() in turn, from one
// thread.
class Session {
 public:
  // Throws Error, with the remedy, when the targets can't be sampled.
  Session(const Targets& targets, CaptureOptions options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // Where it gives less than was asked for. Each profile's notes begin with these.
  const std::vector<Problem>& fallbacks() const { return fallbacks_; }

  // What the user should hear of the targets, since the last call. The profile's notes have it too.
  std::vector<Problem> take_warnings() { return attacher_->take_warnings(); }
  // Whether the targets have running children that are not sampled.
  bool leaves_out_children() const { return attacher_->leaves_out_children(); }
  // False when a cgroup or the machine is sampled, and so when Targets::command_cgroup is of use.
  bool follows_threads() const { return perf_->follows_threads(); }

  // Does nothing for a process that is sampled already, such as the child of one that was added.
  // `id` may be that of one of its threads. Throws Error when it is gone or out of reach.
  void add_process(std::int32_t id) { attacher_->add_processes({id}); }
  // False once every process that was added has ended, with all that it started. Always true for a cgroup or
  // the machine.
  bool has_targets();

  // Sleeps until there is work for poll(), one of `descriptors` is readable or `most_nanos` have passed.
  void wait(std::span<const int> descriptors, std::int64_t most_nanos);
  // Unwinds what has been sampled so far.
  void poll();

  // The profile from the last cut until now, with its metadata; the caller may add to them before build().
  // Sampling goes on meanwhile, and the next profile starts where this one ends.
  ProfileBuilder cut();

  // The same without the slow step, during which nobody would poll() and the buffers could overflow.
  UnsymbolizedProfile cut_unsymbolized() { return end_profile(false); }
  // The last cut, after which nothing is sampled.
  UnsymbolizedProfile finish_unsymbolized() { return end_profile(true); }
  // A copy of the profile under way. It lacks what only a cut adds: unfinished waits and calls, live bytes,
  // and notes.
  UnsymbolizedProfile so_far();
  // Frees the files and caches that symbolizing has left. Not while another thread is symbolizing.
  void release_binaries() { assembler_->release_binaries(); }

  // Since the session began.
  std::int64_t samples() const { return assembler_->samples(); }

 private:
  ResolverOptions resolver_options() const;
  void choose_rate_and_sources(std::int32_t pid);
  std::deque<PerfBuffer> load_sampler(std::int32_t pid);
  void deliver_until(std::int64_t time);
  Shortfalls shortfalls() const;
  void describe(UnsymbolizedProfile& profile, std::int64_t start) const;
  UnsymbolizedProfile end_profile(bool last);

  CaptureOptions options_;
  EventSources sources_;
  std::vector<Problem> fallbacks_;
  std::shared_ptr<BpfSampler> bpf_;  // null with plain perf events
  std::shared_ptr<LiveKernelSymbolizer> kernel_symbolizer_ = std::make_shared<LiveKernelSymbolizer>();
  std::optional<ProfileAssembler> assembler_;
  std::optional<PerfEvents> perf_;
  std::optional<Attacher> attacher_;

  std::int64_t epoch_offset_;
  std::int64_t poll_nanos_ = 1'000'000;
  std::int64_t lost_at_cuts_ = 0;
  Shortfalls accounted_;
};

}  // namespace flamewright
