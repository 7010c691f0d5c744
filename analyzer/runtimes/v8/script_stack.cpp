#include "analyzer/runtimes/v8/script_stack.hpp"

#include <utility>

#include "analyzer/base/time.hpp"

namespace flamewright::v8 {
namespace {

// Code that no longer belongs to its frame is read again at once. This is for a function that is compiled
// anew to the same address.
constexpr std::uint64_t kMostCodeAge = kNanosPerSecond / 10;
constexpr std::uint64_t kInterpreterFrameBytes = 40;

}  // namespace

bool ScriptStack::add_scripts() {
  unwound_ = std::exchange(stack_.frames, {});
  stack_.frames.reserve(2 * unwound_.size());
  for (std::size_t index = 0; index < unwound_.size(); ++index) {
    if (is_generated(unwound_[index])) {
      add_generated(index);
    } else {
      add_native(index);
    }
  }
  return has_scripts_;
}

void ScriptStack::add_script(std::size_t index, CodeAddress code) {
  stack_.frames.push_back({code, unwound_[index].pc, unwound_[index].sp});
  has_scripts_ = true;
}

const v8_frame* ScriptStack::function_of(const CompiledCode& code) const {
  const auto frames = sampled_.all();
  const auto found =
      std::ranges::find_if(frames, [&](const v8_frame& frame) { return code.head.belongs_to(frame); });
  return found == frames.end() ? nullptr : &*found;
}

void ScriptStack::add_generated(std::size_t index) {
  const std::uint64_t address = unwound_[index].pc;
  const v8_frame* frame = sampled_.under(unwound_, index);
  // A search that fails is slow, and WebAssembly lies apart from all code that one can find.
  auto code =
      frame != nullptr || space_.may_hold(address) ? space_.at(address, time_, kMostCodeAge) : nullptr;
  const auto is_framed = [&] { return code && frame != nullptr && code->head.belongs_to(*frame); };
  if (code && !is_framed()) code = space_.at(address, time_, 0);
  if (is_framed()) return add_script(index, names_.compiled(*frame, *code, address, stack_));

  if (const auto builtin = code ? std::nullopt : builtins_.find_in_new_copy(address)) {
    unwound_[index].code = *builtin;
    return add_native(index);
  }
  if (!code || code->head.kind == CodeKind::other) {
    // With --interpreted-frames-native-stack, each function has a copy of the interpreter's entry.
    if (code && frame != nullptr && frame->bytecode_offset != 0)
      return add_script(index, names_.interpreted(*frame, stack_));
    // Regular expressions and WebAssembly are left to the perf map. They have frames of their own.
    if (frame == nullptr || code) stack_.frames.push_back(unwound_[index]);
    if (frame != nullptr) add_owner(*frame, index);
    return;
  }
  // Only the innermost function can lack a frame. It may have called a builtin that is to make one.
  const bool may_lack_frame = index <= 1 && !has_scripts_;
  const v8_frame* function = may_lack_frame ? function_of(*code) : nullptr;
  if (function != nullptr) {
    add_script(index, names_.compiled(*function, *code, address, stack_));
  } else if (frame == nullptr || may_lack_frame) {
    // The code was there before the sample, and has just been found unchanged.
    auto name = names_.compiled_as_before(*code, address, stack_);
    if (!name) name = sampled_.may_lack(unwound_, index) ? names_.unseen(stack_) : names_.unreadable(stack_);
    add_script(index, *name);
  }
  if (frame != nullptr) {
    add_owner(*frame, index);
  } else if (may_lack_frame) {
    add_builtin_caller(index);
  }
}

void ScriptStack::add_native(std::size_t index) {
  stack_.frames.push_back(unwound_[index]);
  const BuiltinKind kind = builtins_.kind_of(unwound_[index].code);
  const v8_frame* frame = sampled_.under(unwound_, index);
  if (kind == BuiltinKind::none) {
    // The registers that C++ saves can look like a JavaScript frame, so a return address must confirm it.
    if (frame != nullptr && index == 0 && unwound_[index].sp == 0) add_compiled_caller(*frame, index);
  } else if (frame != nullptr && frame->bytecode_offset != 0 &&
             (index != 0 || kind == BuiltinKind::interpreter)) {
    add_script(index, names_.interpreted(*frame, stack_));
  } else if (frame != nullptr) {
    add_owner(*frame, index);
  } else if (kind == BuiltinKind::interpreter && sampled_.may_lack(unwound_, index)) {
    add_script(index, names_.unseen(stack_));
  }
}

// Adds the function of a frame, when the instruction pointer is not in its code.
void ScriptStack::add_owner(const v8_frame& frame, std::size_t index) {
  if (add_compiled_caller(frame, index)) return;
  if (frame.bytecode_offset != 0 && !(is_generated(unwound_[index]) && index != 0))
    return add_script(index, names_.interpreted(frame, stack_));
  const bool is_being_made = frame.above_sp < kInterpreterFrameBytes && !is_generated(unwound_[index]);
  add_script(index, is_being_made ? names_.entered(frame, stack_) : names_.somewhere_in(frame, stack_));
}

bool ScriptStack::add_compiled_caller(const v8_frame& frame, std::size_t index) {
  for (const std::uint64_t next : sampled_.return_addresses(unwound_, index)) {
    const auto code = space_.may_hold(next) ? space_.at(next - 1, time_, kMostCodeAge) : nullptr;
    if (code && code->head.belongs_to(frame)) {
      add_script(index, names_.compiled(frame, *code, next - 1, stack_));
      return true;
    }
  }
  return false;
}

void ScriptStack::add_builtin_caller(std::size_t index) {
  for (const std::uint64_t next : sampled_.return_addresses(unwound_, index)) {
    if (const auto code = builtins_.find(next - 1)) {
      stack_.frames.push_back({*code, next - 1, unwound_[index].sp});
      return;
    }
  }
}

}  // namespace flamewright::v8
