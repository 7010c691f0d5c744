#include "analyzer/runtimes/v8/builtins.hpp"

#include <array>

namespace flamewright::v8 {
namespace {

constexpr std::string_view kBuiltinPrefix = "Builtins_";
constexpr std::size_t kMostUnnamedAddresses = 200'000;

constexpr auto kLibraryPrefixes = std::to_array<std::string_view>(
    {"Array",           "Atomics",        "BigInt",      "DataView",     "Date",    "Error",
     "FindOrderedHash", "Global",         "Iterator",    "Json",         "Map",     "Math",
     "Number",          "Object",         "Promise",     "Proxy",        "Reflect", "RegExp",
     "RunMicrotasks",   "SetConstructor", "SetIterator", "SetPrototype", "String",  "Symbol",
     "TypedArray",      "Wasm",           "Weak"});

BuiltinKind kind_by_name(std::string_view name) {
  if (name.starts_with("InterpreterEntryTrampoline")) return BuiltinKind::interpreter;
  const auto starts = [&](std::string_view prefix) { return name.starts_with(prefix); };
  return !name.ends_with("Handler") && std::ranges::any_of(kLibraryPrefixes, starts) ? BuiltinKind::library
                                                                                     : BuiltinKind::plumbing;
}

}  // namespace

bool is_generated(const UserFrame& frame) {
  return frame.code.source == nullptr || frame.code.source->path() == kJitModule;
}

void Builtins::start_sample(const SampleEvent& sample, UserStack& stack) {
  thread_ = sample.tid;
  time_ = sample.time;
  const auto in_binary = std::ranges::find_if(stack.frames, [&](const UserFrame& frame) {
    return binary_.holds(frame.pc) && frame.code.source != nullptr && frame.code.source->path() == path_;
  });
  source_ = in_binary == stack.frames.end() ? nullptr : in_binary->code.source;
  if (source_ == nullptr) return;
  bias_ = in_binary->pc - in_binary->code.address;
  for (UserFrame& frame : stack.frames) {
    if (is_generated(frame)) {
      frame.code = find(frame.pc).value_or(frame.code);
    } else if (!binary_.holds(frame.pc) && kind_of(frame.code) != BuiltinKind::none) {
      copies_.learn(thread_, time_, frame.pc, {frame.code.address + bias_, 1});
    }
  }
}

std::optional<CodeAddress> Builtins::find_in_new_copy(std::uint64_t address) {
  if (source_ == nullptr) return std::nullopt;
  if (!named_) named_ = read_symbols();
  const AddressSpan first = named_->empty() ? binary_ : named_->front().span;
  const AddressSpan last = named_->empty() ? binary_ : named_->back().span;
  copies_.learn(thread_, time_, address, {first.start, last.start + last.size - first.start});
  return find(address);
}

std::vector<Builtins::Named> Builtins::read_symbols() {
  std::vector<Named> named;
  for (const TargetSymbol& symbol : target_.symbols(kBuiltinPrefix, SymbolScope::all)) {
    if (symbol.name.starts_with(kBuiltinPrefix))
      named.push_back(
          {symbol.span, kind_by_name(std::string_view(symbol.name).substr(kBuiltinPrefix.size()))});
  }
  std::ranges::stable_sort(named, {}, [](const Named& one) { return one.span.start; });
  return named;
}

BuiltinKind Builtins::kind_at(std::uint64_t address) {
  if (!binary_.holds(address)) return BuiltinKind::none;
  if (!named_) named_ = read_symbols();
  if (named_->empty()) {
    // Unlike compiled C++, builtins have no unwind tables.
    if (unnamed_.size() == kMostUnnamedAddresses) unnamed_.clear();
    const auto [known, is_new] = unnamed_.try_emplace(address);
    if (is_new) known->second = target_.function_at(address).size == 0;
    return known->second ? BuiltinKind::unnamed : BuiltinKind::none;
  }
  const auto after =
      std::ranges::upper_bound(*named_, address, {}, [](const Named& named) { return named.span.start; });
  return after != named_->begin() && std::prev(after)->span.holds(address) ? std::prev(after)->kind
                                                                           : BuiltinKind::none;
}

bool Builtins::holds(std::int32_t thread, std::uint64_t address) {
  return kind_at(copies_.original(thread, address)) != BuiltinKind::none;
}

BuiltinKind Builtins::kind_of(const CodeAddress& code) {
  return code.source != nullptr && code.source == source_ ? kind_at(code.address + bias_) : BuiltinKind::none;
}

std::optional<CodeAddress> Builtins::find(std::uint64_t address) {
  if (source_ == nullptr || !holds(thread_, address)) return std::nullopt;
  return CodeAddress{source_, copies_.original(thread_, address) - bias_};
}

}  // namespace flamewright::v8
