#include <algorithm>
#include <array>
#include <ranges>

#include "analyzer/base/limits.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/formats/jfr/chunk.hpp"
#include "analyzer/formats/jfr/jfr.hpp"
#include "analyzer/resolve/symbols/demangle.hpp"

namespace flamewright {
namespace {

struct JfrEventKind {
  std::string_view event;
  std::string_view metric;
  std::string_view unit;
  std::string_view weight;  // the event's field; without one, events are counted
};

// The first that a file has is its default. No two are added together, but for the halves of tlab_space.
constexpr std::array<JfrEventKind, 8> kJfrEvents{{
    {"jdk.CPUTimeSample", "cpu", kNanosecondsUnit, "samplingPeriod"},
    {"jdk.ExecutionSample", "samples", kCountUnit, {}},
    {"jdk.NativeMethodSample", "native_samples", kCountUnit, {}},
    {"jdk.ObjectAllocationSample", kAllocSpaceMetric, kBytesUnit, "weight"},
    {"jdk.ObjectAllocationInNewTLAB", "tlab_space", kBytesUnit, "tlabSize"},
    {"jdk.ObjectAllocationOutsideTLAB", "tlab_space", kBytesUnit, "allocationSize"},
    {"jdk.JavaMonitorEnter", "monitor_wait", kNanosecondsUnit, "duration"},
    {"jdk.ThreadPark", "parked", kNanosecondsUnit, "duration"},
}};

class JfrReader {
 public:
  explicit JfrReader(Reading& reading) : reading_(reading), builder_(reading.builder) {}

  void read() {
    bool is_first = true;
    for (std::string bytes; read_chunk(bytes); is_first = false) {
      jfr::Chunk chunk(bytes);
      Metadata& metadata = builder_.metadata();
      if (is_first) metadata.start_time = chunk.start_time();
      const std::int64_t offset = std::max<std::int64_t>(chunk.start_time() - metadata.start_time, 0);
      metadata.duration = std::max(metadata.duration, offset + chunk.duration());
      threads_.clear();
      methods_.clear();
      stacks_.clear();
      chunk.for_each_event([&](const jfr::Value& event) { read_event(chunk, event, offset); });
      reading_.report_progress();
    }
    finish();
  }

 private:
  // It grows as the bytes come, since a damaged header can claim any size.
  bool read_chunk(std::string& bytes) {
    constexpr std::uint64_t kPiece = 1 << 20;
    bytes.clear();
    for (std::uint64_t size = jfr::Chunk::kHeaderBytes; bytes.size() < size;) {
      const std::size_t had = bytes.size(), wanted = std::min(size - had, kPiece);
      bytes.resize(had + wanted);
      if (const std::size_t got = reading_.input.stream().read(&bytes[had], wanted); got < wanted) {
        if (had + got == 0) return false;
        if (builder_.peek().row_count() == 0)
          throw Error({}, "is a JFR file that is cut off before the end of its first chunk",
                      "Copy it again.");
        reading_.caution("cut-off", "the file is cut off, so its last chunk was left out", "Copy it again.");
        return false;
      }
      if (had == 0) size = jfr::Chunk::size_of(bytes);
      if (bytes.size() > limits::kDocumentBytes) throw document_too_large();
    }
    return true;
  }

  void read_event(const jfr::Chunk& chunk, const jfr::Value& event, std::int64_t offset) {
    const std::string_view name = event.type_name();
    if (name == "jdk.CPUTimeSamplesLost") lost_samples_ += event["lostSamples"].integer() & INT32_MAX;
    if (name == "jdk.DataLoss") ++lost_buffers_;
    const auto* kind = std::ranges::find(kJfrEvents, name, &JfrEventKind::event);
    if (kind == kJfrEvents.end()) return;

    const MetricId metric = metric_of(*kind);
    values_.assign(builder_.peek().metrics().size(), 0);
    values_[index_of(builder_.peek().metric(metric).sample_count.value_or(metric))] = 1;
    if (!kind->weight.empty()) {
      const std::int64_t weight = std::max<std::int64_t>(event[kind->weight].integer(), 0);
      values_[index_of(metric)] = kind->unit == kNanosecondsUnit ? chunk.nanos_of(weight) : weight;
    }
    const jfr::Value sampled = event["sampledThread"];
    const ThreadId thread = thread_of(sampled ? sampled : event["eventThread"]);
    builder_.add_row(stack_of(event["stackTrace"], thread), thread, values_,
                     offset + chunk.nanos_since_start(event["startTime"].integer()));
  }

  MetricId metric_of(const JfrEventKind& kind) {
    if (const auto known = builder_.peek().find_metric(kind.metric)) return *known;
    const auto count = static_cast<MetricId>(builder_.peek().metrics().size());
    if (!kind.weight.empty())
      builder_.add_metric({fmt::format("{} events", kind.metric), std::string(kCountUnit), 0, count});
    return builder_.add_metric({std::string(kind.metric), std::string(kind.unit), 0, count});
  }

  ThreadId thread_of(const jfr::Value& thread) {
    const auto [known, is_new] = threads_.try_emplace(thread.identity());
    if (!is_new || !thread) return known->second;
    std::string name = thread["javaName"].text();
    if (name.empty()) name = thread["virtual"].integer() != 0 ? "(virtual)" : thread["osName"].text();
    return known->second = builder_.thread(
               {.name = builder_.string(name),
                .tid = static_cast<std::int32_t>(thread["osThreadId"].integer() & INT32_MAX)});
  }

  FrameId frame_of(const jfr::Value& frame) {
    const jfr::Value method = frame["method"];
    const std::string type = frame["type"].text();
    const auto [known, is_new] = methods_.try_emplace(method.identity());
    auto& [holder, function] = known->second;
    if (is_new) {
      holder = method["type"]["name"].text();
      // async-profiler writes native functions as methods of their library.
      const bool is_java =
          type != "C++" && type != "Kernel" && (type != "Native" || method["descriptor"].text() != "()L;");
      const std::string name = method["name"].text();
      function = builder_.string(
          name.empty() || !is_java ? name : fmt::format("{}.{}", java_class_name(holder), name));
      if (is_java) holder = "[java]";
    }
    Frame made{.function = function,
               .module = builder_.module(holder),
               .line = static_cast<std::uint32_t>(
                   std::max(static_cast<std::int32_t>(frame["lineNumber"].integer()), 0))};
    if (function == StringId::empty) {
      made.function = builder_.string(placeholder_name(holder));
      made.unsymbolized = true;
    }
    if (type == "Kernel") made.type.privilege = Privilege::kernel;
    if (holder == "[java]") made.type.runtime = type == "Interpreted" ? Runtime::script : Runtime::jit;
    made.type.inlined = type == "Inlined";
    return builder_.frame(made);
  }

  StackId stack_of(const jfr::Value& trace, ThreadId thread) {
    const auto [known, is_new] = stacks_.try_emplace({trace.identity(), thread});
    if (is_new) {
      const std::vector<jfr::Value> frames = trace.elements("frames");
      if (frames.size() > limits::kStackDepth) throw stack_too_deep();
      const bool is_truncated = trace["truncated"].integer() != 0;
      StackId stack = builder_.thread_root(thread);
      if (is_truncated || frames.empty())
        stack = builder_.stack(
            stack, builder_.frame(is_truncated ? kTruncatedMarker : kIncompleteMarker, FrameKind::marker));
      for (const auto& frame : std::views::reverse(frames)) stack = builder_.stack(stack, frame_of(frame));
      known->second = {stack, is_truncated};
    }
    truncated_ += known->second.second ? 1 : 0;
    return known->second.first;
  }

  void finish() {
    const auto* first = std::ranges::find_if(kJfrEvents, [&](const JfrEventKind& kind) {
      return builder_.peek().find_metric(kind.metric).has_value();
    });
    if (first == kJfrEvents.end()) {
      throw Error({}, "is a JFR file without samples, allocations or waits",
                  "Record with -XX:StartFlightRecording=settings=profile.");
    }
    builder_.set_default_metric(metric_of(*first));
    if (first->event == "jdk.ExecutionSample") {
      builder_.metadata().notes.push_back(
          {"jfr-sampler",
           "The JDK takes these samples only in Java code, and of a few threads at a time, so they are not "
           "CPU time. It leaves out the collector, the compiler, native code and the kernel."});
    }
    if (truncated_ > 0) {
      reading_.caution("truncated-stacks",
                       fmt::format("JFR cut the stacks of {}", counted(truncated_, "event")),
                       "Raise -XX:FlightRecorderOptions:stackdepth, which is 64.");
    }
    if (lost_samples_ > 0)
      reading_.caution("lost-samples", fmt::format("JFR lost {}", counted(lost_samples_, "sample")));
    if (lost_buffers_ > 0)
      reading_.caution("lost-records",
                       fmt::format("JFR lost {} of events", counted(lost_buffers_, "buffer")));
  }

  Reading& reading_;
  ProfileBuilder& builder_;
  std::vector<std::int64_t> values_;
  std::int64_t truncated_ = 0, lost_samples_ = 0, lost_buffers_ = 0;
  // By their identities in the current chunk. A method has its module and name; a stack, whether it is
  // truncated.
  absl::flat_hash_map<std::size_t, ThreadId> threads_;
  absl::flat_hash_map<std::size_t, std::pair<std::string, StringId>> methods_;
  absl::flat_hash_map<std::pair<std::size_t, ThreadId>, std::pair<StackId, bool>> stacks_;
};

}  // namespace

bool sniff_jfr(std::string_view head) { return head.starts_with(std::string_view("FLR\0", 4)); }

void read_jfr(Reading& reading) { JfrReader(reading).read(); }

}  // namespace flamewright
