#pragma once

#include <cstddef>
#include <cstdint>

// What a reader accepts. docs/formats.md lists these for users.
namespace flamewright::limits {

inline constexpr std::size_t kLineBytes = std::size_t{64} << 20;
inline constexpr std::size_t kStackDepth = 1'000'000;
inline constexpr std::size_t kNestingDepth = 1'024;
// For formats that must be in memory whole. Line formats stream, and have no such limit.
inline constexpr std::uint64_t kDocumentBytes = std::uint64_t{2} << 30;

}  // namespace flamewright::limits
