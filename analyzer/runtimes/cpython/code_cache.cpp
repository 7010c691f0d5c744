#include "analyzer/runtimes/cpython/code_cache.hpp"

#include "analyzer/runtimes/cpython/line_table.hpp"

namespace flamewright::cpython {
namespace {

constexpr std::size_t kMostCodeBytes = std::size_t{32} << 20;

}  // namespace

std::optional<CodeCache::Code> CodeCache::read(const cpython_frame& sampled, ObjectReader& objects,
                                               bool needs_lines) {
  const auto header = objects.code(sampled.code);
  if (!header || header->cookie != sampled.cookie) return std::nullopt;
  auto name = objects.string(header->name), file = objects.string(header->file);
  auto line_table = objects.bytes(header->line_table);
  auto qualified = header->qualified_name != 0 ? objects.string(header->qualified_name) : name;
  // It may have been freed meanwhile, and its strings used again.
  if (!name || !file || (!line_table && needs_lines) || !qualified || objects.code(sampled.code) != header)
    return std::nullopt;
  if (header->qualified_name == 0) qualified = qualified_names_.of(sampled, *name);
  // The cookie vouches only for the bare name. co_qualname is also stale after code.replace(co_name=...).
  if (!qualified->ends_with("." + *name)) qualified = std::move(name);
  return Code{{std::move(*qualified), std::move(*file), header->first_line}, std::move(line_table)};
}

std::optional<CodeAddress> CodeCache::frame(const cpython_frame& sampled, const ObjectCopies& copies) {
  if (bytes_held_ > kMostCodeBytes) {
    codes_.clear();
    bytes_held_ = 0;
  }
  const std::pair<std::uint64_t, std::uint32_t> key(sampled.code, sampled.cookie);
  auto known = codes_.find(key);
  if (known == codes_.end()) {
    std::optional<Code> code = read(sampled, objects_, true);
    if (!code) {
      // A long line table is not copied.
      ObjectReader copied = objects_.of_copies(copies);
      code = read(sampled, copied, false);
    }
    if (!code) return std::nullopt;
    bytes_held_ += sizeof(Code) + code->start.function.size() + code->start.file.size() +
                   code->line_table.value_or("").size();
    known = codes_.emplace(key, std::move(*code)).first;
  }
  Code& code = known->second;
  // From 3.13 such a frame checks what a constructor returns.
  if (code.start.function == "__init__" && code.start.file == "__init__") return CodeAddress{};
  const auto [entry, is_new] = code.by_instruction.try_emplace(sampled.instruction);
  if (is_new) {
    SourceFrame named = code.start;
    named.line =
        code.line_table ? line_at(*code.line_table, layout_.minor, code.start.line, sampled.instruction) : 0;
    entry->second = scripts_.intern({std::move(named)});
    bytes_held_ += sizeof *entry;
  }
  return entry->second;
}

}  // namespace flamewright::cpython
