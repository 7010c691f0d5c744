#include "analyzer/runtimes/hotspot/counters.hpp"

#include "analyzer/runtimes/hotspot/fields.hpp"

namespace flamewright::hotspot {
namespace {

// One of the counters that jstat shows.
std::optional<std::uint64_t> perf_counter(Target& target, const Layout& layout, std::string_view name) {
  constexpr std::uint32_t kMostBytes = 256 << 10;
  const auto& at = layout.perf_data;
  const std::uint64_t start = target.value<std::uint64_t>(layout.variable.perf_data).value_or(0);
  if (start == 0) return std::nullopt;
  const std::uint32_t used = target.value<std::uint32_t>(start + at.used).value_or(0);
  const std::string data = target.bytes(start, std::min(used, kMostBytes)).value_or("");
  const std::string whole_name = std::string(name) + '\0';
  for (std::uint64_t entry = field<std::uint32_t>(data, at.first_entry); entry < data.size();) {
    const auto place = [&](std::uint64_t offset_at) {
      return entry + field<std::uint32_t>(data, entry + offset_at);
    };
    if (place(at.name) < data.size() && data.compare(place(at.name), whole_name.size(), whole_name) == 0)
      return start + place(at.value);
    if (place(at.entry_length) == entry) break;
    entry = place(at.entry_length);
  }
  return std::nullopt;
}

}  // namespace

Counters Counters::find(Target& target, const Layout& layout) {
  // From JDK 20 the collector frees code, in place of the sweeper.
  const auto sweeps =
      target.symbols(layout.version >= 20 ? "_ZN9CodeCache9_gc_epochE" : "_ZN14NMethodSweeper11_traversalsE",
                     SymbolScope::all);
  return {sweeps.empty() ? std::nullopt : std::optional(sweeps.front().span.start),
          perf_counter(target, layout, "java.cls.unloadedClasses")};
}

}  // namespace flamewright::hotspot
