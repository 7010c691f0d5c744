#include "analyzer/runtimes/hotspot/vm_structs.hpp"

#include <algorithm>

#include "analyzer/runtimes/hotspot/fields.hpp"

namespace flamewright::hotspot {
namespace {

constexpr std::uint64_t kMostTableRows = 4096;
constexpr std::uint64_t kLongestTableRow = 256;

// Reads by whole pages, since the tables and their names are thousands of small, close pieces.
class PagedReader {
 public:
  explicit PagedReader(Target& target) : target_(target) {}

  // Shorter than `size` where memory can't be read.
  std::string bytes(std::uint64_t address, std::size_t size) {
    std::string result;
    while (result.size() < size) {
      const std::uint64_t at = address + result.size();
      const auto [page, is_new] = pages_.try_emplace(at / kPage);
      if (is_new && pages_.size() <= kMostPages)
        page->second = target_.bytes(at - at % kPage, kPage).value_or("");
      if (page->second.empty()) break;
      result.append(page->second, at % kPage, size - result.size());
    }
    return result;
  }

  std::string name(std::uint64_t address) {
    const std::string text = bytes(address, kLongestName);
    return text.substr(0, text.find('\0'));
  }

 private:
  static constexpr std::uint64_t kPage = 4096;
  static constexpr std::size_t kMostPages = 1024;
  static constexpr std::size_t kLongestName = 96;

  Target& target_;
  absl::flat_hash_map<std::uint64_t, std::string> pages_;
};

}  // namespace

std::optional<VmStructs> VmStructs::read(Target& target, std::span<const TargetSymbol> exported) {
  PagedReader memory(target);
  const auto variable = [&](const std::string& name) -> std::uint64_t {
    const auto symbol = std::ranges::find(exported, "gHotSpotVM" + name, &TargetSymbol::name);
    return symbol == exported.end() ? 0 : field(memory.bytes(symbol->span.start, 8), 0);
  };
  // Whether the table has rows, and ends as it should: with one that has no name.
  const auto each_row = [&](const std::string& table, const auto& take) {
    const std::uint64_t start = variable(table + "s"), stride = variable(table + "EntryArrayStride");
    const std::uint64_t name_at = variable(table + "EntryTypeNameOffset");
    for (std::uint64_t index = 0; index < kMostTableRows && stride <= kLongestTableRow; ++index) {
      const std::string row = memory.bytes(start + index * stride, stride);
      if (field(row, name_at) == 0) return index > 0 && row.size() == stride;
      take(memory.name(field(row, name_at)), row);
    }
    return false;
  };

  VmStructs structs;
  const std::uint64_t name_at = variable("StructEntryFieldNameOffset");
  const std::uint64_t is_static_at = variable("StructEntryIsStaticOffset");
  const std::uint64_t offset_at = variable("StructEntryOffsetOffset");
  const std::uint64_t address_at = variable("StructEntryAddressOffset");
  const std::uint64_t size_at = variable("TypeEntrySizeOffset");
  const auto add_field = [&](const std::string& type, std::string_view row) {
    structs.values_[type + "::" + memory.name(field(row, name_at))] =
        field(row, field<std::int32_t>(row, is_static_at) != 0 ? address_at : offset_at);
  };
  const auto add_type = [&](const std::string& type, std::string_view row) {
    structs.values_[type] = field(row, size_at);
  };
  if (!each_row("Struct", add_field) || !each_row("Type", add_type)) return std::nullopt;
  return structs;
}

std::optional<std::uint64_t> VmStructs::find(std::string_view name) const {
  const auto found = values_.find(std::string(name));
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> VmStructs::flags_on(Target& target, std::span<const std::string_view> names) const {
  PagedReader memory(target);
  const auto at = [&](std::string_view name) { return find(name).value_or(0); };
  const std::uint64_t start = field(memory.bytes(at("JVMFlag::flags"), 8), 0);
  const std::uint64_t count = std::min(field(memory.bytes(at("JVMFlag::numFlags"), 8), 0), kMostTableRows);
  const std::uint64_t stride = std::min(at("JVMFlag"), kLongestTableRow);
  const std::uint64_t name_at = at("JVMFlag::_name"), value_at = at("JVMFlag::_addr");
  std::vector<std::string> on;
  for (std::uint64_t index = 0; index < count; ++index) {
    const std::string row = memory.bytes(start + index * stride, stride);
    std::string name = memory.name(field(row, name_at));
    if (std::ranges::find(names, name) != names.end() && target.value<char>(field(row, value_at)) == 1)
      on.push_back(std::move(name));
  }
  return on;
}

}  // namespace flamewright::hotspot
