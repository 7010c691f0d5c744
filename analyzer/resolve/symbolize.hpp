#pragma once

#include "analyzer/resolve/address_profile.hpp"

namespace flamewright {

// The profile with its frames named, its counters, and notes on what is missing.
ProfileBuilder name_profile(const AddressProfile& profile);

}  // namespace flamewright
