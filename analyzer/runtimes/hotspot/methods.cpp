#include "analyzer/runtimes/hotspot/methods.hpp"

#include "analyzer/resolve/symbols/demangle.hpp"
#include "analyzer/runtimes/hotspot/fields.hpp"

namespace flamewright::hotspot {
namespace {

constexpr std::size_t kLongestSymbol = 2048;
constexpr std::uint64_t kLongestLineTable = 256 << 10;

// Each entry adds to the bci and the line: with five and three bits of a byte, or with two numbers.
std::vector<JavaMethod::Line> decode_lines(CompressedStream stream) {
  constexpr std::uint8_t kTwoNumbers = 0xff;
  std::vector<JavaMethod::Line> lines;
  JavaMethod::Line line;
  while (const std::uint8_t first = stream.byte()) {
    line.first_bci += first == kTwoNumbers ? stream.signed_number() : first >> 3U;
    line.number += first == kTwoNumbers ? stream.signed_number() : first & 7U;
    lines.push_back(line);
  }
  std::ranges::stable_sort(lines, {}, &JavaMethod::Line::first_bci);
  return stream.ok() ? lines : std::vector<JavaMethod::Line>();
}

}  // namespace

SourceFrame JavaMethod::frame_at(std::uint32_t bci) const {
  const auto next = std::ranges::upper_bound(lines, bci, {}, &Line::first_bci);
  return {name, file, bci < bytecode.size && next != lines.begin() ? std::prev(next)->number : 0};
}

JavaMethod* Methods::find(std::uint64_t address, std::int64_t now) {
  const auto known = entries_.find(address);
  JavaMethod* method = known == entries_.end() ? nullptr : &known->second.method;
  if (method != nullptr && !unloading_.needs_check(method->freshness, now)) return method;
  const auto identity = identify(address, now);
  if (!identity) {
    const bool is_gone = target_.last_failure() == ReadFailure::process_gone;
    return method != nullptr && is_gone && unloading_.outlasts_process(method->freshness, now) ? method
                                                                                               : nullptr;
  }
  if (method == nullptr || *identity != known->second.identity) return read(address, *identity, now);
  method->freshness.checked = now;
  return method;
}

JavaMethod* Methods::read(std::uint64_t address, const Identity& identity, std::int64_t now) {
  auto method = read_method(identity);
  if (!method) return nullptr;
  const auto [entry, is_new] = entries_.try_emplace(address);
  const bool is_suspect =
      unloading_.may_have_freed_since(now) || (!is_new && entry->second.method.freshness.was_in_use(now));
  method->freshness = {now, is_suspect ? std::optional(time_of_read(target_, now)) : std::nullopt};
  entry->second = {identity, std::move(*method)};
  return &entry->second.method;
}

const Methods::Pool& Methods::pool_at(std::uint64_t address, std::int64_t now) {
  const auto [entry, is_new] = pools_.try_emplace(address);
  Pool& pool = entry->second;
  if (!pool.holder.empty() && nanos_between(now, pool.checked) <= kBetweenChecks) return pool;
  pool = {.checked = now};
  if (const auto header = target_.bytes(address, layout_.pool.bytes)) {
    pool.cache = field(*header, layout_.pool.cache);
    pool.length = field<std::uint32_t>(*header, layout_.pool.length);
    if (const std::uint64_t index = field<std::uint16_t>(*header, layout_.pool.file_index))
      pool.file = address + layout_.pool.bytes + 8 * index;
    const auto name = target_.value<std::uint64_t>(field(*header, layout_.pool.holder) + layout_.klass.name);
    if (name) pool.holder = read_symbol(*name);
  }
  if (is_new) bytes_held_ += sizeof pool + pool.holder.size();
  return pool;
}

std::optional<Methods::Identity> Methods::identify(std::uint64_t address, std::int64_t now) {
  const auto& at = layout_.const_method;
  const auto const_method = target_.value<std::uint64_t>(address + layout_.method.const_method);
  const auto header = const_method ? target_.bytes(*const_method, at.bytes) : std::nullopt;
  if (!header) return std::nullopt;
  const std::uint64_t constants = field(*header, at.constants);
  const std::uint64_t name_index = field<std::uint16_t>(*header, at.name_index);
  const Pool& pool = pool_at(constants, now);
  if (pool.holder.empty() || name_index == 0 || name_index >= pool.length) return std::nullopt;
  return Identity{.const_method = *const_method,
                  .pool_cache = pool.cache,
                  .name = constants + layout_.pool.bytes + 8 * name_index,
                  .file = pool.file,
                  .words = field<std::uint32_t>(*header, at.words),
                  .code_size = field<std::uint16_t>(*header, at.code_size),
                  .has_lines = (field<std::uint8_t>(*header, at.flags) & 1) != 0,
                  .holder = pool.holder};
}

std::optional<JavaMethod> Methods::read_method(const Identity& identity) {
  const auto constant = [&](std::uint64_t slot) {
    const auto symbol = target_.value<std::uint64_t>(slot);
    return symbol ? read_symbol(*symbol) : std::string();
  };
  const std::string name = constant(identity.name);
  const std::uint64_t size = std::uint64_t{8} * identity.words;
  const std::uint64_t lines_at = layout_.const_method.bytes + identity.code_size;
  if (name.empty() || name.find_first_of("./;[") != std::string::npos || size < lines_at) return std::nullopt;

  JavaMethod method{.name = java_class_name(identity.holder) + "." + name,
                    .bytecode = {identity.const_method + layout_.const_method.bytes, identity.code_size},
                    .pool_cache = identity.pool_cache};
  if (const std::string file = identity.file != 0 ? constant(identity.file) : ""; !file.empty())
    method.file = identity.holder.substr(0, identity.holder.rfind('/') + 1) + file;
  if (identity.has_lines) {
    const auto table =
        target_.bytes(identity.const_method + lines_at, std::min(size - lines_at, kLongestLineTable));
    if (!table) return std::nullopt;
    method.lines = decode_lines({*table, 0, layout_.version});
  }
  bytes_held_ += sizeof(Entry) + 2 * method.name.size() + method.file.size() +
                 4 * sizeof(JavaMethod::Line) * method.lines.size();
  return method;
}

// Empty for what is no name.
std::string Methods::read_symbol(std::uint64_t address) {
  // Most fit in one read, unless the memory ends there.
  constexpr std::size_t kUsualSize = 128;
  auto start = target_.bytes(address, layout_.symbol.body + kUsualSize);
  if (!start) start = target_.bytes(address, layout_.symbol.body);
  if (!start) return {};
  const std::size_t length = field<std::uint16_t>(*start, layout_.symbol.length);
  if (length > kLongestSymbol) return {};
  std::string text = start->substr(layout_.symbol.body, length);
  if (text.size() < length) text = target_.bytes(address + layout_.symbol.body, length).value_or("");
  return std::ranges::any_of(text, [](unsigned char byte) { return byte < ' '; }) ? std::string() : text;
}

}  // namespace flamewright::hotspot
