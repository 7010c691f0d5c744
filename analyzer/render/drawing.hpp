#pragma once

#include <vector>

#include "analyzer/render/flame_options.hpp"

// The boxes of a whole profile, and what each stands for.
namespace flamewright {

struct Drawing {
  struct Item {
    FunctionId function{};         // no meaning for the root
    std::int64_t self_change = 0;  // since the options' `before`
  };

  std::vector<Box> boxes;
  std::vector<Item> items;    // a box's node is its place here
  std::int64_t left_out = 0;  // the weight of the stacks that reach into boxes too narrow to draw
};

Drawing arrange(const Profile& profile, const FunctionTable& functions, const FlameOptions& options);

}  // namespace flamewright
