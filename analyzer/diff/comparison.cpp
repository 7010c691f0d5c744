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

std::string_view name_of(Role role) {
  constexpr std::array kNames{"cause", "offset", "renamed", "inlined", "split", "moved"};
  return kNames.at(index_of(role));
}

std::string_view name_of(MachineCode code) {
  constexpr std::array kNames{"unknown", "same", "changed"};
  return kNames.at(index_of(code));
}

std::string_view name_of(Outcome outcome) {
  constexpr std::array kNames{"passed", "undecided", "failed"};
  return kNames.at(index_of(outcome));
}

std::string_view name_of(Criterion criterion) {
  constexpr std::array kNames{"total", "elapsed", "functions", "peak_memory", "blocked"};
  return kNames.at(index_of(criterion));
}

}  // namespace flamewright
