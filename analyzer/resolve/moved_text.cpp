#include "analyzer/resolve/moved_text.hpp"

#include <algorithm>

namespace flamewright {
namespace {

std::optional<MovedText> text_within(const MappingEvent& code, const Mapping& loaded) {
  if (loaded.elf() == nullptr) return std::nullopt;
  for (const Elf64_Phdr& segment : loaded.elf()->segments()) {
    const std::uint64_t address = loaded.bias + segment.p_vaddr;
    const std::uint64_t start = std::max(code.start, page_start(address));
    const std::uint64_t end = std::min(code.start + code.length, page_end(address + segment.p_filesz));
    if (is_code_segment(segment) && start < end) return MovedText{start, end, loaded};
  }
  return std::nullopt;
}

}  // namespace

std::optional<MovedText> text_under(const MappingEvent& event, const Process& process) {
  for (const std::uint64_t address : {event.start, event.start + event.length - 1}) {
    const Mapping* before = process.mappings().find(address);
    if (auto text = before != nullptr ? text_within(event, *before) : std::nullopt) return text;
  }
  return std::nullopt;
}

std::optional<MovedText> text_beside(const MappingEvent& code, const MappingEvent& neighbour,
                                     const std::shared_ptr<Binary>& binary) {
  if (!binary || binary->elf() == nullptr) return std::nullopt;
  // Segments can share a page of the file, so more than one may fit the neighbour's offset. The right one
  // holds the whole neighbour, and starts where it does unless it is the rest of the text.
  for (const Elf64_Phdr& segment : binary->elf()->segments()) {
    const std::uint64_t first = page_start(segment.p_offset);
    if (segment.p_type != PT_LOAD || is_code_segment(segment) != neighbour.is_executable ||
        neighbour.file_offset < first || (neighbour.file_offset != first && !neighbour.is_executable) ||
        neighbour.file_offset + neighbour.length > page_end(segment.p_offset + segment.p_filesz)) {
      continue;
    }
    const std::uint64_t bias = neighbour.start - neighbour.file_offset + segment.p_offset - segment.p_vaddr;
    if (auto text = text_within(code, {binary, bias})) return text;
  }
  return std::nullopt;
}

}  // namespace flamewright
