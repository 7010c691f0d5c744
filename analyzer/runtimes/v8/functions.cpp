#include "analyzer/runtimes/v8/functions.hpp"

#include <fmt/format.h>

#include <charconv>

namespace flamewright::v8 {
namespace {

constexpr std::size_t kScriptSource = 8;
constexpr std::size_t kScriptLineOffset = 24;
constexpr std::size_t kLongestSource = std::size_t{32} << 20;
constexpr std::size_t kMostLines = std::size_t{2} << 20;
constexpr std::size_t kBytesPerEntry = 200;

std::vector<std::int32_t> line_starts_of(std::u16string_view source) {
  std::vector<std::int32_t> starts{0};
  for (std::size_t index = 0; index < source.size(); ++index) {
    const char16_t unit = source[index];
    if (unit == u'\n' || unit == u'\u2028' || unit == u'\u2029' ||
        (unit == u'\r' && !source.substr(index + 1).starts_with(u'\n'))) {
      if (starts.size() == kMostLines) return {};
      starts.push_back(static_cast<std::int32_t>(index + 1));
    }
  }
  return starts;
}

// ES modules are named by URLs.
std::string path_of(std::string_view name) {
  constexpr std::string_view kScheme = "file://";
  if (!name.starts_with(kScheme)) return std::string(name);
  name = name.substr(0, name.find_first_of("?#"));
  std::string path;
  for (std::size_t index = kScheme.size(); index < name.size(); ++index) {
    std::uint8_t byte = 0;
    const bool is_escape =
        name[index] == '%' && index + 2 < name.size() &&
        std::from_chars(&name[index + 1], &name[index + 2] + 1, byte, 16).ptr == &name[index + 2] + 1;
    path += is_escape ? static_cast<char>(byte) : name[index];
    if (is_escape) index += 2;
  }
  return path;
}

// As in a .cpuprofile that is read, so that the callbacks of one file stay apart.
std::string anonymous_name(const Function& function) {
  const SourceFrame start = function.frame_at(function.start);
  if (start.file.empty() || start.line == 0) return "(anonymous)";
  return fmt::format("(anonymous {}:{})", module_basename(start.file), start.line);
}

}  // namespace

SourceFrame Function::frame_at(std::int32_t character) const {
  const auto& starts = script->line_starts;
  if (!holds(character) || starts.empty()) return {name, script->file};
  const std::int64_t line =
      std::ranges::upper_bound(starts, character) - starts.begin() + script->lines_before;
  return {name, script->file, static_cast<std::uint32_t>(std::max<std::int64_t>(line, 0))};
}

std::shared_ptr<const Function> Functions::sampled(const v8_identity& identity) {
  if (auto known = recall(identity)) return known;
  const auto found = identify(identity.shared);
  return found && key_of(found->identity) == key_of(identity) ? read(*found) : nullptr;
}

std::shared_ptr<const Function> Functions::at(std::uint64_t shared) {
  const auto found = identify(shared);
  if (!found) return nullptr;
  auto known = recall(found->identity);
  return known ? known : read(*found);
}

std::optional<std::uint64_t> Functions::code_of(const Function& function) {
  const auto known = functions_.find(function.key);
  const auto found = known == functions_.end() ? std::nullopt : identify(known->second.shared);
  if (!found || key_of(found->identity) != function.key || heap_.is_closed()) return std::nullopt;
  return found->parts.code;
}

void Functions::clear() {
  functions_.clear();
  scripts_.clear();
  bytes_held_ = 0;
}

std::shared_ptr<const Function> Functions::recall(const v8_identity& identity) {
  const auto known = functions_.find(key_of(identity));
  if (known == functions_.end()) return nullptr;
  known->second.shared = identity.shared;
  return known->second.function;
}

std::optional<Functions::Found> Functions::identify(std::uint64_t shared) {
  Found found{.identity = {.shared = shared}};
  const v8_settings& settings = heap_.layout().sampled;
  if (v8_identify_script(&heap_, &settings, &found.identity, &found.parts) == 0) return std::nullopt;
  v8_identify_name(&heap_, &settings, &found.identity, &found.parts);
  return found;
}

std::shared_ptr<const Function> Functions::read(const Found& found) {
  const Layout& layout = heap_.layout();
  const auto& [identity, parts] = found;
  if (!heap_.is(heap_.fields(identity.shared, 8), layout.shared_type) ||
      !heap_.is(heap_.fields(parts.scope, 8), layout.scope_type))
    return nullptr;
  auto name = identity.name_check == 0 ? "" : heap_.text(parts.name);
  const auto script = name ? read_script(found) : nullptr;
  const Fields range = heap_.memory(
      layout.scope_positions != 0 ? parts.scope - 1 + layout.scope_positions : parts.after_names, 16);
  // The process ran on during those reads. Freed memory is reused from its start, so an object whose head is
  // still as it was has not been overwritten.
  const auto again = script ? identify(identity.shared) : std::nullopt;
  if (!name || !again || key_of(again->identity) != key_of(identity) || heap_.is_closed()) return nullptr;

  if (scripts_.try_emplace(script_key(identity), script).second)
    bytes_held_ += kBytesPerEntry + script->file.size() + script->line_starts.size() * sizeof(std::int32_t);
  Function function{key_of(identity), std::move(*name), script, range.small_integer(0),
                    range.small_integer(8)};
  if (function.name.empty()) function.name = anonymous_name(function);
  bytes_held_ += kBytesPerEntry + function.name.size();
  auto made = std::make_shared<const Function>(std::move(function));
  functions_[made->key] = {made, identity.shared};
  return made;
}

// V8 works out where lines end only when it has to, so they are counted in the source.
std::shared_ptr<const Script> Functions::read_script(const Found& found) {
  if (const auto known = scripts_.find(script_key(found.identity)); known != scripts_.end())
    return known->second;
  const Fields script = heap_.fields(found.parts.script, kScriptLineOffset + 8);
  if (!heap_.is(script, heap_.layout().script_type)) return nullptr;
  auto file = found.identity.file_check == 0 ? "" : heap_.text(found.parts.file);
  if (!file) return nullptr;
  const auto source = heap_.characters(script.at(kScriptSource), kLongestSource);
  // The collector may be moving the source, or have moved it meanwhile. Then the next sample tries again.
  if (heap_.was_moving() ||
      heap_.fields(found.parts.script, kScriptSource + 8).at(kScriptSource) != script.at(kScriptSource))
    return nullptr;
  return std::make_shared<const Script>(
      Script{path_of(*file), script.small_integer(kScriptLineOffset),
             source ? line_starts_of(*source) : std::vector<std::int32_t>{}});
}

}  // namespace flamewright::v8
