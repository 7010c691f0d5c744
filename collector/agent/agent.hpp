#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "collector/agent/labels.hpp"
#include "collector/agent/push/settings.hpp"
#include "collector/agent/store.hpp"
#include "collector/capture/options.hpp"

namespace flamewright {

struct AgentSettings {
  Targets targets;
  // Debug information can take more memory than all the rest, and waking up more time than the samples.
  CaptureOptions capture{.frequency_hz = 19, .without_lines = true, .poll_nanos = kNanosPerSecond / 10};

  std::string store;
  std::int64_t slice = 10 * kNanosPerSecond;
  Retention retention;
  Labels labels;

  PushSettings push;
  std::optional<std::uint16_t> metrics_port;
};

struct StopSignals {
  int descriptor = -1;        // readable when one may have come
  std::function<int()> take;  // the signal that has come, or 0
};

// Records until a signal comes, or the processes given by pid have ended.
// Throws Error when it can't begin, or when it ends with slices unwritten.
void run_agent(const AgentSettings& settings, const StopSignals& signals);

}  // namespace flamewright
