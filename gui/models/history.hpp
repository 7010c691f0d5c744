#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace flamewright::gui {

// A value with a way back to those before it, and forward again.
template <class State>
class History {
 public:
  const State& now() const { return states_[position_]; }

  // Forgets the way forward. False when nothing changes.
  bool push(State state) {
    if (state == now()) return false;
    states_.resize(++position_);
    states_.push_back(std::move(state));
    return true;
  }

  // A step of -1 is back and 1 is forward.
  bool can_move(int step) const { return position_ + step < states_.size(); }
  bool move(int step) {
    if (!can_move(step)) return false;
    position_ += step;
    return true;
  }

 private:
  std::vector<State> states_ = std::vector<State>(1);
  std::size_t position_ = 0;
};

}  // namespace flamewright::gui
