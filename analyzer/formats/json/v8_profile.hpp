#pragma once

#include <absl/container/node_hash_map.h>

#include <deque>
#include <vector>

#include "analyzer/formats/json/document.hpp"

namespace flamewright::json {

// What V8's sampler writes: a tree of calls, and the node that each sample hit. Times are microseconds.
class V8Profile {
 public:
  // `format` is for errors. A trace that starts in the middle of a profile lacks the nodes that came before.
  V8Profile(Reading& reading, std::string_view format, bool may_lack_nodes)
      : reading_(reading), builder_(reading.builder), format_(format), may_lack_nodes_(may_lack_nodes) {}

  // A whole profile, or the next chunk of one. Its `timeDeltas` may be in `outer`.
  void add(Value part, Value outer);

  // Adds the metric "samples", and "wall" too if the samples have times. They must be the builder's first.
  // `offset` is this profile's start, in nanoseconds after that of the builder's.
  void add_rows(ThreadId thread, std::int64_t offset = 0);

  std::int64_t start() const { return start_; }
  std::int64_t duration() const { return std::max<std::int64_t>(end_ - start_, 0); }

  static constexpr std::int64_t kNanosPerMicrosecond = 1000;

 private:
  struct Node {
    Value value;
    std::optional<std::int64_t> parent;
    std::optional<StackId> stack;
    std::size_t depth = 0;
    bool is_missing = false;  // so it has no `value`
  };

  struct Hit {
    std::int64_t time;  // from the start
    std::int32_t node;
    std::uint32_t order;  // a stable sort would take half as much memory again
  };

  void add_node(Value value, std::optional<std::int64_t> parent);
  void add_nested_nodes(Value head);
  void add_hits(Array samples, Value outer);
  void link_children();
  Node& node(std::int64_t id);
  StackId append_frame(StackId caller, const Node& called);
  StackId stack_of(std::int64_t id, StackId root);

  Reading& reading_;
  ProfileBuilder& builder_;
  std::string_view format_;
  bool may_lack_nodes_;
  absl::node_hash_map<std::int64_t, Node> nodes_;
  std::vector<std::int64_t> order_;  // their ids, as in the file
  bool is_nested_ = false;
  std::deque<Hit> hits_;
  double now_ = 0;  // the sum of the deltas so far
  std::int64_t start_ = 0;
  std::int64_t end_ = 0;
};

}  // namespace flamewright::json
