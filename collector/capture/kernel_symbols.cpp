#include "collector/capture/kernel_symbols.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <bcc/bcc_proc.h>

#include <algorithm>
#include <fstream>

#include "collector/capture/bpf_sampler.hpp"
#include "collector/capture/machine.hpp"

namespace flamewright {

bool kernel_addresses_visible() {
  std::ifstream symbols("/proc/kallsyms");
  for (std::string line; std::getline(symbols, line);) {
    if (line.find(" T ") != std::string::npos) return !line.starts_with("00000000");
  }
  return false;
}

void LiveKernelNames::Table::add(std::string_view name, std::string_view module, std::uint64_t address) {
  if (name == "_etext") core_end = address;
  // The padding before each function, and labels that share its address.
  if (name.starts_with("__pfx_") || name.ends_with("_text_start") || name.ends_with("_text_end")) return;
  const auto intern = [this](std::string_view word) {
    const auto offset = static_cast<std::uint32_t>(text.size());
    text.append(word).push_back('\0');
    return offset;
  };
  const bool in_core = module.empty() || module == "kernel";
  entries.push_back({address, intern(name), in_core ? 0 : intern(module)});
}

LiveKernelNames::Table LiveKernelNames::read_table() {
  Table table;
  if (!kernel_addresses_visible()) return table;
  const auto on_symbol = [](const char* name, const char* module, std::uint64_t address, void* into) {
    static_cast<Table*>(into)->add(name, module, address);
  };
  if (bcc_procutils_each_ksym(on_symbol, &table) != 0) {
    // BCC serves only root, while the kernel may show its addresses to others too.
    const std::string listing = read_kernel_file("/proc/kallsyms");
    for (const absl::string_view line : absl::StrSplit(listing, '\n')) {
      const std::vector<std::string> words =
          absl::StrSplit(line, absl::ByAnyChar(" \t[]"), absl::SkipEmpty());
      std::uint64_t address = 0;
      if (words.size() < 3 || words[1].find_first_of("tTwW") != 0 || !absl::SimpleHexAtoi(words[0], &address))
        continue;
      table.add(words[2], words.size() > 3 ? words[3] : "", address);
    }
  }
  std::ranges::stable_sort(table.entries, {}, &Table::Entry::address);
  return table;
}

LiveKernelNames::LiveKernelNames() : table_(std::async(std::launch::async, read_table)) {}

std::optional<KernelSymbol> LiveKernelNames::find(std::uint64_t address) {
  constexpr std::uint64_t kLongestFunction = 256 << 10;
  const Table& table = table_.get();
  if (address >= table.core_end && bpf_ != nullptr) return bpf_->name_of(address);
  auto entry = std::ranges::upper_bound(table.entries, address, {}, &Table::Entry::address);
  if (entry == table.entries.begin() || address - (--entry)->address > kLongestFunction) return std::nullopt;
  // Of the names for one address the kernel uses the first.
  entry = std::ranges::lower_bound(table.entries, entry->address, {}, &Table::Entry::address);
  return KernelSymbol{table.text.c_str() + entry->name, table.text.c_str() + entry->module};
}

}  // namespace flamewright
