#include "analyzer/formats/json/firefox_frames.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "analyzer/base/setting.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/formats/kinds.hpp"
#include "analyzer/resolve/binary.hpp"
#include "analyzer/resolve/symbolize.hpp"

namespace flamewright::json {
namespace {

// Such a name stands for an address that has not been looked up.
std::optional<std::uint64_t> address_in(std::string_view name) {
  std::uint64_t address = 0;
  return name.starts_with("0x") && absl::SimpleHexAtoi(std::string(name), &address) ? std::optional(address)
                                                                                    : std::nullopt;
}

std::optional<Array> list_in(std::optional<Value> value) { return value ? value->as<Array>() : std::nullopt; }

}  // namespace

std::optional<Value> firefox_table(Value process, Value thread, std::string_view name) {
  if (const auto own = thread.find(name)) return own;
  return process.find("shared").value_or(process).find(name);
}

ModuleId FirefoxFrames::module_of(std::optional<Value> library) {
  if (!library) return ModuleId::none;
  const std::string_view path = text_member(*library, "path");
  return builder_.module(path.empty() ? text_member(*library, "name") : path,
                         absl::AsciiStrToLower(std::string(text_member(*library, "codeId"))));
}

FrameId FirefoxFrames::unnamed(std::optional<Value> library, std::uint64_t offset, FrameType type) {
  const ModuleId module = module_of(library);
  const std::string path(builder_.peek().string(builder_.peek().module(module).path));
  const auto [base, is_new] = bases_.try_emplace(module);
  const bool is_known = module != ModuleId::none && type.privilege == Privilege::user;
  if (is_new && is_known) {
    const bool has_id = builder_.peek().module(module).build_id != StringId::empty;
    FoundBinary found =
        has_id ? finder_.find(builder_.peek(), module, BinaryFinder::Need::symbols) : FoundBinary();
    if (found.elf) {
      const auto first = std::ranges::find(found.elf->segments(), Elf64_Word{PT_LOAD}, &Elf64_Phdr::p_type);
      if (first != found.elf->segments().end()) base->second = first->p_vaddr;
      const auto binary = std::make_shared<Binary>(path, found.elf, finder_.debug_search(), true);
      binary->set_found_at(std::move(found.path), 0);
      sources_.resize(std::max(sources_.size(), index_of(module) + 1));
      sources_[index_of(module)] = binary;
    } else if (!path.starts_with('[')) {
      missing_.insert(printable(module_basename(path)));
    }
  }
  return builder_.frame({.function = builder_.string(placeholder_name(path)),
                         .module = module,
                         .location = is_known ? builder_.location({base->second + offset}) : LocationId::none,
                         .type = type,
                         .unsymbolized = true});
}

// A location is an address in the process, a label, or "function (url:line:column)".
std::vector<FrameId> FirefoxFrames::read_gecko(Value table, const Column& strings, const Column& libraries) {
  static const RE2 kScript(R"((.*?) ?\(([a-z-]+:.*?|self-hosted):(\d{1,9})(?::\d+)?\)(?:\[\d+\])?)");
  std::map<std::uint64_t, Value> by_end;
  for (std::size_t row = 0; const auto library = libraries[row]; ++row)
    by_end[member<std::uint64_t>(*library, "end").value_or(0)] = *library;
  const Column locations(table, "location");
  std::vector<FrameId> frames;
  for (std::size_t row = 0; row < locations.size(); ++row) {
    const std::string location(strings.text(locations.index(row)));
    std::string name, file;
    std::uint32_t line = 0;
    if (const auto address = address_in(location)) {
      const auto holder = by_end.upper_bound(*address);
      const std::uint64_t start =
          holder == by_end.end() ? UINT64_MAX : member<std::uint64_t>(holder->second, "start").value_or(0);
      frames.push_back(
          *address < start || holder == by_end.end()
              ? unnamed(std::nullopt, 0, {})
              : unnamed(holder->second,
                        *address - start + member<std::uint64_t>(holder->second, "offset").value_or(0), {}));
    } else if (RE2::FullMatch(location, kScript, &name, &file, &line)) {
      if (name.empty()) name = fmt::format("(anonymous {}:{})", module_basename(file), line);
      frames.push_back(builder_.frame({.function = builder_.string(name),
                                       .file = builder_.string(file),
                                       .line = line,
                                       .type = {.runtime = Runtime::script}}));
    } else {
      frames.push_back(builder_.frame({.function = reading_.function_name(location)}));
    }
  }
  return frames;
}

std::vector<FrameId> FirefoxFrames::read(Value process, Value thread) {
  const auto table = [&](std::string_view name) { return firefox_table(process, thread, name); };
  const auto frame_table = table("frameTable"), functions = table("funcTable");
  const Column strings(list_in(table("stringArray") ? table("stringArray") : table("stringTable")));
  const Column libraries(list_in(thread.find("libs") ? table("libs") : process.find("libs")));
  if (!frame_table) throw invalid(kFirefoxFormat, "a thread has no table of frames");
  if (!functions) return read_gecko(*frame_table, strings, libraries);

  const Column function_of(frame_table, "func"), addresses(frame_table, "address"),
      lines(frame_table, "line"), inline_depths(frame_table, "inlineDepth"),
      category_of(frame_table, "category"), library_of(frame_table, "lib");
  const Column names(functions, "name"), is_script(functions, "isJS"), resources(functions, "resource"),
      files(functions, "fileName"), sources(functions, "source"), source_files(table("sources"), "filename");
  const Column resource_libraries(table("resourceTable"), "lib");
  const Column categories(member<Array>(process["meta"], "categories"));
  std::vector<FrameId> frames;
  for (std::size_t row = 0; row < function_of.size(); ++row) {
    const auto function = function_of.index(row);
    if (!strings[names.index(function)])
      throw invalid(kFirefoxFormat, fmt::format("frame {} has no function", row));
    const std::string_view name = strings.text(names.index(function));
    // The library has moved from the function's resource to the frame, as the file has to a table of sources.
    const auto library =
        libraries[library_of.size() > 0 ? library_of.index(row)
                                        : resource_libraries.index(resources.index(function))];
    const auto file =
        sources.size() > 0 ? source_files.index(sources.index(function)) : files.index(function);
    const ModuleId module = module_of(library);
    const auto category = categories[category_of.index(row)], script = is_script[function];
    FrameType type =
        FrameType::of(kind_of_module(builder_.peek().string(builder_.peek().module(module).path)));
    if (category && text_member(*category, "name") == "Kernel") type.privilege = Privilege::kernel;
    if (script && script->is(Tag::yes)) type.runtime = Runtime::script;
    type.inlined = inline_depths.index(row).value_or(0) > 0;
    if (const auto address = address_in(name)) {
      frames.push_back(unnamed(library, library ? addresses.index(row).value_or(*address) : 0, type));
      continue;
    }
    frames.push_back(builder_.frame({.function = reading_.function_name(name),
                                     .module = module,
                                     .file = builder_.string(strings.text(file)),
                                     .line = static_cast<std::uint32_t>(lines.index(row).value_or(0)),
                                     .type = type}));
  }
  return frames;
}

void FirefoxFrames::symbolize() {
  if (!sources_.empty()) {
    sources_.resize(builder_.peek().modules().size());
    builder_ =
        flamewright::symbolize(builder_.peek(), sources_, builder_.detail(), reading_.options.addresses);
  }
  if (missing_.empty()) return;
  reading_.caution("missing-binaries",
                   fmt::format("it has only addresses for {}, whose builds are not on this machine",
                               elide(fmt::to_string(fmt::join(missing_, ", ")), 200)),
                   fmt::format("Give their directory to {}, or save the profile from the Firefox Profiler.",
                               Setting::symbol_paths));
}

}  // namespace flamewright::json
