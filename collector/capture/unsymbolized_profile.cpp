#include "collector/capture/unsymbolized_profile.hpp"

#include <algorithm>
#include <utility>

#include "analyzer/resolve/symbolize.hpp"

namespace flamewright {

ProfileBuilder UnsymbolizedProfile::symbolize() const {
  ProfileBuilder profile = name_profile(addresses);
  profile.set_default_metric(default_metric);
  const Metadata of_symbols = std::exchange(profile.metadata(), metadata);
  std::ranges::copy(of_symbols.notes, std::back_inserter(profile.metadata().notes));
  return profile;
}

}  // namespace flamewright
