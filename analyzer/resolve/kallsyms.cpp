#include "analyzer/resolve/kallsyms.hpp"

#include <algorithm>
#include <charconv>

namespace flamewright {
namespace {

// The list gives no sizes. An address this far behind a symbol is in code that is not listed.
constexpr std::uint64_t kLongestKernelFunction = 256 << 10;

}  // namespace

// "ffffffffc0a01000 t name\t[module]". Hidden addresses are all 0.
Kallsyms::Kallsyms(std::string text) : text_(std::move(text)) {
  for (std::size_t start = 0, end = 0; (end = text_.find('\n', start)) != std::string::npos;
       start = end + 1) {
    std::uint64_t address = 0;
    const char* const line_end = text_.data() + end;
    const char* const after = std::from_chars(text_.data() + start, line_end, address, 16).ptr;
    if (address == 0 || line_end - after < 4) continue;
    const bool is_code = std::string_view("tTwW").find(after[1]) != std::string_view::npos;
    entries_.push_back({address, static_cast<std::uint32_t>(after + 3 - text_.data()), is_code});
  }
  if (!std::ranges::is_sorted(entries_, {}, &Entry::address))
    std::ranges::stable_sort(entries_, {}, &Entry::address);
}

std::string_view Kallsyms::rest_of_line(const Entry& entry) const {
  return std::string_view(text_).substr(entry.name, text_.find('\n', entry.name) - entry.name);
}

std::optional<KernelSymbol> Kallsyms::find(std::uint64_t address) {
  const auto after = std::ranges::upper_bound(entries_, address, {}, &Entry::address);
  if (after == entries_.begin()) return std::nullopt;
  const Entry& entry = *std::prev(after);
  const std::string_view line = rest_of_line(entry);
  if (!entry.is_code || address - entry.address > kLongestKernelFunction || line == "_etext" ||
      line == "_einittext") {
    return std::nullopt;
  }
  const std::size_t tab = line.find("\t[");
  KernelSymbol symbol{.function = std::string(line.substr(0, tab))};
  if (tab != std::string_view::npos) symbol.module = line.substr(tab + 2, line.size() - tab - 3);
  return symbol;
}

std::optional<std::uint64_t> Kallsyms::address_of(std::string_view name) const {
  const auto found =
      std::ranges::find_if(entries_, [&](const Entry& entry) { return rest_of_line(entry) == name; });
  return found == entries_.end() ? std::nullopt : std::optional(found->address);
}

}  // namespace flamewright
