#pragma once

#include <string>
#include <vector>

#include "analyzer/resolve/address_profile.hpp"

namespace flamewright {

// Which modules lack names and where unwinding stopped, the largest first, with remedies.
// `unnamed` has an entry for each of the profile's locations.
std::vector<std::string> notes_on_gaps(const AddressProfile& profile, const std::vector<bool>& unnamed);

}  // namespace flamewright
