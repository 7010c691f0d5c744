#include <algorithm>
#include <vector>

#include "analyzer/formats/folded/folded.hpp"
#include "analyzer/formats/json/document.hpp"
#include "analyzer/formats/json/json_formats.hpp"
#include "analyzer/formats/kinds.hpp"
#include "analyzer/formats/weights.hpp"

namespace flamewright {
namespace {

class SpeedscopeReader {
 public:
  explicit SpeedscopeReader(Reading& reading)
      : reading_(reading), builder_(reading.builder), rows_(reading) {}

  void read(json::Value root) {
    const auto profiles = json::member<json::Array>(root, "profiles");
    const auto frames = json::member<json::Array>(root.find("shared").value_or(json::Value()), "frames");
    if (!profiles || !frames) throw invalid("it lacks 'profiles' or 'shared.frames'");
    for (const json::Value frame : *frames) frames_.push_back(frame_from(frame));
    for (const json::Value profile : *profiles) metric_of(profile);
    if (builder_.peek().metrics().size() > 1) {
      reading_.caution("mixed-units", "its profiles have different units, which are kept as separate metrics",
                       "The first is used unless you choose another.");
    }
    // Several profiles in a file are threads or processes.
    const bool has_several = profiles->count() > 1;
    for (const json::Value profile : *profiles) {
      thread_ = has_several ? builder_.thread({.name = builder_.string(json::text_member(profile, "name"))})
                            : ThreadId::none;
      weights_.assign(index_of(metric_of(profile)) + 1, {});
      if (json::text_member(profile, "type") == "evented") {
        read_events(profile["events"].get<json::Array>());
      } else {
        read_samples(profile);
      }
    }
    rows_.finish();
  }

 private:
  static Error invalid(std::string_view how) { return json::invalid("speedscope", how); }

  // "kind" and "module" are what we add.
  FrameId frame_from(json::Value value) {
    const std::string_view name = json::text_member(value, "name");
    Frame frame = builder_.peek().frame(folded_frame(reading_, name));
    frame.file = builder_.string(json::text_member(value, "file"));
    frame.line = static_cast<std::uint32_t>(json::member<std::uint64_t>(value, "line").value_or(0));
    frame.module = builder_.module(json::text_member(value, "module"));
    if (const auto kind = kind_named(json::text_member(value, "kind"))) {
      frame.function = is_code(*kind) ? reading_.function_name(name) : builder_.string(name);
      frame.type = FrameType::of(*kind);
    }
    frame.unsymbolized =
        is_code(frame.kind()) &&
        looks_like_placeholder(builder_.peek().string(frame.function), json::text_member(value, "module"));
    return builder_.frame(frame);
  }

  MetricId metric_of(json::Value profile) {
    const std::string_view unit = json::text_member(profile, "unit");
    Metric metric = metric_for_noun(unit == "none" ? "" : unit);
    if (const auto ours = profile.find("metric")) {
      metric = {std::string(json::text_member(*ours, "name")), std::string(json::text_member(*ours, "unit"))};
    }
    const auto known = builder_.peek().metrics();
    const auto same = std::ranges::find(known, metric.unit, &Metric::unit);
    if (same != known.end()) return static_cast<MetricId>(same - known.begin());
    if (known.size() == limits::kMetrics) throw too_many_metrics();
    if (builder_.peek().find_metric(metric.name)) metric.name = metric.unit;
    return builder_.add_metric(metric);
  }

  FrameId frame_at(json::Value index) const {
    const auto position = static_cast<std::size_t>(json::integer_of(index));
    if (position >= frames_.size()) throw invalid(fmt::format("frame {} is missing", position));
    return frames_[position];
  }

  void add(StackId stack, Decimal weight) {
    weights_.back() = weight;
    rows_.add(stack, thread_, weights_);
  }

  void read_samples(json::Value profile) {
    const json::Array weights = profile["weights"].get<json::Array>();
    const json::Array samples = profile["samples"].get<json::Array>();
    auto weight = weights.begin();
    const StackId root = builder_.thread_root(thread_);
    for (const json::Value sample : samples) {
      if (weight == weights.end()) throw invalid("it has more samples than weights");
      StackId stack = root;
      std::size_t depth = 0;
      for (const json::Value index : sample.get<json::Array>()) {
        if (++depth > limits::kStackDepth) throw stack_too_deep();
        stack = builder_.stack(stack, frame_at(index));
      }
      add(stack, json::decimal_of(*weight));
      ++weight;
    }
    if (weight != weights.end()) throw invalid("it has more weights than samples");
  }

  void read_events(json::Array events) {
    const StackTree& tree = builder_.peek().stacks();
    StackId stack = builder_.thread_root(thread_);
    std::size_t depth = 0;
    Decimal last;
    for (const json::Value event : events) {
      const Decimal at = json::decimal_of(event["at"]);
      const Decimal elapsed = difference(at, std::exchange(last, at));
      if (depth > 0 && elapsed.digits < 0) throw invalid("its events are out of order");
      if (depth > 0 && (elapsed.digits > 0 || elapsed.too_large)) add(stack, elapsed);
      const FrameId frame = frame_at(event["frame"]);
      if (json::text_member(event, "type") == "O") {
        if (++depth > limits::kStackDepth) throw stack_too_deep();
        stack = builder_.stack(stack, frame);
      } else {
        if (depth-- == 0 || tree.frame(stack) != frame)
          throw invalid("it closes a frame that is not the innermost");
        stack = tree.parent(stack);
      }
    }
    if (depth > 0)
      reading_.caution("unclosed-frames", "some frames are never closed, so they end at the last event");
  }

  Reading& reading_;
  ProfileBuilder& builder_;
  DecimalRows rows_;
  std::vector<FrameId> frames_;
  // Of the profile being read:
  ThreadId thread_ = ThreadId::none;
  std::vector<Decimal> weights_;  // its metric's is the last
};

}  // namespace

bool sniff_speedscope(std::string_view head) {
  const auto has = [&](std::string_view key) { return json::mentions_key(head, key); };
  return (has("$schema") && scan::contains(head, "speedscope")) || (has("shared") && has("frames")) ||
         (has("profiles") && (has("sampled") || has("evented")));
}

void read_speedscope(Reading& reading) {
  json::read_document(reading, "speedscope", [&](json::Value root) { SpeedscopeReader(reading).read(root); });
}

}  // namespace flamewright
