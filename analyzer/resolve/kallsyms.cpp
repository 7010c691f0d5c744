#include "analyzer/resolve/kallsyms.hpp"

#include <algorithm>
#include <cstring>

namespace flamewright {
namespace {

// The list gives no sizes. An address this far behind a symbol is in code that is not listed.
constexpr std::uint64_t kLongestKernelFunction = 256 << 10;

}  // namespace

Kallsyms::Kallsyms(std::istream&& text) {
  constexpr std::size_t kUsualSymbols = 150'000;  // memory that stays untouched costs nothing
  entries_.reserve(kUsualSymbols);
  names_.reserve(kUsualSymbols * 32);
  std::string block(std::size_t{64} << 10, '\0');
  for (std::size_t kept = 0; text && kept < block.size();) {
    text.read(block.data() + kept, static_cast<std::streamsize>(block.size() - kept));
    std::string_view rest(block.data(), kept + static_cast<std::size_t>(text.gcount()));
    for (std::size_t end = 0; (end = rest.find('\n')) != std::string_view::npos; rest.remove_prefix(end + 1))
      add(rest.substr(0, end));
    kept = rest.size();
    std::memmove(block.data(), rest.data(), kept);
  }
  if (!std::ranges::is_sorted(entries_, {}, &Entry::address))
    std::ranges::stable_sort(entries_, {}, &Entry::address);
}

// "ffffffffc0a01000 t name\t[module]". Hidden addresses are all 0.
void Kallsyms::add(std::string_view line) {
  constexpr std::size_t kDigits = 16;
  if (line.size() < kDigits + 4 || line[kDigits] != ' ') return;
  // Half the time of std::from_chars, which would be most of the whole.
  std::uint64_t address = 0;
  for (const char digit : line.substr(0, kDigits))
    address = address << 4 | static_cast<unsigned>((digit & 15) + (digit >> 6 & 1) * 9);
  if (address == 0) return;
  line.remove_prefix(kDigits);
  std::string_view name = line.substr(3);
  if (name.ends_with("_text_start") || name.ends_with("_text_end")) return;  // labels on other functions
  const bool is_code = (line[1] | 0x20) == 't' || (line[1] | 0x20) == 'w';
  // Data only ends the code before it, and tells where the kernel ends.
  if (!is_code && name != "_edata" && (entries_.empty() || !entries_.back().is_code)) return;
  name = without_padding_prefix(name);
  const bool repeats = !entries_.empty() && names_.size() - entries_.back().name == name.size() + 1 &&
                       std::string_view(names_).substr(entries_.back().name, name.size()) == name;
  entries_.push_back(
      {address, repeats ? entries_.back().name : static_cast<std::uint32_t>(names_.size()), is_code});
  if (!repeats) names_.append(name).push_back('\0');
}

std::optional<KernelSymbol> Kallsyms::find(std::uint64_t address) {
  const auto after = std::ranges::upper_bound(entries_, address, {}, &Entry::address);
  if (after == entries_.begin()) return std::nullopt;
  // Of the names for one address the kernel uses the first, but that can be a system call's 32-bit name.
  auto entry = std::ranges::lower_bound(entries_, std::prev(after)->address, {}, &Entry::address);
  if (entry + 1 != after && name_of(*entry).starts_with("__ia32_")) ++entry;
  const auto is_end = [&](const Entry& alias) {
    return name_of(alias) == "_etext" || name_of(alias) == "_einittext";
  };
  if (!entry->is_code || address - entry->address > kLongestKernelFunction ||
      std::any_of(entry, after, is_end))
    return std::nullopt;
  const std::string_view line = name_of(*entry);
  const std::size_t tab = line.find("\t[");
  KernelSymbol symbol{.function = std::string(line.substr(0, tab))};
  if (tab != std::string_view::npos) symbol.module = line.substr(tab + 2, line.size() - tab - 3);
  return symbol;
}

std::optional<std::uint64_t> Kallsyms::address_of(std::string_view name) const {
  const auto found =
      std::ranges::find_if(entries_, [&](const Entry& entry) { return name_of(entry) == name; });
  return found == entries_.end() ? std::nullopt : std::optional(found->address);
}

}  // namespace flamewright
