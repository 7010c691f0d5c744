#pragma once

#include <optional>

#include "analyzer/resolve/events.hpp"
#include "analyzer/resolve/process.hpp"

// To get huge pages, some programs copy their code onto anonymous memory at the same address. The binary
// still describes that code, though the kernel no longer says so.
namespace flamewright {

// The addresses that a mapping has in common with a binary's executable segment.
struct MovedText {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  Mapping mapping;
};

// The text that `event` is about to replace in `process`.
std::optional<MovedText> text_under(const MappingEvent& event, const Process& process);

// The text that belongs where `code` is, given that `neighbour` maps another part of `binary`.
std::optional<MovedText> text_beside(const MappingEvent& code, const MappingEvent& neighbour,
                                     const std::shared_ptr<Binary>& binary);

}  // namespace flamewright
