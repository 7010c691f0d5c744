#include "analyzer/runtimes/v8/frame_names.hpp"

#include <fmt/format.h>

namespace flamewright::v8 {
namespace {

constexpr std::string_view kNoPlace =
    "The source position in a compiled Node.js function was not found. Its frame has no line, and is charged "
    "for any functions inlined into it.";
constexpr std::string_view kOnlyCalls =
    "In code from its Maglev compiler, this Node.js keeps source positions only for calls. Other samples "
    "there have no line, and are charged to the function that others were inlined into. 'node --no-maglev' "
    "avoids that.";
constexpr std::string_view kUnseen =
    "Some Node.js functions were not read at the sample, and are shown as [javascript]. At most the "
    "innermost 800 are.";
constexpr std::string_view kNoLine =
    "Node.js had no table of lines for a function, or it could not be read, so its frame lacks the line.";

constexpr std::size_t kBytesPerName = 64;

}  // namespace

CodeAddress FrameNames::unreadable(UserStack& stack) {
  stack.add_caveat(fmt::format("Some Node.js functions have no name, and are shown as {}. {}", kModule,
                               explain(heap_.failure())));
  return compiled_->unreadable();
}

CodeAddress FrameNames::unseen(UserStack& stack) {
  stack.add_caveat(kUnseen);
  return compiled_->unreadable();
}

CodeAddress FrameNames::interpreted(const v8_frame& frame, UserStack& stack) {
  const std::pair<FunctionKey, std::uint32_t> key{functions_.key_of(frame.function),
                                                  std::uint32_t{frame.bytecode_offset}};
  if (const auto known = by_bytecode_offset_.find(key); known != by_bytecode_offset_.end())
    return known->second;
  const auto function = functions_.sampled(frame.function);
  if (!function) {
    unreadable(stack);
    return interpreted_->unreadable();
  }
  const SourceFrame place =
      places_.in_bytecode(*function, std::int64_t{key.second} + 1 - heap_.layout().bytecode_start);
  const CodeAddress name = interpreted_->intern({place});
  if (place.line != 0) return by_bytecode_offset_[key] = name;
  stack.add_caveat(kNoLine);
  return name;
}

CodeAddress FrameNames::compiled(const v8_frame& frame, CompiledCode& code, std::uint64_t address,
                                 UserStack& stack) {
  auto function = functions_.sampled(frame.function);
  if (!function) return unreadable(stack);
  if (code.function != function) {
    code.frames.clear();
    code.function = std::move(function);
    code.tables.reset();
  }
  return name_in(code, address, stack);
}

std::optional<CodeAddress> FrameNames::compiled_as_before(CompiledCode& code, std::uint64_t address,
                                                          UserStack& stack) {
  if (!code.tables || !functions_.code_of(*code.function)) return std::nullopt;
  return name_in(code, address, stack);
}

CodeAddress FrameNames::name_in(CompiledCode& code, std::uint64_t address, UserStack& stack) {
  if (const auto known = code.frames.find(address); known != code.frames.end()) return known->second;
  std::vector<SourceFrame> frames = places_.in_code(code, address);
  if (frames.empty()) {
    stack.add_caveat(code.tables && code.tables->has_only_calls ? kOnlyCalls : kNoPlace);
    return compiled_->intern({code.function->frame_at(-1)});
  }
  if (std::ranges::find(frames, 0U, &SourceFrame::line) != frames.end()) {
    stack.add_caveat(kNoLine);
    return compiled_->intern(std::move(frames));
  }
  ++compiled_names_;
  return code.frames[address] = compiled_->intern(std::move(frames));
}

CodeAddress FrameNames::entered(const v8_frame& frame, UserStack& stack) {
  const auto function = functions_.sampled(frame.function);
  if (!function) return unreadable(stack);
  const bool has_baseline_code = heap_.is(heap_.fields(frame.code, 8), heap_.layout().code_type);
  return (has_baseline_code ? compiled_ : interpreted_)->intern({function->frame_at(function->start)});
}

CodeAddress FrameNames::somewhere_in(const v8_frame& frame, UserStack& stack) {
  const auto function = functions_.sampled(frame.function);
  if (!function) return unreadable(stack);
  stack.add_caveat(kNoPlace);
  return compiled_->intern({function->frame_at(-1)});
}

std::size_t FrameNames::cache_bytes() const {
  return functions_.bytes_held() + places_.bytes_held() +
         (by_bytecode_offset_.size() + compiled_names_) * kBytesPerName;
}

void FrameNames::clear_caches() {
  functions_.clear();
  places_.clear();
  by_bytecode_offset_.clear();
  compiled_names_ = 0;
}

}  // namespace flamewright::v8
