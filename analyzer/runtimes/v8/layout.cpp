#include "analyzer/runtimes/v8/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

namespace flamewright::v8 {
namespace {

// The integers that a binary exports under a prefix.
class ExportedConstants {
 public:
  ExportedConstants(Target& target, std::string_view prefix) : target_(target) {
    for (const TargetSymbol& symbol : target.symbols(prefix, SymbolScope::exported))
      addresses_[symbol.name.substr(std::min(prefix.size(), symbol.name.size()))] = symbol.span.start;
  }

  // The first whose name starts thus, since names end with a type that changes between versions.
  std::optional<std::uint32_t> find(const std::string& start) const {
    const auto found = addresses_.lower_bound(start);
    if (found == addresses_.end() || !found->first.starts_with(start)) return std::nullopt;
    std::uint32_t value = 0;  // a zero takes no room in the file
    const std::string bytes = target_.read_file(found->second, sizeof value);
    if (bytes.size() == sizeof value) std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }
  std::uint32_t operator[](const std::string& start) const { return find(start).value_or(0); }

 private:
  Target& target_;
  std::map<std::string, std::uint64_t> addresses_;
};

// What the v8dbg_ symbols do not say. Only versions that were tested are listed.
struct Release {
  std::uint32_t major;
  std::uint32_t minor;
  std::uint32_t module_scope;
  std::uint32_t bytecode_positions;
  std::uint32_t code_data;
  bool positions_have_flags;
};

constexpr std::uint32_t kNoScopeType = 16;
constexpr std::array kReleases{
    Release{10, 2, kNoScopeType, 32, 16, false},  // Node.js 18
    Release{11, 3, kNoScopeType, 32, 16, false},  // 20
    Release{12, 4, 3, 24, 8, false},              // 22
    Release{13, 6, 5, 24, 8, false},              // 24
    Release{14, 1, 5, 24, 8, true},               // 25
    Release{14, 6, 5, 24, 8, true},               // 26
};

std::pair<std::uint32_t, std::uint32_t> version_of(Target& target) {
  const ExportedConstants version(target, "_ZN2v88internal7Version6m");
  return {version["ajor_E"], version["inor_E"]};
}

}  // namespace

std::string version_name(Target& target) {
  const auto [major, minor] = version_of(target);
  return fmt::format("V8 {}.{}", major, minor);
}

std::optional<Layout> read_layout(Target& target) {
  const auto version = version_of(target);
  const auto* release = std::ranges::find(
      kReleases, version, [](const Release& known) { return std::pair(known.major, known.minor); });
  const ExportedConstants constants(target, "v8dbg_");
  if (release == kReleases.end() || constants["TaggedSize"] != sizeof(std::uint64_t)) return std::nullopt;

  // The positions moved before the locals when the flags ceased to be a small integer.
  const std::uint32_t fixed_scope_words = constants["scopeinfo_idx_first_vars"];
  const bool has_fixed_positions = fixed_scope_words > 3;
  const std::uint32_t code_type = constants["type_Code__"];
  const std::uint32_t literals_index = constants.find("DeoptimizationDataLiteralArrayIndex").value_or(2);
  const std::uint32_t inlinings_index =
      constants.find("DeoptimizationDataInliningPositionsIndex").value_or(7);
  return Layout{
      .sampled = {.function_shared = constants["class_JSFunction__shared__"],
                  .has_trusted_data =
                      constants["class_SharedFunctionInfo__name_or_scope_info__"] > 16 ? 1U : 0U,
                  .scope_flags_shift = has_fixed_positions ? 0U : 32U,
                  .scope_locals = 8 * (1 + fixed_scope_words),
                  .module_scope = release->module_scope},
      .shared_type = constants["type_SharedFunctionInfo__"],
      .scope_type = constants["type_ScopeInfo__"],
      .script_type = constants["type_Script__"],
      .bytecode_type = constants["type_BytecodeArray__"],
      .table_type = constants.find("type_TrustedByteArray__").value_or(constants["type_ByteArray__"]),
      .code_type = code_type,
      .stream_type = constants.find("type_InstructionStream__").value_or(code_type),
      .scope_positions = has_fixed_positions ? 32U : 0U,
      .bytecode_start = constants["class_BytecodeArray__data__"],
      .bytecode_positions = release->bytecode_positions,
      .stream_start = constants.find("class_InstructionStream__instruction_start__")
                          .value_or(constants["class_Code__instruction_start__"]),
      .code_data = release->code_data,
      .code_flags = constants.find("class_Code__flags__").value_or(48),  // Node.js 20 lacks both
      .code_size = constants.find("class_Code__instruction_size__").value_or(56),
      .baseline_kind = constants["CodeKindBaseline"],
      .literals_index = literals_index,
      .shared_index = inlinings_index - 1,
      .inlinings_index = inlinings_index,
      .entries_index = inlinings_index + 4,
      .safepoint_count = release->major < 13 ? 0U : 4U,
      .positions_have_flags = release->positions_have_flags};
}

}  // namespace flamewright::v8
