#include "analyzer/formats/json/v8_profile.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace flamewright::json {
namespace {

// Its size keeps sums and differences, as nanoseconds, within 64 bits.
std::int64_t whole_microseconds(double time) { return rounded(time, 2e15); }

}  // namespace

void V8Profile::add(Value part, Value outer) {
  const auto head = part.find("head");
  // The older, nested form gives its start and end in seconds.
  const double factor = head ? 1e6 : 1;
  for (const Value holder : {outer, part}) {
    if (const auto time = holder.find("startTime")) start_ = whole_microseconds(real_of(*time) * factor);
    if (const auto time = holder.find("endTime")) end_ = whole_microseconds(real_of(*time) * factor);
  }
  if (head) {
    add_nested_nodes(*head);
  } else if (const auto nodes = member<Array>(part, "nodes")) {
    for (const Value value : *nodes) add_node(value, integer_member(value, "parent"));
  }
  if (const auto samples = member<Array>(part, "samples"))
    add_hits(*samples, member<Array>(part, "timeDeltas") ? part : outer);
}

void V8Profile::add_node(Value value, std::optional<std::int64_t> parent) {
  const std::int64_t id = integer_member(value, "id").value_or(-std::ssize(order_) - 1);
  if (!nodes_.try_emplace(id, Node{value, parent}).second)
    throw invalid(format_, fmt::format("node {} appears twice", id));
  order_.push_back(id);
}

void V8Profile::link_children() {
  for (const std::int64_t id : order_) {
    const auto children = member<Array>(node(id).value, "children");
    if (!children) continue;
    for (const Value child : *children) {
      if (Node& called = node(integer_of(child)); !called.is_missing) called.parent = id;
    }
  }
}

void V8Profile::add_nested_nodes(Value head) {
  is_nested_ = true;
  add_node(head, std::nullopt);
  for (std::size_t done = 0; done < order_.size();) {
    const std::int64_t id = order_[done++];
    const auto children = member<Array>(node(id).value, "children");
    if (!children) continue;
    for (const Value child : *children) add_node(child, id);
  }
}

V8Profile::Node& V8Profile::node(std::int64_t id) {
  const auto found = nodes_.find(id);
  if (found != nodes_.end()) return found->second;
  if (!may_lack_nodes_) throw invalid(format_, fmt::format("node {} is missing", id));
  return nodes_[id] = {.is_missing = true};
}

StackId V8Profile::append_frame(StackId caller, const Node& called) {
  if (called.is_missing) return builder_.stack(caller, builder_.frame(kIncompleteMarker, FrameKind::marker));
  const auto listed = called.value.find("callFrame");
  const Value call = listed.value_or(called.value);
  std::string name(text_member(call, "functionName"));
  if (name == "(root)" && !called.parent) return caller;
  const std::string_view url = text_member(call, "url");
  // Lines count from 0 in the listed form.
  const std::int64_t line =
      std::clamp<std::int64_t>(integer_member(call, "lineNumber").value_or(-1), -1, INT32_MAX) +
      (listed ? 1 : 0);
  if (name.empty())
    name = url.empty() ? "(anonymous)" : fmt::format("(anonymous {}:{})", module_basename(url), line);
  return builder_.stack(
      caller, builder_.frame({.function = reading_.function_name(name),
                              .file = builder_.string(url),
                              .line = static_cast<std::uint32_t>(std::max<std::int64_t>(line, 0))}));
}

StackId V8Profile::stack_of(std::int64_t id, StackId root) {
  std::vector<Node*> unknown;
  Node* known = &node(id);
  for (; known != nullptr && !known->stack; known = known->parent ? &node(*known->parent) : nullptr) {
    if (unknown.size() == nodes_.size()) throw invalid(format_, "its nodes form a circle");
    unknown.push_back(known);
  }
  StackId stack = known != nullptr ? *known->stack : root;
  for (std::size_t depth = known != nullptr ? known->depth : 0; !unknown.empty(); unknown.pop_back()) {
    if (++depth > limits::kStackDepth) throw stack_too_deep();
    unknown.back()->stack = stack = append_frame(stack, *unknown.back());
    unknown.back()->depth = depth;
  }
  return stack;
}

void V8Profile::add_hits(Array samples, Value outer) {
  const auto deltas = member<Array>(outer, "timeDeltas");
  const auto times = deltas ? deltas : member<Array>(outer, "timestamps");
  if (!times) return;
  auto time = times->begin();
  for (const Value sample : samples) {
    if (time == times->end()) throw invalid(format_, "it has more samples than times");
    const double value = real_of(*time);
    now_ = deltas ? now_ + value : value - static_cast<double>(start_);
    const std::int64_t id = integer_of(sample);
    if (!std::in_range<std::int32_t>(id)) throw unfitting_number();
    hits_.push_back(
        {whole_microseconds(now_), static_cast<std::int32_t>(id), static_cast<std::uint32_t>(hits_.size())});
    ++time;
  }
}

void V8Profile::add_rows(ThreadId thread, std::int64_t offset) {
  if (!is_nested_) link_children();
  if (builder_.peek().metrics().empty())
    builder_.add_metric({"samples", std::string(kCountUnit), 0, MetricId{}});
  const StackId root = builder_.thread_root(thread);
  if (hits_.empty()) {
    for (const std::int64_t id : order_) {
      const std::int64_t count = integer_member(node(id).value, "hitCount").value_or(0);
      if (count != 0) builder_.add_row(stack_of(id, root), thread, {&count, 1});
    }
    return;
  }
  if (builder_.peek().metrics().size() == 1)
    builder_.set_default_metric(builder_.add_metric({"wall", "microseconds", 0, MetricId{}}));
  // A sample lasts until the next. V8 writes some of them out of order.
  const auto place = [](const Hit& hit) { return std::pair(hit.time, hit.order); };
  if (!std::ranges::is_sorted(hits_, {}, place)) std::ranges::sort(hits_, {}, place);
  for (std::size_t index = 0; index < hits_.size(); ++index) {
    const Hit& hit = hits_[index];
    const std::int64_t until =
        index + 1 < hits_.size() ? hits_[index + 1].time : std::max(end_ - start_, hit.time);
    builder_.add_row(stack_of(hit.node, root), thread, std::array<std::int64_t, 2>{1, until - hit.time},
                     offset + hit.time * kNanosPerMicrosecond);
  }
}

}  // namespace flamewright::json
