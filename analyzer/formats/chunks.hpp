#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "analyzer/formats/reading.hpp"

// Reads text of any size on every core. Chunks are parsed side by side, then added to the profile in the
// order of the file, so the result does not depend on the number of threads.
namespace flamewright {

// Small enough to be parsed from the cache into which it was read.
inline constexpr std::size_t kChunkBytes = std::size_t{512} << 10;

// One for each thread, used for chunk after chunk.
class ChunkParser {
 public:
  virtual ~ChunkParser() = default;

  // Touches nothing shared. `text` is whole records and ends in '\n'. Returns its count of lines.
  virtual std::uint64_t parse(std::string_view text) = 0;
  // Adds what parse() found, while its text is still there. One parser commits at a time.
  virtual void commit(std::uint64_t lines_before) = 0;
};

struct ChunkFormat {
  // How much of `text` is surely whole records.
  std::function<std::size_t(std::string_view text)> whole_records;
  std::function<std::unique_ptr<ChunkParser>()> make_parser;
  std::size_t largest_chunk = kChunkBytes;  // chunks double in size up to this
};

// For formats in which each line is a record.
std::size_t whole_lines(std::string_view text);

void read_in_chunks(Reading& reading, const ChunkFormat& format);

// One line at a time, for formats that are never large. Lines count from 1, and come without trailing blanks.
void read_line_by_line(Reading& reading, const std::function<void(std::string_view, std::uint64_t)>& visit);

}  // namespace flamewright
