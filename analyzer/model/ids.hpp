#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

// Positions in a Profile's tables. Each is its own type, so that one can't be passed for another.
namespace flamewright {

enum class StringId : std::uint32_t { empty = 0 };
enum class ModuleId : std::uint32_t { none = 0 };
enum class LocationId : std::uint32_t { none = 0 };
enum class FrameId : std::uint32_t {};
enum class StackId : std::uint32_t { root = 0 };
enum class ThreadId : std::uint32_t { none = 0 };
enum class LabelSetId : std::uint32_t { none = 0 };
enum class MetricId : std::uint32_t {};

template <class Id>
  requires std::is_enum_v<Id>
constexpr std::size_t index_of(Id id) {
  return static_cast<std::size_t>(id);
}

}  // namespace flamewright
