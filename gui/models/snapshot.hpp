#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "gui/models/document.hpp"
#include "gui/models/profile_graph.hpp"

namespace flamewright {
struct Comparison;
}

namespace flamewright::gui {

struct FilterStep {
  std::string label;  // "Only with tcp_sendmsg"
  Filter filter;
  bool shows_interpreter = false;  // whose frames are folded away unless a step says so

  bool operator==(const FilterStep&) const = default;
};

inline FilterStep interpreter_step() { return {"With interpreter frames", {}, true}; }

// How the user has narrowed a document.
struct FilterState {
  std::vector<FilterStep> steps;  // each applies to the result of the one before
  std::optional<TimeRange> range;
  std::optional<TimeRange> baseline;  // a second range, with which the first is compared

  bool operator==(const FilterState&) const = default;
};

struct SideView {
  std::string title;
  SharedAnalysis analysis;
};

using SharedComparison = std::shared_ptr<const Comparison>;

// A document seen through its filters: all that the views show. Threads may share it.
struct Snapshot {
  std::shared_ptr<const Document> document;
  FilterState filter_state;
  // Filtered but for the range, so that the timeline keeps its context. Null when there is none to show.
  SharedProfile timeline;
  SideView head;
  std::array<std::shared_ptr<const ProfileGraph>, 2> graphs;  // of the head, by Direction

  // Only when comparing.
  std::optional<SideView> base;
  SharedComparison comparison;
  std::array<std::shared_ptr<const Graph>, 3> diff_graphs;  // by DiffView
};

using SharedSnapshot = std::shared_ptr<const Snapshot>;

// Takes long, less so for what it can keep of `previous`, which may be null. Throws Error.
SharedSnapshot take_snapshot(std::shared_ptr<const Document> document, const FilterState& filter_state,
                             const Snapshot* previous, Observer& observer);

// "1.20 s to 1.85 s", with as many decimals as its length calls for.
std::string describe_range(const TimeRange& range);
std::string format_time(std::int64_t time, std::int64_t precision);

}  // namespace flamewright::gui
