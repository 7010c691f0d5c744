#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <array>
#include <map>

#include "analyzer/diff/comparison.hpp"
#include "analyzer/query/costs.hpp"

namespace flamewright {

// Where the compared functions come from, on each side: their source lines and their machine code.
class FunctionOrigins {
 public:
  // `source` is a frame of `profile` that belongs to the compared `function`, and `cost` is the frame's.
  void add(Side side, FrameId function, const Profile& profile, FrameId source, const Cost& cost);
  void add_digests(Side side, std::map<std::string, std::string> digests);
  void rename(FrameId before, FrameId after);

  // In the head, or for a function that is gone in the base.
  SourceLine hottest_line(FrameId function, bool by_self) const;
  // Whether it was ever sampled as an inlined call, whose instructions belong to its caller.
  bool is_inlined(FrameId function) const;
  // Empty when unknown.
  std::string_view digest(Side side, std::string_view function) const;
  // Whether its binary is one that the other side ran too.
  bool in_common_binary(FrameId function) const;

 private:
  struct Origin {
    std::map<std::pair<StringId, std::uint32_t>, std::pair<double, double>> lines;  // self and total
    StringId build_id = StringId::empty;
    bool inlined = false;
  };

  const Origin* find(Side side, FrameId function) const;

  StringTable strings_;
  std::array<absl::flat_hash_map<FrameId, Origin>, 2> origins_;  // by Side, as are the next two
  std::array<std::map<std::string, std::string, std::less<>>, 2> digests_;
  std::array<absl::flat_hash_set<StringId>, 2> build_ids_;
};

}  // namespace flamewright
