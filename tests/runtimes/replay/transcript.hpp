#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/resolve/x86_64/conventions.hpp"

// All that a LanguageRuntime learnt of a process during some samples, so that it can run again without one.
namespace flamewright::test {

struct TranscriptEntry {
  enum class Kind : std::uint8_t {
    version,          // `address`
    runtime,          // `bytes` is its RuntimeKind's name
    binary,           // its span, and its file's name
    exported_symbol,  // its span and name
    symbol,           // the same, from the whole table
    function,         // its span
    file,             // `bytes` at `address`
    memory,           // the same. It holds from the sample that it is part of
    frame,         // `bytes` are its TranscribedRegisters, `address` is is_return_address and `size` in_file
    stack,         // the copy
    runtime_data,  // `address` is the walker
    sample_end,    // `address` is the time, and `size` the StackQuality
  };

  Kind kind = Kind::version;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::string bytes;
};

// Those of x86-64. The layout is that of the stored transcripts.
struct TranscribedRegisters {
  std::array<std::uint64_t, x86_64::kRegisterCount> values{};
  std::uint64_t known = 0;  // a bit for each

  static TranscribedRegisters of(const Registers& registers);
  Registers registers() const;
};

using Transcript = std::vector<TranscriptEntry>;

inline constexpr std::uint64_t kTranscriptVersion = 1;

std::string write_transcript(const Transcript& transcript);
// Up to the first entry that is cut short.
Transcript read_transcript(std::string_view bytes);

}  // namespace flamewright::test
