#include <algorithm>

#include "analyzer/formats/json/firefox_frames.hpp"
#include "analyzer/formats/json/json_formats.hpp"

namespace flamewright {
namespace {

// The newest whose changes are known here. Any may move a table or a column.
constexpr std::int64_t kNewestProcessedVersion = 70;
constexpr double kNanosPerMillisecond = 1e6;

class FirefoxReader {
 public:
  explicit FirefoxReader(Reading& reading) : reading_(reading), builder_(reading.builder), frames_(reading) {}

  void read(json::Value root) {
    // The former developer tools wrapped Gecko's profile.
    root = root.find("profile").value_or(root);
    const json::Value meta = root["meta"];
    if (const auto version = json::integer_member(meta, "preprocessedProfileVersion");
        version > kNewestProcessedVersion) {
      reading_.caution("newer-format",
                       fmt::format("its format is version {}, and is read as version {}", *version,
                                   kNewestProcessedVersion),
                       "Compare its figures with the Firefox Profiler's.");
    }
    started_ = start_of(root);
    builder_.metadata().command = json::text_member(meta, "product");
    // Gecko's own format has each child process as a profile within the first.
    std::vector processes{root};
    for (std::size_t done = 0; done < processes.size(); ++done) {
      if (const auto children = json::member<json::Array>(processes[done], "processes")) {
        for (const json::Value child : *children) processes.push_back(child);
      }
    }
    // Times count from the first sample of any thread.
    std::int64_t last = INT64_MIN;
    for (const json::Value process : processes) {
      for (const json::Value thread : process["threads"].get<json::Array>()) {
        for_each_sample(process, thread["samples"], [&](std::size_t /*row*/, std::int64_t time) {
          first_ = std::min(first_, time);
          last = std::max(last, time);
        });
      }
    }
    builder_.metadata().duration = first_ < last ? last - first_ : 0;
    for (const json::Value process : processes) {
      tables_.reset();
      for (const json::Value thread : process["threads"].get<json::Array>()) read_thread(process, thread);
    }
    frames_.symbolize();
  }

 private:
  // What a thread's samples refer to.
  struct Tables {
    std::vector<FrameId> frames;
    json::Column frame_of, prefixes, prefix_offsets;
  };

  static double start_of(json::Value process) {
    return json::member<double>(process["meta"], "startTime").value_or(0);
  }

  // Gives each sample's row, and its time in nanoseconds.
  template <class Visit>
  void for_each_sample(json::Value process, json::Value samples, const Visit& visit) const {
    const json::Column times(samples, "time"), time_deltas(samples, "timeDeltas");
    const std::size_t count = json::Column(samples, "stack").size();
    const double offset = count > 0 ? start_of(process) - started_ : 0;
    double time = 0;
    for (std::size_t row = 0; row < count; ++row) {
      time = times.real(row).value_or(time + time_deltas.real(row).value_or(0));
      visit(row, json::rounded((offset + time) * kNanosPerMillisecond));
    }
  }

  MetricId metric_named(const std::string& name, std::string_view unit) {
    const auto known = builder_.peek().find_metric(name);
    if (known) return *known;
    const auto own = static_cast<MetricId>(builder_.peek().metrics().size());
    const auto samples = name == "samples" ? own
                         : name == "cpu"   ? builder_.peek().find_metric("samples")
                                           : std::nullopt;
    return builder_.add_metric({name, std::string(unit), 0, samples});
  }

  Tables tables_of(json::Value process, json::Value thread) {
    const auto stacks = json::firefox_table(process, thread, "stackTable");
    return {frames_.read(process, thread), {stacks, "frame"}, {stacks, "prefix"}, {stacks, "prefixOffset"}};
  }

  using KnownStacks = absl::flat_hash_map<std::size_t, std::pair<StackId, std::size_t>>;  // with their depths
  StackId stack_at(std::optional<std::size_t> row, const Tables& tables, StackId root, KnownStacks& known) {
    std::vector<std::size_t> unknown;
    while (row && !known.contains(*row)) {
      if (*row >= tables.frame_of.size() || unknown.size() == tables.frame_of.size())
        throw json::invalid(json::kFirefoxFormat,
                            fmt::format("stack {} is missing, or is its own caller", *row));
      unknown.push_back(*row);
      const std::size_t back = tables.prefix_offsets.index(row).value_or(0);
      row = back != 0 ? *row - back : tables.prefixes.index(row);
    }
    auto [stack, depth] = row ? known[*row] : std::pair(root, std::size_t{0});
    for (; !unknown.empty(); unknown.pop_back()) {
      const auto frame = tables.frame_of.index(unknown.back());
      if (!frame || *frame >= tables.frames.size())
        throw json::invalid(json::kFirefoxFormat, "a stack's frame is missing");
      if (++depth > limits::kStackDepth) throw stack_too_deep();
      stack = builder_.stack(stack, tables.frames[*frame]);
      known[unknown.back()] = {stack, depth};
    }
    return stack;
  }

  void read_thread(json::Value process, json::Value thread) {
    const json::Value samples = thread["samples"];
    const json::Column stacks(samples, "stack"), weights(samples, "weight"),
        cpu_deltas(samples, "threadCPUDelta");
    if (stacks.size() == 0) return;
    const bool has_own = thread.find("frameTable").has_value();
    if (has_own || !tables_) tables_ = tables_of(process, thread);
    const Tables& tables = *tables_;

    const std::string_view weighs = json::text_member(samples, "weightType");
    const bool is_time = weighs == "tracing-ms";
    const MetricId metric = is_time             ? metric_named("wall", kNanosecondsUnit)
                            : weighs == "bytes" ? metric_named("size", kBytesUnit)
                                                : metric_named("samples", kCountUnit);
    // On Windows it is in cycles, whose rate is not known.
    const json::Value meta = process["meta"];
    const std::string_view cpu_unit =
        json::text_member(meta.find("sampleUnits").value_or(meta), "threadCPUDelta");
    const double cpu_factor = cpu_unit == "ns" ? 1 : cpu_unit == "µs" ? 1e3 : 0;

    const ThreadId id = builder_.thread({.name = builder_.string(json::text_member(thread, "name")),
                                         .process = builder_.string(json::text_member(thread, "processName")),
                                         .pid = json::id_member(thread, "pid"),
                                         .tid = json::id_member(thread, "tid")});
    const StackId root = builder_.thread_root(id);
    KnownStacks known;
    std::vector<std::int64_t> values;
    for_each_sample(process, samples, [&](std::size_t row, std::int64_t time) {
      const std::int64_t cpu = json::rounded(std::max(cpu_deltas.real(row).value_or(0), 0.0) * cpu_factor);
      if (cpu != 0 && !cpu_) cpu_ = metric_named("cpu", kNanosecondsUnit);
      values.assign(builder_.peek().metrics().size(), 0);
      if (cpu_) values[index_of(*cpu_)] = cpu;
      values[index_of(metric)] =
          json::rounded(weights.real(row).value_or(1) * (is_time ? kNanosPerMillisecond : 1));
      builder_.add_row(stack_at(stacks.index(row), tables, root, known), id, values, time - first_);
    });
    if (has_own) tables_.reset();
  }

  Reading& reading_;
  ProfileBuilder& builder_;
  json::FirefoxFrames frames_;
  std::optional<Tables> tables_;  // kept from thread to thread where they share their tables
  std::optional<MetricId> cpu_;
  std::int64_t first_ = INT64_MAX;  // nanoseconds after `started_`
  double started_ = 0;              // milliseconds since 1970
};

}  // namespace

bool sniff_firefox(std::string_view head) {
  const auto has = [&](std::string_view key) { return json::mentions_key(head, key); };
  return (has("meta") && has("interval") && has("version")) || has("stackTable") ||
         (has("label") && has("duration") && has("markers"));
}

void read_firefox(Reading& reading) {
  json::read_document(reading, json::kFirefoxFormat,
                      [&](json::Value root) { FirefoxReader(reading).read(root); });
}

}  // namespace flamewright
