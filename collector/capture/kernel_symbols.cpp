#include "collector/capture/kernel_symbols.hpp"

#include <bcc/bcc_proc.h>

#include <algorithm>
#include <fstream>

#include "analyzer/resolve/kallsyms.hpp"
#include "collector/capture/bpf_sampler.hpp"
#include "collector/machine/files.hpp"

namespace flamewright {

bool kernel_addresses_visible() {
  std::ifstream symbols("/proc/kallsyms");
  for (std::string line; std::getline(symbols, line);) {
    if (line.find(" T ") != std::string::npos) return !line.starts_with("00000000");
  }
  return false;
}

void LiveKernelSymbolizer::Table::add(std::string_view name, std::string_view module, std::uint64_t address) {
  if (name == "_etext") core_end = address;
  if (name.ends_with("_text_start") || name.ends_with("_text_end")) return;  // labels on other functions
  // A function starts at its padding: one interrupted at its first instruction is looked up a byte earlier.
  if (name.starts_with("__pfx_")) name.remove_prefix(std::string_view("__pfx_").size());
  if (!entries.empty() && name == text.c_str() + entries.back().name) return;
  const auto intern = [this](std::string_view word) {
    const auto offset = static_cast<std::uint32_t>(text.size());
    text.append(word).push_back('\0');
    return offset;
  };
  const bool in_core = module.empty() || module == "kernel";
  entries.push_back({address, intern(name), in_core ? 0 : intern(module)});
}

LiveKernelSymbolizer::Table LiveKernelSymbolizer::read_table() {
  Table table;
  if (!kernel_addresses_visible()) return table;
  const auto on_symbol = [](const char* name, const char* module, std::uint64_t address, void* into) {
    static_cast<Table*>(into)->add(name, module, address);
  };
  if (bcc_procutils_each_ksym(on_symbol, &table) != 0) {
    table.without_bcc = std::make_unique<Kallsyms>(read_kernel_file("/proc/kallsyms") + "\n");
  }
  std::ranges::stable_sort(table.entries, {}, &Table::Entry::address);
  return table;
}

LiveKernelSymbolizer::LiveKernelSymbolizer() : table_(std::async(std::launch::async, read_table)) {}

std::string LiveKernelSymbolizer::remedy() const {
  if (!kernel_addresses_visible()) return KernelSymbolizer::remedy();
  return "That is code which the kernel made and did not name, such as a compiled seccomp or socket filter.";
}

std::optional<KernelSymbol> LiveKernelSymbolizer::find(std::uint64_t address) {
  constexpr std::uint64_t kLongestFunction = 256 << 10;
  const Table& table = table_.get();
  if (table.without_bcc) return table.without_bcc->find(address);
  if (address >= table.core_end && bpf_ != nullptr) return bpf_->name_of(address);
  auto entry = std::ranges::upper_bound(table.entries, address, {}, &Table::Entry::address);
  if (entry == table.entries.begin()) return std::nullopt;
  --entry;
  if (address - entry->address > kLongestFunction) return std::nullopt;
  // Of the names for one address the kernel uses the first, but that can be a system call's 32-bit name.
  const auto last = entry;
  entry = std::ranges::lower_bound(table.entries, last->address, {}, &Table::Entry::address);
  if (entry != last && table.text.compare(entry->name, 7, "__ia32_") == 0) ++entry;
  return KernelSymbol{table.text.c_str() + entry->name, table.text.c_str() + entry->module};
}

}  // namespace flamewright
