#pragma once

#include <memory>
#include <optional>
#include <span>

#include "analyzer/model/builder.hpp"
#include "analyzer/resolve/events.hpp"
#include "analyzer/resolve/options.hpp"
#include "analyzer/resolve/unsymbolized_profile.hpp"
#include "analyzer/resolve/unwound_sample.hpp"

namespace flamewright {

struct AddressSpace;
struct UserStack;

// Turns raw events into profiles. Give it events in order of time, from one thread at a time.
// Samples are unwound to addresses at once; the slow work of symbolization waits for finish().
class Resolver {
 public:
  explicit Resolver(ResolverOptions options);
  Resolver(const Resolver&) = delete;
  Resolver& operator=(const Resolver&) = delete;
  ~Resolver();

  // Reads the mappings and thread names of a running process from /proc. False when they can't be read.
  // When live, a sample of a process that no event has told of does this by itself.
  bool seed_process(std::int32_t pid);

  void on_mapping(const MappingEvent& event);
  void on_fork(const ForkEvent& event);
  void on_name(const NameEvent& event);
  // Returns whether that was the last thread of its process.
  bool on_exit(const ExitEvent& event);

  // As ProfileBuilder's. Metrics carry over into every later profile.
  MetricId add_metric(Metric metric);

  UnwoundSample unwind(const SampleEvent& sample);
  // A kernel stack alone, of a thread that may be unknown. If it is in an interrupt, only that part.
  UnwoundSample unwind_kernel(const SampleEvent& sample, std::string_view thread_name);
  bool is_in_interrupt(const SampleEvent& sample) const;
  // The global variable that holds an address of a process, as "name" or "name+0x8". Empty when none does.
  std::string variable_at(const SampleEvent& sample, std::uint64_t address);
  // The one that rows go to, until the next cut().
  UnsymbolizedProfile& profile();

  // unwind() in steps, of which the second may run on other threads while events go on: context_of(), an
  // Unwinder made with options(), and intern(). Only when not live, and with no cut() between them.
  struct SampleContext {
    ThreadId thread = ThreadId::none;
    std::shared_ptr<const AddressSpace> address_space;
  };
  SampleContext context_of(const SampleEvent& sample);
  const ResolverOptions& options() const;
  UnwoundSample intern(const SampleEvent& sample, ThreadId thread, UserStack& user_stack);

  // As ProfileBuilder's. Each row counts as one sample.
  void add_row(const UnwoundSample& sample, std::span<const std::int64_t> values,
               std::optional<std::int64_t> time = std::nullopt);

  // Symbolizes the rows added since the last call and starts afresh, keeping what it knows of living
  // processes. Of the metadata it sets the sample counters, but for `lost`, and notes on what is missing.
  // Samples in `still_needed`, such as those of threads that are still blocked, are made valid again.
  ProfileBuilder finish(std::span<UnwoundSample* const> still_needed = {});

  // finish() in steps: cut(), symbolize() and release_binaries(). The second may run on another thread
  // while events go on, but not during the third.
  UnsymbolizedProfile cut(std::span<UnwoundSample* const> still_needed);
  // Closes the binaries that no process or profile refers to, and keeps the others' caches within a budget.
  void release_binaries();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace flamewright
