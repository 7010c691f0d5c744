#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "analyzer/formats/json/document.hpp"
#include "analyzer/formats/json/json_formats.hpp"

namespace flamewright {
namespace {

// A tree of calls, and the node that each sample hit. Times are microseconds.
class CpuProfileReader {
 public:
  explicit CpuProfileReader(Reading& reading) : reading_(reading), builder_(reading.builder) {}

  void read(json::Value root) {
    // The debugging protocol's reply wraps the profile.
    for (const char* wrapper : {"result", "profile"})
      root = json::member<json::Value>(root, wrapper).value_or(root);
    const auto head = json::member<json::Value>(root, "head");
    if (head) {
      read_nested_nodes(*head);
    } else {
      read_listed_nodes(root["nodes"].get_array().value());
    }
    builder_.add_metric({"samples", std::string(kCountUnit), 0, MetricId{}});
    const auto samples = json::member<json::Array>(root, "samples");
    // The older, nested form gives its start and end in seconds.
    const double factor = head ? 1e6 : 1;
    const auto timestamp = [&](const char* key) {
      const auto value = json::member<json::Value>(root, key);
      return whole(value ? real(*value) * factor : 0);
    };
    const std::int64_t start = timestamp("startTime");
    builder_.metadata().duration =
        std::max<std::int64_t>(timestamp("endTime") - start, 0) * kNanosPerMicrosecond;
    std::vector<Hit> hits = samples ? timed_hits(root, *samples, start) : std::vector<Hit>();
    if (hits.empty()) return add_hit_counts();
    add_timed_hits(std::move(hits), timestamp("endTime") - start);
  }

 private:
  static constexpr std::int64_t kNanosPerMicrosecond = 1000;

  struct Node {
    json::Value value;
    std::optional<std::int64_t> parent;
    std::optional<StackId> stack;
    std::size_t depth = 0;
  };

  struct Hit {
    std::int64_t time;  // from the start
    std::int64_t node;
  };

  static Error invalid(std::string_view how) { return json::invalid(".cpuprofile", how); }

  static double real(json::Value value) {
    if (value.is_number()) return value.get_double().value();
    const Decimal quoted = json::decimal_of(value);
    return static_cast<double>(quoted.digits) / std::pow(10.0, quoted.scale);
  }

  static std::int64_t whole(double microseconds) {
    constexpr double kLatest = 4e15;  // keeps differences, as nanoseconds, within 64 bits
    if (std::abs(microseconds) > kLatest) throw invalid("a time is out of range");
    return std::llround(microseconds);
  }

  void add_node(json::Value value, std::optional<std::int64_t> parent) {
    const std::int64_t id = json::integer_member(value, "id").value_or(-std::ssize(order_) - 1);
    if (!nodes_.try_emplace(id, Node{value, parent}).second)
      throw invalid(fmt::format("node {} appears twice", id));
    order_.push_back(id);
  }

  void read_listed_nodes(json::Array nodes) {
    for (const json::Value value : nodes) add_node(value, json::integer_member(value, "parent"));
    for (const std::int64_t id : order_) {
      const auto children = json::member<json::Array>(node(id).value, "children");
      if (!children) continue;
      for (const json::Value child : *children) node(json::integer_of(child)).parent = id;
    }
  }

  void read_nested_nodes(json::Value head) {
    add_node(head, std::nullopt);
    for (std::size_t done = 0; done < order_.size();) {
      const std::int64_t id = order_[done++];
      const auto children = json::member<json::Array>(node(id).value, "children");
      if (!children) continue;
      for (const json::Value child : *children) add_node(child, id);
    }
  }

  Node& node(std::int64_t id) {
    const auto found = nodes_.find(id);
    if (found == nodes_.end()) throw invalid(fmt::format("node {} is missing", id));
    return found->second;
  }

  StackId append_frame(StackId caller, const Node& called) {
    const auto listed = json::member<json::Value>(called.value, "callFrame");
    const json::Value call = listed.value_or(called.value);
    std::string name(json::text_member(call, "functionName"));
    if (name == "(root)" && !called.parent) return caller;
    const std::string_view url = json::text_member(call, "url");
    // Lines count from 0 in the listed form.
    const std::int64_t line =
        std::clamp<std::int64_t>(json::integer_member(call, "lineNumber").value_or(-1), -1, INT32_MAX) +
        (listed ? 1 : 0);
    if (name.empty())
      name = url.empty() ? "(anonymous)" : fmt::format("(anonymous {}:{})", module_basename(url), line);
    return builder_.stack(
        caller, builder_.frame({.function = reading_.function_name(name),
                                .file = builder_.string(url),
                                .line = static_cast<std::uint32_t>(std::max<std::int64_t>(line, 0))}));
  }

  StackId stack_of(std::int64_t id) {
    std::vector<Node*> unknown;
    Node* known = &node(id);
    for (; known != nullptr && !known->stack; known = known->parent ? &node(*known->parent) : nullptr) {
      if (unknown.size() == nodes_.size()) throw invalid("its nodes form a circle");
      unknown.push_back(known);
    }
    StackId stack = known != nullptr ? *known->stack : StackId::root;
    for (std::size_t depth = known != nullptr ? known->depth : 0; !unknown.empty(); unknown.pop_back()) {
      if (++depth > limits::kStackDepth) throw stack_too_deep();
      unknown.back()->stack = stack = append_frame(stack, *unknown.back());
      unknown.back()->depth = depth;
    }
    return stack;
  }

  static std::vector<Hit> timed_hits(json::Value root, json::Array samples, std::int64_t start) {
    const auto deltas = json::member<json::Array>(root, "timeDeltas");
    const auto times = deltas ? deltas : json::member<json::Array>(root, "timestamps");
    std::vector<Hit> hits;
    if (!times) return hits;
    auto time = times->begin();
    double now = 0;
    for (const json::Value sample : samples) {
      if (time == times->end()) throw invalid("it has more samples than times");
      const double value = real(*time);
      now = deltas ? now + value : value - static_cast<double>(start);
      hits.push_back({whole(now), json::integer_of(sample)});
      ++time;
    }
    return hits;
  }

  // A sample lasts until the next. V8 writes some of them out of order.
  void add_timed_hits(std::vector<Hit> hits, std::int64_t end) {
    builder_.set_default_metric(builder_.add_metric({"wall", "microseconds", 0, MetricId{}}));
    std::ranges::stable_sort(hits, {}, &Hit::time);
    for (std::size_t index = 0; index < hits.size(); ++index) {
      const Hit& hit = hits[index];
      const std::int64_t until = index + 1 < hits.size() ? hits[index + 1].time : std::max(end, hit.time);
      builder_.add_row(stack_of(hit.node), ThreadId::none, std::array<std::int64_t, 2>{1, until - hit.time},
                       hit.time * kNanosPerMicrosecond);
    }
  }

  void add_hit_counts() {
    for (const std::int64_t id : order_) {
      const std::int64_t count = json::integer_member(node(id).value, "hitCount").value_or(0);
      if (count != 0) builder_.add_row(stack_of(id), ThreadId::none, {&count, 1});
    }
  }

  Reading& reading_;
  ProfileBuilder& builder_;
  absl::flat_hash_map<std::int64_t, Node> nodes_;
  std::vector<std::int64_t> order_;  // their ids, as in the file
};

}  // namespace

bool sniff_cpuprofile(std::string_view head) {
  const auto has = [&](std::string_view key) { return json::mentions_key(head, key); };
  if (has("traceEvents") || has("selfSize")) return false;
  return (has("nodes") && has("callFrame")) || (has("head") && has("functionName")) || has("timeDeltas") ||
         (has("startTime") && has("samples"));
}

void read_cpuprofile(Reading& reading) {
  json::read_document(reading, ".cpuprofile",
                      [&](json::Value root) { CpuProfileReader(reading).read(root); });
}

}  // namespace flamewright
