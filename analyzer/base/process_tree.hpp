#pragma once

#include <cstdint>
#include <vector>

// Each answer is empty for a process that is gone.
namespace flamewright {

// In ascending order.
std::vector<std::int32_t> threads_of(std::int32_t pid);
std::vector<std::int32_t> children_of(std::int32_t pid);

// `root`, then its living descendants.
std::vector<std::int32_t> process_tree(std::int32_t root);

}  // namespace flamewright
