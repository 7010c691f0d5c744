#pragma once

#include <compare>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "analyzer/model/ids.hpp"

// What a sample says of itself besides its stack.
namespace flamewright {

struct Thread {
  StringId name = StringId::empty;
  StringId process = StringId::empty;  // the name of its main thread
  StringId cgroup = StringId::empty;
  std::int32_t pid = 0;  // 0 when unknown, as is tid
  std::int32_t tid = 0;

  bool operator==(const Thread&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const Thread& t) {
    return Hash::combine(std::move(hash), t.name, t.process, t.cgroup, t.pid, t.tid);
  }
};

// The keys under which a Thread's fields are labels, in pprof and for --label.
inline constexpr std::string_view kThreadLabel = "thread";
inline constexpr std::string_view kProcessLabel = "process";
inline constexpr std::string_view kCgroupLabel = "cgroup";
inline constexpr std::string_view kPidLabel = "pid";
inline constexpr std::string_view kTidLabel = "tid";
// Of a wait on a futex: the variable that holds it, or else its address.
inline constexpr std::string_view kFutexLabel = "futex";

// As in pprof: a text, or else a number with an optional unit.
struct Label {
  StringId key = StringId::empty;
  StringId text = StringId::empty;
  std::int64_t number = 0;
  StringId unit = StringId::empty;

  auto operator<=>(const Label&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const Label& l) {
    return Hash::combine(std::move(hash), l.key, l.text, l.number);
  }
};

// A key may have several values.
using LabelSet = std::vector<Label>;

}  // namespace flamewright
