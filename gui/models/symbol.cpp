#include "gui/models/symbol.hpp"

#include <algorithm>

#include "analyzer/diff/stable_name.hpp"

namespace flamewright::gui {

std::optional<FunctionId> find_function(const FunctionTable& functions, const Symbol& symbol) {
  if (const auto exact = functions.find(symbol.name, symbol.kind)) return exact;
  // Functions are in order of name, so one that differs only towards its end is near.
  constexpr std::ptrdiff_t kReach = 16;
  const std::span<const Function> all = functions.all();
  const std::string wanted = stable_name(symbol.name);
  const auto near = std::ranges::lower_bound(all, wanted, {}, &Function::name) - all.begin();
  for (auto index = std::max(near - kReach, std::ptrdiff_t{0});
       index < std::min(near + kReach, std::ssize(all)); ++index) {
    if (all[index].kind == symbol.kind && stable_name(all[index].name) == wanted)
      return static_cast<FunctionId>(index);
  }
  return std::nullopt;
}

}  // namespace flamewright::gui
