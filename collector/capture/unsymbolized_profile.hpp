#pragma once

#include <memory>

#include "analyzer/resolve/address_profile.hpp"
#include "analyzer/resolve/kernel_symbolizer.hpp"

namespace flamewright {

// What a session has recorded between two cuts, with addresses for frames. It may outlive the session.
struct UnsymbolizedProfile {
  AddressProfile addresses;
  MetricId default_metric{};
  Metadata metadata;                                    // all but the notes on missing symbols
  std::shared_ptr<KernelSymbolizer> kernel_symbolizer;  // `addresses` points to it

  // Can be slow: it reads debug files, and may download them. May run on another thread while the session
  // samples, but only for one of its profiles at a time.
  ProfileBuilder symbolize() const;
};

}  // namespace flamewright
