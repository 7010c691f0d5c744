#include "analyzer/resolve/symbolize.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "analyzer/resolve/notes.hpp"

namespace flamewright {
namespace {

// Each may hold a binary's DWARF in memory.
constexpr unsigned kMostNamingThreads = 4;

struct NamingJob {
  CodeSource* source = nullptr;
  std::vector<std::pair<std::uint64_t, std::size_t>> locations;  // address and index
  std::vector<SymbolizedAddress> names;

  void run() {
    std::ranges::sort(locations);
    std::vector<std::uint64_t> addresses;
    addresses.reserve(locations.size());
    for (const auto& location : locations) addresses.push_back(location.first);
    names = source->name(addresses);
  }
};

std::vector<NamingJob> jobs_for(const AddressProfile& profile) {
  std::vector<NamingJob> jobs;
  absl::flat_hash_map<CodeSource*, std::size_t> job_of;
  for (std::size_t index = 0; index < profile.locations().size(); ++index) {
    const CodeAddress& code = profile.locations()[index].code;
    if (code.source == nullptr) continue;
    const auto [entry, is_new] = job_of.try_emplace(code.source, jobs.size());
    if (is_new) jobs.push_back({.source = code.source});
    jobs[entry->second].locations.emplace_back(code.address, index);
  }
  return jobs;
}

void run_jobs(std::vector<NamingJob>& jobs) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t job = next++; job < jobs.size(); job = next++) jobs[job].run();
  };
  const auto threads =
      std::min<std::size_t>({jobs.size(), std::thread::hardware_concurrency(), kMostNamingThreads});
  std::vector<std::future<void>> others;
  for (std::size_t thread = 1; thread < threads; ++thread) {
    others.push_back(std::async(std::launch::async | std::launch::deferred, work));
  }
  work();
  for (auto& other : others) other.get();
}

class ProfileNamer {
 public:
  explicit ProfileNamer(const AddressProfile& source)
      : source_(source),
        rows_(source.rows()),
        builder_(source.detail()),
        frames_(source.locations().size()),
        unnamed_(source.locations().size()) {}

  ProfileBuilder name() && {
    std::vector<NamingJob> jobs = jobs_for(source_);
    run_jobs(jobs);
    for (NamingJob& job : jobs) add_code_frames(std::move(job));
    add_other_frames();
    copy_rows();
    builder_.metadata().counters = source_.counters();
    builder_.metadata().notes = notes_on_gaps(source_, unnamed_);
    std::ranges::copy(rows_.metadata().notes, std::back_inserter(builder_.metadata().notes));
    return std::move(builder_);
  }

 private:
  void add_code_frames(NamingJob&& finished) {
    NamingJob job = std::move(finished);
    const CodeSource& code = *job.source;
    const ModuleId usual_module = builder_.module(code.path(), code.build_id());
    const StringId stand_in = builder_.string(unnamed_function(code.path()));
    for (std::size_t index = 0; index < job.names.size(); ++index) {
      SymbolizedAddress& names = job.names[index];
      const std::size_t location = job.locations[index].second;
      if (names.frames.empty()) names.frames.emplace_back();
      unnamed_[location] = names.frames.front().function.empty();
      const ModuleId module = names.module.empty() ? usual_module : builder_.module(names.module);
      for (const SourceFrame& frame : names.frames) {
        frames_[location].push_back(
            builder_.frame({.function = frame.function.empty() ? stand_in : builder_.string(frame.function),
                            .module = module,
                            .file = builder_.string(frame.file),
                            .line = frame.line,
                            .kind = frames_[location].empty() ? code.kind() : FrameKind::inlined}));
      }
    }
  }

  void add_other_frames() {
    for (std::size_t index = 0; index < frames_.size(); ++index) {
      if (!frames_[index].empty()) continue;
      const AddressProfile::Location& location = source_.locations()[index];
      frames_[index].push_back(is_code(location.kind)
                                   ? builder_.frame(unnamed_function({}))
                                   : builder_.frame(rows_.string(location.text), location.kind));
    }
  }

  // Only stacks that rows use are copied.
  StackId named_stack(StackId stack) {
    pending_.clear();
    for (; stack != StackId::root && stacks_[index_of(stack)] == StackId::root;
         stack = rows_.stacks().parent(stack)) {
      pending_.push_back(stack);
    }
    StackId named = stacks_[index_of(stack)];
    for (; !pending_.empty(); pending_.pop_back()) {
      for (const FrameId frame : frames_[index_of(rows_.stacks().frame(pending_.back()))])
        named = builder_.stack(named, frame);
      stacks_[index_of(pending_.back())] = named;
    }
    return named;
  }

  ThreadId named_thread(ThreadId id) {
    ThreadId& named = threads_[index_of(id)];
    if (named != ThreadId::none) return named;
    Thread thread = rows_.thread(id);
    for (StringId* text : {&thread.name, &thread.process, &thread.cgroup})
      *text = builder_.string(rows_.string(*text));
    return named = builder_.thread(thread);
  }

  void copy_rows() {
    for (const Metric& metric : rows_.metrics()) builder_.add_metric(metric);
    stacks_.resize(rows_.stacks().size());
    threads_.resize(rows_.threads().size());
    std::vector<std::int64_t> values(rows_.metrics().size());
    for (std::size_t row = 0; row < rows_.row_count(); ++row) {
      for (std::size_t metric = 0; metric < values.size(); ++metric) {
        values[metric] = rows_.row_values(static_cast<MetricId>(metric))[row];
      }
      builder_.add_row(named_stack(rows_.row_stacks()[row]), named_thread(rows_.row_threads()[row]), values,
                       rows_.has_times() ? std::optional(rows_.row_times()[row]) : std::nullopt);
    }
  }

  const AddressProfile& source_;
  const Profile& rows_;
  ProfileBuilder builder_;
  std::vector<std::vector<FrameId>> frames_;  // by location, as is unnamed_
  std::vector<bool> unnamed_;
  std::vector<StackId> stacks_;
  std::vector<ThreadId> threads_;
  std::vector<StackId> pending_;
};

}  // namespace

ProfileBuilder name_profile(const AddressProfile& profile) { return ProfileNamer(profile).name(); }

}  // namespace flamewright
