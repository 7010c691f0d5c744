#include "analyzer/diff/comparison.hpp"

#include <array>

namespace flamewright {

std::string_view name_of(Verdict verdict) {
  constexpr std::array kNames{"unchanged", "improvement", "regression", "mixed", "inconclusive"};
  return kNames.at(index_of(verdict));
}

std::string_view name_of(Basis basis) {
  constexpr std::array kNames{"share", "second", "run", "work"};
  return kNames.at(index_of(basis));
}

std::string_view name_of(Evidence evidence) {
  constexpr std::array kNames{"noise", "unconfirmed", "significant"};
  return kNames.at(index_of(evidence));
}

std::string_view name_of(Presence presence) {
  constexpr std::array kNames{"both", "new", "gone"};
  return kNames.at(index_of(presence));
}

}  // namespace flamewright
