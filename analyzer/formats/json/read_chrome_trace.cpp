#include <algorithm>
#include <map>

#include "analyzer/base/text.hpp"
#include "analyzer/formats/json/json_formats.hpp"
#include "analyzer/formats/json/v8_profile.hpp"

namespace flamewright {
namespace {

constexpr std::string_view kChromeTrace = "Chrome trace";

// A trace may hold V8's profiles, samples of its own, and events that last. Each kind is a metric.
class ChromeTraceReader {
 public:
  explicit ChromeTraceReader(Reading& reading) : reading_(reading), builder_(reading.builder) {}

  void read(json::Value root) {
    const json::Array events = (root.is(json::Tag::array) ? root : root["traceEvents"]).get<json::Array>();
    for (const json::Value event : events) sort_in(event);
    const auto samples = json::member<json::Array>(root, "samples");
    if (samples) {
      for (const json::Value sample : *samples) time_of(sample);
    }
    for (auto& [id, sampled] : v8_profiles_) add_v8_profile(sampled);
    if (samples && !samples->empty()) add_samples(*samples, root["stackFrames"]);
    for (auto& [key, track] : tracks_) add_spans(key, spans_of(track.events));
    builder_.metadata().duration = first_ < last_ ? last_ - first_ : 0;
    if (unpaired_ > 0) {
      reading_.caution(
          "unpaired-events",
          fmt::format(
              "{} began or ended outside the trace. One with no end lasts until its thread's last event, "
              "and one with no start is left out",
              counted(unpaired_, "event")));
    }
    if (overlapping_ > 0) {
      reading_.caution("overlapping-events",
                       fmt::format("{} outlasted the event around it, and was cut at that one's end",
                                   counted(overlapping_, "event")));
    }
  }

 private:
  using Key = std::pair<std::string, std::string>;  // a process, and a thread or a profile in it
  struct Event {
    std::int64_t time;
    json::Value value;
  };
  struct Span {
    std::int64_t start, end;
    std::string_view name;
  };
  struct Track {
    std::string_view name;
    std::int32_t pid = 0, tid = 0;
    std::vector<Event> events;
  };
  struct Sampled {
    Key thread;
    std::vector<Event> parts;
  };

  static std::string key_part(json::Value event, std::string_view key) {
    const json::Value value = event.find(key).value_or(json::Value());
    if (const auto whole = value.as<std::int64_t>()) return std::to_string(*whole);
    if (const auto large = value.as<std::uint64_t>()) return std::to_string(*large);
    if (const auto real = value.as<double>()) return fmt::to_string(*real);
    return std::string(value.as<std::string_view>().value_or(""));
  }

  Key thread_key(json::Value event) {
    Key key{key_part(event, "pid"), key_part(event, "tid")};
    Track& track = tracks_[key];
    track.pid = json::id_member(event, "pid");
    track.tid = json::id_member(event, "tid");
    return key;
  }

  static std::int64_t nanos_member(json::Value event, std::string_view key) {
    const auto value = event.find(key);
    if (!value) return 0;
    // Apart, since a double can't hold the nanoseconds since 1970.
    const double micros = json::real_of(*value);
    const std::int64_t whole = json::rounded(micros, 2e15);
    return whole * 1000 + json::rounded((micros - static_cast<double>(whole)) * 1000);
  }

  // Some writers give only the thread's own time.
  static std::optional<std::int64_t> duration_of(json::Value event) {
    for (const char* key : {"dur", "tdur"}) {
      if (event.find(key)) return std::max<std::int64_t>(nanos_member(event, key), 0);
    }
    return std::nullopt;
  }

  std::int64_t time_of(json::Value event) {
    const std::int64_t time = nanos_member(event, "ts");
    first_ = std::min(first_, time);
    last_ = std::max(last_, time + duration_of(event).value_or(0));
    return time;
  }

  void sort_in(json::Value event) {
    const std::string_view phase = json::text_member(event, "ph"), name = json::text_member(event, "name");
    if (phase == "M") {
      const std::string_view given = json::text_member(event.find("args").value_or(event), "name");
      if (name == "thread_name") tracks_[thread_key(event)].name = given;
      if (name == "process_name") process_names_[key_part(event, "pid")] = given;
    } else if (phase == "B" || phase == "E" || phase == "X") {
      tracks_[thread_key(event)].events.push_back({time_of(event), event});
    } else if (name == "Profile" || name == "ProfileChunk" || name == "CpuProfile") {
      const auto data = event.find("args").value_or(json::Value()).find("data");
      if (!data) return;
      const std::string id = key_part(event, "id");
      Sampled& sampled = v8_profiles_[{key_part(event, "pid"), id.empty() ? key_part(event, "tid") : id}];
      // Chunks come from the sampler's own thread.
      if (name != "ProfileChunk" || sampled.parts.empty()) sampled.thread = thread_key(event);
      sampled.parts.push_back({time_of(event), *data});
    }
  }

  ThreadId thread_of(const Key& key) {
    const Track& track = tracks_[key];
    return builder_.thread({.name = builder_.string(track.name),
                            .process = builder_.string(process_names_[key.first]),
                            .pid = track.pid,
                            .tid = track.tid});
  }

  void add_v8_profile(Sampled& sampled) {
    std::ranges::stable_sort(sampled.parts, {}, &Event::time);
    json::V8Profile profile(reading_, kChromeTrace, true);
    for (const Event& part : sampled.parts)
      profile.add(part.value.find("cpuProfile").value_or(part.value), part.value);
    profile.add_rows(
        thread_of(sampled.thread),
        std::max<std::int64_t>(profile.start() * json::V8Profile::kNanosPerMicrosecond - first_, 0));
  }

  void add_row(StackId stack, ThreadId thread, MetricId metric, std::int64_t value, std::int64_t time) {
    values_.assign(index_of(metric) + 1, 0);
    values_.back() = value;
    builder_.add_row(stack, thread, values_, time - first_);
  }

  void add_samples(json::Array samples, json::Value stack_frames) {
    const auto known = builder_.peek().find_metric("samples");
    const MetricId metric =
        known ? *known : builder_.add_metric({"samples", std::string(kCountUnit), 0, MetricId{}});
    std::map<std::string, std::pair<FrameId, std::string>, std::less<>> frames;
    stack_frames.for_each_member([&](std::string_view id, json::Value frame) {
      frames[std::string(id)] = {
          builder_.frame({.function = reading_.function_name(json::text_member(frame, "name"))}),
          key_part(frame, "parent")};
      return true;
    });
    // By thread and frame: the stack, and its depth.
    std::map<std::pair<ThreadId, std::string>, std::pair<StackId, std::size_t>> stacks;
    for (const json::Value sample : samples) {
      const ThreadId thread = thread_of(thread_key(sample));
      stacks.try_emplace({thread, ""}, builder_.thread_root(thread), 0);
      std::vector<std::string> unknown{key_part(sample, "sf")};
      while (!stacks.contains({thread, unknown.back()})) {
        const auto frame = frames.find(unknown.back());
        if (frame == frames.end()) throw json::invalid(kChromeTrace, "a sample's stack frame is missing");
        if (unknown.size() > frames.size())
          throw json::invalid(kChromeTrace, "its stack frames form a circle");
        unknown.push_back(frame->second.second);
      }
      auto [stack, depth] = stacks[{thread, unknown.back()}];
      for (unknown.pop_back(); !unknown.empty(); unknown.pop_back()) {
        if (++depth > limits::kStackDepth) throw stack_too_deep();
        stack = builder_.stack(stack, frames[unknown.back()].first);
        stacks[{thread, unknown.back()}] = {stack, depth};
      }
      add_row(stack, thread, metric, json::integer_member(sample, "weight").value_or(1),
              nanos_member(sample, "ts"));
    }
  }

  // Outermost first.
  std::vector<Span> spans_of(std::vector<Event>& events) {
    constexpr std::size_t kMostSearched = 64;
    std::ranges::stable_sort(events, {}, &Event::time);
    std::vector<Span> spans;
    std::vector<std::size_t> open;
    constexpr Span kNone{INT64_MIN, INT64_MIN, {}};
    Span early_end = kNone;  // the last end that had no start
    std::int64_t last = INT64_MIN;
    for (const auto& [time, event] : events) {
      const std::string_view phase = json::text_member(event, "ph"), name = json::text_member(event, "name");
      last = std::max(last, time);
      if (phase == "X") {
        // It has no duration when the trace stopped inside it.
        const auto length = duration_of(event);
        spans.push_back({time, length ? time + *length : INT64_MAX, name});
        last = std::max(last, time + length.value_or(0));
      } else if (phase == "B" && early_end.end == time && early_end.name == name) {
        early_end = kNone;
        --unpaired_;
      } else if (phase == "B") {
        open.push_back(spans.size());
        spans.push_back({time, INT64_MAX, name});
      } else {
        // Ends of one moment may come in any order, and need not have a name.
        const auto searched =
            open.rbegin() + static_cast<std::ptrdiff_t>(std::min(open.size(), kMostSearched));
        const auto ended = std::find_if(open.rbegin(), searched, [&](std::size_t index) {
          return name.empty() || spans[index].name == name;
        });
        if (ended == searched) {
          early_end = {time, time, name};
          ++unpaired_;
        } else {
          spans[*ended].end = time;
          open.erase(std::next(ended).base());
        }
      }
    }
    for (Span& span : spans) {
      if (span.end != INT64_MAX) continue;
      span.end = last;
      ++unpaired_;
    }
    std::ranges::stable_sort(spans, {}, [](const Span& span) { return std::pair(span.start, -span.end); });
    return spans;
  }

  void add_spans(const Key& key, const std::vector<Span>& spans) {
    if (spans.empty()) return;
    if (!duration_) duration_ = builder_.add_metric({"duration", std::string(kNanosecondsUnit)});
    const MetricId metric = *duration_;
    const ThreadId thread = thread_of(key);
    std::vector<std::pair<StackId, std::int64_t>> open;  // with their ends
    std::int64_t now = spans.front().start;
    const auto advance = [&](std::int64_t to) {
      while (!open.empty()) {
        const auto [stack, end] = open.back();
        if (const std::int64_t until = std::min(to, end); until > now) {
          add_row(stack, thread, metric, until - now, now);
          now = until;
        }
        if (end > to) break;
        open.pop_back();
      }
      now = to;
    };
    for (const Span& span : spans) {
      advance(span.start);
      if (open.size() == limits::kStackDepth) throw stack_too_deep();
      const std::int64_t end = open.empty() ? span.end : std::min(span.end, open.back().second);
      // Writers round starts and durations apart.
      if (span.end - end > 1000) ++overlapping_;
      const FrameId frame =
          builder_.frame({.function = reading_.function_name(span.name.empty() ? "(unnamed)" : span.name)});
      open.emplace_back(
          builder_.stack(open.empty() ? builder_.thread_root(thread) : open.back().first, frame), end);
    }
    advance(INT64_MAX);
  }

  Reading& reading_;
  ProfileBuilder& builder_;
  std::map<Key, Track> tracks_;
  std::map<Key, Sampled> v8_profiles_;
  std::map<std::string, std::string_view> process_names_;
  std::optional<MetricId> duration_;
  std::vector<std::int64_t> values_;
  std::int64_t first_ = INT64_MAX, last_ = INT64_MIN;  // nanoseconds
  std::int64_t unpaired_ = 0, overlapping_ = 0;
};

}  // namespace

bool sniff_chrome_trace(std::string_view head) {
  const std::size_t start = head.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos || head[start] != '[') return json::mentions_key(head, "traceEvents");
  return json::mentions_key(head.substr(start + 1), "ph");
}

void read_chrome_trace(Reading& reading) {
  // The format lets a list of events go unclosed, so that a program that dies leaves a trace.
  json::read_document(
      reading, kChromeTrace, [&](json::Value root) { ChromeTraceReader(reading).read(root); },
      json::OpenList::accepted);
}

}  // namespace flamewright
