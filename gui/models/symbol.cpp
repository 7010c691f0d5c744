#include "gui/models/symbol.hpp"

#include <algorithm>

#include "analyzer/base/text.hpp"
#include "analyzer/diff/stable_name.hpp"
#include "analyzer/query/short_name.hpp"
#include "analyzer/report/text_table.hpp"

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

QString plain_text(std::string_view bytes) {
  // Laying out a name of megabytes would freeze the window.
  constexpr std::size_t kLongestShown = 4000;
  return QString::fromStdString(elide(printable(bytes.substr(0, 4 * kLongestShown + 4)), kLongestShown));
}

QString brief_name(std::string_view name, std::size_t characters) {
  constexpr std::size_t kLongestParsed = 16'000;
  return QString::fromStdString(elide(printable(short_name(name.substr(0, kLongestParsed))), characters));
}

std::string format_share(double share) {
  return share > 0 && share < 0.0005 ? "<0.1%" : format_percent(share);
}

}  // namespace flamewright::gui
