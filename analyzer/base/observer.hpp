#pragma once

#include <cstdint>
#include <exception>
#include <string_view>

#include "analyzer/base/error.hpp"

namespace flamewright {

// Thrown by an Observer to abandon the work that reports to it.
struct Cancelled : std::exception {
  const char* what() const noexcept override { return "cancelled"; }
};

// Hears from long work: a terminal, a window or a test. Called by one thread at a time.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void warn(const Problem& problem) = 0;
  // `total` is 0 when unknown. May throw Cancelled.
  virtual void progress(std::string_view /*activity*/, std::uint64_t /*done*/, std::uint64_t /*total*/) {}
};

struct MuteObserver final : Observer {
  void warn(const Problem& /*problem*/) override {}
};

}  // namespace flamewright
