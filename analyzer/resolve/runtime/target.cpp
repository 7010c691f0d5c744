#include "analyzer/resolve/runtime/target.hpp"

#include <algorithm>

#include "analyzer/resolve/elf/elf_file.hpp"

namespace flamewright {

std::optional<std::string> Target::bytes(std::uint64_t address, std::size_t size) {
  std::string result(std::min(size, kLongestRead + 1), '\0');
  return read(address, result) ? std::optional(std::move(result)) : std::nullopt;
}

std::optional<std::string> Target::c_string(std::uint64_t address, std::size_t most) {
  constexpr std::uint64_t kUsualLength = 128;
  for (std::string text; text.size() < most;) {
    // The next page may not be mapped.
    const std::uint64_t at = address + text.size();
    const auto part = bytes(at, std::min({page_end(at + 1) - at, most - text.size(), kUsualLength}));
    if (!part) break;
    if (const std::size_t end = part->find('\0'); end != std::string::npos)
      return text + part->substr(0, end);
    text += *part;
  }
  return std::nullopt;
}

std::optional<AddressSpan> Target::exported(std::string_view name) {
  for (const TargetSymbol& symbol : symbols(name, SymbolScope::exported)) {
    if (symbol.name == name) return symbol.span;
  }
  return std::nullopt;
}

std::string_view explain(ReadFailure failure) {
  switch (failure) {
    case ReadFailure::refused:
      return "The recorder may not read the process's memory. Run it with sudo, or give it CAP_SYS_PTRACE.";
    case ReadFailure::process_gone:
      return "The process ended before their names could be read.";
    default:
      return "Their code was freed, moved or changed before its name could be read.";
  }
}

}  // namespace flamewright
