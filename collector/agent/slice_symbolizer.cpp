#include "collector/agent/slice_symbolizer.hpp"

#include <chrono>
#include <utility>

namespace flamewright {
namespace {

// With the default slice, this outlasts the 90 s after which a debuginfod client gives up.
constexpr std::size_t kMostWaitingSlices = 16;

}  // namespace

SliceSymbolizer::SliceSymbolizer(AgentCounters& counters, std::function<void(ProfileBuilder)> on_slice,
                                 std::function<void()> on_idle)
    : counters_(counters), on_slice_(std::move(on_slice)), on_idle_(std::move(on_idle)) {}

void SliceSymbolizer::submit(UnsymbolizedProfile slice) {
  waiting_.push_back(std::move(slice));
  ++counters_.slices_unsymbolized;
  advance();
}

bool SliceSymbolizer::is_full() const { return waiting_.size() >= kMostWaitingSlices; }

void SliceSymbolizer::advance() {
  if (running_.valid()) {
    if (running_.wait_for(std::chrono::seconds(0)) == std::future_status::timeout) return;
    running_.get();
    on_idle_();
  }
  if (waiting_.empty()) return;
  running_ = std::async(std::launch::async, &SliceSymbolizer::symbolize, this, std::exchange(waiting_, {}));
}

void SliceSymbolizer::finish() {
  if (running_.valid()) running_.get();
  symbolize(std::exchange(waiting_, {}));
}

void SliceSymbolizer::symbolize(std::vector<UnsymbolizedProfile> slices) {
  for (UnsymbolizedProfile& waiting : slices) {
    const UnsymbolizedProfile slice = std::move(waiting);  // so that each is freed when it is done
    on_slice_(slice.symbolize());
    --counters_.slices_unsymbolized;
  }
}

}  // namespace flamewright
