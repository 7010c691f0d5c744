#include "analyzer/resolve/symbols/kernel_code.hpp"

#include <algorithm>

namespace flamewright {

std::vector<SymbolizedAddress> KernelCode::name(std::span<const std::uint64_t> addresses) {
  std::vector<SymbolizedAddress> names(addresses.size());
  for (std::size_t index = 0; names_ != nullptr && index < addresses.size(); ++index) {
    auto symbol = names_->find(addresses[index]);
    if (!symbol) continue;
    // The padding before a function: what looked like a return address was its interrupted first instruction.
    if (symbol->function.starts_with("__pfx_")) symbol->function.erase(0, std::string_view("__pfx_").size());
    names[index].frames.push_back({.function = std::move(symbol->function)});
    if (!symbol->module.empty()) names[index].module = "[" + symbol->module + "]";
  }
  return names;
}

bool KernelCode::is_leaving_program(std::span<const std::uint64_t> chain) const {
  return names_ != nullptr && std::ranges::any_of(chain, [&](std::uint64_t address) {
           const auto symbol = names_->find(address - 1);
           if (!symbol) return false;
           const std::string_view name =
               std::string_view(symbol->function).substr(0, symbol->function.find('.'));
           return name == "do_exit" || name == "do_execveat_common" || name == "bprm_execve" ||
                  name == "load_elf_binary";
         });
}

}  // namespace flamewright
