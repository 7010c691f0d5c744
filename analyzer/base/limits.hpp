#pragma once

#include <cstddef>
#include <cstdint>

// What a reader accepts. docs/formats.md lists these for users.
namespace flamewright::limits {

inline constexpr std::size_t kLineBytes = std::size_t{64} << 20;
inline constexpr std::size_t kStackDepth = 1'000'000;
inline constexpr std::size_t kNestingDepth = 1'024;
inline constexpr std::size_t kXmlNestingDepth = 256;  // libxml2's own
inline constexpr std::size_t kXmlAttributes = 256;    // of one element
inline constexpr std::size_t kMetrics = 256;          // kinds of value, or events
inline constexpr std::size_t kListedEvents = 4'096;   // in perf.data, sampled or not
inline constexpr std::size_t kComments = 1'000'000;   // in pprof
// For formats that must be in memory whole. Line formats stream, and have no such limit.
inline constexpr std::uint64_t kDocumentBytes = std::uint64_t{2} << 30;
// Plans, rules, settings and the like.
inline constexpr std::size_t kSmallFileBytes = std::size_t{256} << 20;
// Compressed input may grow by any factor up to this size, and by kExpansionFactor beyond it.
inline constexpr std::uint64_t kFreeExpansionBytes = std::uint64_t{512} << 20;
inline constexpr std::uint64_t kExpansionFactor = 500;
// The stacks that perf copies hardly differ from one sample to the next.
inline constexpr std::uint64_t kPerfRecordExpansionFactor = 5'000;

}  // namespace flamewright::limits
