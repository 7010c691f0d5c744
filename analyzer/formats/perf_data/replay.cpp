#include "analyzer/formats/perf_data/replay.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/text.hpp"

namespace flamewright::perf_data {
namespace {

// These get their metrics in the order of the command line. Of a wildcard's hundreds, most are never sampled.
constexpr std::size_t kEventsListedFirst = 8;
constexpr std::uint16_t kDroppedByFilter = 1 << 15;  // PERF_RECORD_MISC_LOST_SAMPLES_BPF
constexpr std::uint64_t kMostLostAtOnce = std::uint64_t{1} << 32;

ResolverOptions replay_options(const Header& header, const std::shared_ptr<RecordedKernel>& kernel,
                               const ReadOptions& wanted, std::int64_t written_at) {
  ResolverOptions options{.max_depth = UINT16_MAX,
                          .detail = wanted.detail,
                          .live = false,
                          .same_kernel = kernel->is_running(),
                          .recorded_before = written_at,
                          .mark_short_stacks = false,
                          .prefetch_symbols = true,
                          .addresses = wanted.addresses,
                          .kernel_symbolizer = kernel,
                          .build_id_cache = perf_cache_directory()};
  if (!header.architecture.empty()) options.architecture = architecture_named(header.architecture);
  for (const Event& event : header.events) {
    options.mark_short_stacks = options.mark_short_stacks || event.has(PERF_SAMPLE_STACK_USER);
    if (event.attributes.sample_max_stack != 0) options.chain_limit = event.attributes.sample_max_stack;
  }
  return options;
}

std::int64_t lost_count(std::uint64_t claimed) {
  return static_cast<std::int64_t>(std::min(claimed, kMostLostAtOnce));
}

}  // namespace

Replay::Replay(const Header& header, Reading& reading, std::int64_t written_at)
    : header_(header),
      reading_(reading),
      metrics_(reading),
      kernel_(std::make_shared<RecordedKernel>(header, perf_cache_directory())),
      resolver_(replay_options(header, kernel_, reading.options, written_at)),
      queue_(resolver_.options(), reading.options.threads,
             [this](QueuedSample& queued) { add_sample(queued); }) {
  resolver_.on_name({.name = "swapper"});
  for (std::size_t event = 0; event < std::min(header.events.size(), kEventsListedFirst); ++event) {
    const perf_event_attr& attributes = header.events[event].attributes;
    if (attributes.type != PERF_TYPE_SOFTWARE || attributes.config != PERF_COUNT_SW_DUMMY) columns_for(event);
  }
}

void Replay::play(const Record& record) {
  ByteCursor body(record.body);
  const std::uint16_t flags = record.header.misc;
  switch (record.header.type) {
    case PERF_RECORD_SAMPLE:
      play_sample(record);
      break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
      play_mapping(record);
      break;
    case PERF_RECORD_COMM: {
      const NameEvent named = perf_record::name(record);
      pids_[named.tid] = named.pid;
      resolver_.on_name(named);
      break;
    }
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT: {
      const ForkEvent task = perf_record::task(record);
      pids_[task.tid] = task.pid;
      if (record.header.type == PERF_RECORD_EXIT) {
        resolver_.on_exit({task.pid, task.tid});
      } else if ((flags & PERF_RECORD_MISC_FORK_EXEC) == 0) {  // else made up for a process that was running
        resolver_.on_fork(task);
      }
      break;
    }
    case PERF_RECORD_KSYMBOL: {
      const std::uint64_t address = body.u64();
      const std::uint32_t size = body.u32();
      body.skip(2 * sizeof(std::uint16_t));
      kernel_->on_symbol(address, size, std::string(body.c_string()));
      break;
    }
    case PERF_RECORD_LOST:
      lost_records_ += lost_count(perf_record::lost(record));
      break;
    case PERF_RECORD_LOST_SAMPLES:
      lost_samples_ += (flags & kDroppedByFilter) != 0 ? 0 : lost_count(body.u64());
      break;
    case PERF_RECORD_THROTTLE:
      ++throttles_;
      break;
    default:
      break;
  }
}

void Replay::play_mapping(const Record& record) {
  MappingEvent event = perf_record::mapping(record);
  const int mode = record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
  if (mode == PERF_RECORD_MISC_KERNEL)
    kernel_->on_mapping(event.path, event.start + event.length, event.file_offset);
  if (mode != PERF_RECORD_MISC_USER || !event.is_executable) return;
  const auto listed = header_.build_ids.find(event.path);
  if (event.build_id.empty() && listed != header_.build_ids.end()) event.build_id = listed->second;
  resolver_.on_mapping(event);
}

void Replay::play_sample(const Record& record) {
  const auto index = header_.event_of(record);
  QueuedSample& queued = queue_.next();
  const Event* event = index ? &header_.events[*index] : nullptr;
  if (event == nullptr || !queued.sample.parse(record, event->attributes, resolver_.options().architecture,
                                               event->has_raw_off_cpu_samples())) {
    ++unreadable_;
    return;
  }
  SampleEvent& where = queued.sample.where;
  if (event->has_raw_off_cpu_samples()) mend_swapped_ids(where);
  queued.record = record;
  queued.event = *index;
  queued.context = resolver_.context_of(where);
  queue_.push();
}

void Replay::add_sample(QueuedSample& queued) {
  const perf_record::Sample& sample = queued.sample;
  const Event& event = header_.events[queued.event];
  UnwoundSample unwound = resolver_.intern(sample.where, queued.context.thread, queued.user_stack);
  const bool lacks_user_side =
      event.attributes.exclude_callchain_user != 0 && !event.has(PERF_SAMPLE_STACK_USER);
  if (!event.has_call_chains() || lacks_user_side || sample.has_foreign_frames)
    unwound.quality = StackQuality::incomplete;
  if (sample.has_foreign_frames) ++with_foreign_frames_;

  const auto time = time_of(queued.record, event.attributes);
  if (sample.counters.empty()) add_row(unwound, queued.event, sample.period, time);
  // Each thread that inherits a counter has a copy, which counts from 0 under the same id.
  const bool per_thread = event.attributes.inherit != 0;
  for (const auto& counter : sample.counters) {
    const auto member = header_.event_with_id(counter.id);
    std::uint64_t before =
        std::exchange(counter_totals_[{counter.id, per_thread ? sample.where.tid : 0}], counter.value);
    if (per_thread && counter.value < before) before = 0;  // a new thread with an old one's id
    if (member && counter.value > before) add_row(unwound, *member, counter.value - before, time);
  }
}

// perf's BPF program, which reports the long waits, has had the pid and the tid the wrong way round.
void Replay::mend_swapped_ids(SampleEvent& where) const {
  const auto known = pids_.find(where.pid);
  if (known != pids_.end() && known->second == where.tid) std::swap(where.pid, where.tid);
}

void Replay::add_row(const UnwoundSample& sample, std::size_t event, std::uint64_t weight,
                     std::optional<std::uint64_t> time) {
  if (weight > INT64_MAX) {
    ++unreadable_;
    return;
  }
  main_event_ = std::min(main_event_.value_or(event), event);
  const EventMetrics::Columns columns = columns_for(event);
  std::ranges::fill(values_, 0);
  values_[index_of(columns.count)] = 1;
  values_[index_of(columns.weight)] = static_cast<std::int64_t>(weight);
  std::optional<std::int64_t> since_start;
  if (time) {
    if (!first_time_) first_time_ = time;
    last_time_ = std::max(last_time_, *time);
    since_start = static_cast<std::int64_t>(std::max(*time, *first_time_) - *first_time_);
  }
  resolver_.add_row(sample, values_, since_start);
}

EventMetrics::Columns Replay::columns_for(std::size_t event) {
  const EventMetrics::Columns columns = metrics_.columns_for(header_.events[event].name);
  for (const Metric& metric : reading_.builder.peek().metrics().subspan(values_.size())) {
    resolver_.add_metric(metric);
    values_.push_back(0);
  }
  return columns;
}

void Replay::finish() {
  queue_.flush();
  if (!main_event_) {
    throw Error({},
                unreadable_ == 0 ? "is a perf.data file with no samples"
                                 : "is a perf.data file whose samples are all damaged",
                "Record for longer or at a higher rate, and let perf end by itself or with Ctrl-C.");
  }
  const MetricId main_metric = columns_for(*main_event_).weight;
  reading_.builder = resolver_.finish();
  reading_.builder.set_default_metric(main_metric);
  metrics_.finish();
  for (const Note& note : reading_.builder.metadata().notes)
    reading_.observer.warn({reading_.input.name(), note.text});
  add_metadata(header_.events[*main_event_]);
  add_cautions(header_.events[*main_event_]);
}

void Replay::add_metadata(const Event& main) const {
  Metadata& metadata = reading_.builder.metadata();
  const perf_event_attr& attributes = main.attributes;
  metadata.command = header_.metadata.command;
  metadata.host = header_.metadata.host;
  metadata.kernel = header_.metadata.kernel;
  metadata.cpu_model = header_.metadata.cpu_model;
  if (attributes.freq != 0)
    metadata.frequency_hz =
        static_cast<std::int64_t>(std::min<std::uint64_t>(attributes.sample_freq, INT32_MAX));
  if (first_time_) metadata.duration = static_cast<std::int64_t>(last_time_ - *first_time_);
  if (first_time_ && header_.epoch_offset) {
    metadata.start_time =
        static_cast<std::int64_t>(*first_time_ + static_cast<std::uint64_t>(*header_.epoch_offset));
  }
  // Since version 6.1 perf counts the same losses again at the end, as lost samples.
  metadata.counters->lost = std::max(lost_records_, lost_samples_) + unreadable_;
}

void Replay::add_cautions(const Event& main) const {
  const SampleCounters counters = *reading_.builder.metadata().counters;
  if (const std::int64_t lost = counters.lost - unreadable_; lost != 0) {
    reading_.caution("lost-samples", fmt::format("perf lost {} while recording", counted(lost, "sample")),
                     "Give perf a larger buffer with -m, or a lower rate with -F.");
  }
  if (unreadable_ != 0)
    reading_.caution("damaged-samples",
                     fmt::format("{} could not be read", counted(unreadable_, "damaged sample")));
  if (throttles_ != 0) {
    reading_.caution("throttled",
                     fmt::format("the kernel paused the sampling {}, so some time is missing",
                                 counted(throttles_, "time")),
                     "Give perf a lower rate with -F.");
  }
  if (with_foreign_frames_ != 0) {
    reading_.caution("foreign-frames",
                     fmt::format("frames of a guest, or deferred ones, are left out of {}",
                                 counted(with_foreign_frames_, "sample")),
                     "For those, give the output of 'perf script'.");
  }
  if (!main.has_call_chains()) {
    reading_.caution("no-stacks", "it was recorded without stacks",
                     "Record with 'perf record --call-graph dwarf', or 'flamewright record'.");
  } else if ((main.attributes.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0) {
    reading_.caution("last-branch-records", "its callers are in last-branch records, which are not read",
                     "Give the output of 'perf script'.");
  } else if (main.has(PERF_SAMPLE_STACK_USER) && resolver_.options().architecture == nullptr) {
    reading_.caution("other-architecture",
                     fmt::format("stacks from {} can't be unwound", printable(header_.architecture)),
                     "Give the output of 'perf script'.");
  } else if (main.has(PERF_SAMPLE_STACK_USER) && counters.truncated != 0) {
    reading_.caution(
        "small-stack-copy",
        fmt::format("perf copied too little of the stack for {}", counted(counters.truncated, "sample")),
        "Record with '--call-graph dwarf,65528', or with 'flamewright record'.");
  }
}

}  // namespace flamewright::perf_data
