#include "collector/capture/unsymbolized_profile.hpp"

#include <algorithm>
#include <utility>

#include "analyzer/resolve/naming.hpp"

namespace flamewright {

ProfileBuilder UnsymbolizedProfile::symbolize() const {
  ProfileBuilder profile = name_profile(addresses);
  profile.set_default_metric(default_metric);
  const RunFacts of_symbols = std::exchange(profile.facts(), facts);
  std::ranges::copy(of_symbols.notes, std::back_inserter(profile.facts().notes));
  return profile;
}

}  // namespace flamewright
