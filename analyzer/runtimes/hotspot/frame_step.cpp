#include "analyzer/runtimes/hotspot/frame_step.hpp"

#include "analyzer/base/setting.hpp"
#include "analyzer/runtimes/hotspot/callers.hpp"

namespace flamewright::hotspot {
namespace {

constexpr std::string_view kInexactCaveat =
    "Within compiled Java code, the line and the inlined methods are those of the next call or safepoint, so "
    "a small inlined method may be charged to its caller or a neighbour. For exact attribution, start the "
    "JVM with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.";
constexpr std::string_view kContinuationCaveat =
    "A Java virtual thread had its outer frames on the heap, so its stack lacks them.";
constexpr std::string_view kDeoptimizationCaveat =
    "The JVM was rebuilding Java frames to deoptimize them, so the stack ends there.";
const std::string& chain_caveat() {
  static const std::string text = fmt::format(
      "Frame pointers do not tell which method Java's interpreter ran, so those frames are marked [java]. "
      "Record with {}, and a {} that holds the stack.",
      Setting::unwind_by_tables, Setting::max_stack);
  return text;
}

// How far below rbp an interpreted frame keeps these.
constexpr std::uint64_t kSenderSpSlot = 8, kMethodSlot = 24, kPoolCacheSlot = 48, kBytecodeSlot = 64;

// `pc` is a return address, or else the next instruction to run.
JavaFrame name_nmethod(Jvm& jvm, Blob& blob, std::uint64_t pc, bool is_return_address, std::int64_t now,
                       std::optional<std::uint64_t> return_reached = {}) {
  JavaFrame frame;
  const DebugInfo::PcDesc* place = blob.debug.at_or_after(is_return_address ? pc : pc + 1);
  if (blob.kind == BlobKind::compiled && !jvm.describes_every_instruction &&
      !(is_return_address && blob.debug.describes(pc))) {
    frame.caveat = kInexactCaveat;
    // What lies beyond the return are slow paths, which say nothing of this one.
    if (place != nullptr && return_reached >= pc && place->pc > return_reached) place = nullptr;
  }
  if (!blob.freshness.is_in_doubt(now)) frame.name = jvm.names.compiled(blob, place, now);
  return frame;
}

JavaFrame name_stub(Jvm& jvm, Blob& blob, std::uint64_t pc, std::int64_t now) {
  if (blob.freshness.is_in_doubt(now)) return {};
  const CodeAddress name = pc == jvm.call_stub_return ? jvm.names.call_stub() : jvm.names.stub(blob, pc);
  return {.name = name,
          .only_passes_control = blob.kind == BlobKind::adapter || jvm.names.is_call_stub(name)};
}

class FrameStep {
 public:
  FrameStep(Jvm& jvm, const WalkPosition& position, Blob& blob)
      : jvm_(jvm),
        position_(position),
        blob_(blob),
        pc_(position.registers[Register::ip]),
        now_(position.sample.time),
        state_(position.registers, position.memory),
        search_(jvm, position, blob) {}

  JavaFrame take() {
    JavaFrame frame = blob_.is_nmethod()                    ? from_nmethod()
                      : blob_.kind == BlobKind::interpreter ? from_interpreter()
                                                            : from_stub();
    if (!frame.caller) frame.missed = search_.missed();
    return frame;
  }

 private:
  using Part = InterpreterMap::Part;

  static JavaFrame called_by(JavaFrame frame, const CallerSearch::Caller& caller) {
    frame.caller = caller;
    return frame;
  }

  JavaFrame passing_control(std::string name, const CallerSearch::Caller& caller) {
    return {.name = jvm_.names.stub(std::move(name)), .only_passes_control = true, .caller = caller};
  }

  JavaFrame from_nmethod() {
    if (blob_.is_deopt_handler(pc_)) {
      const auto original = state_.load(position_.registers[Register::sp] + blob_.original_pc_offset);
      const bool is_known = original && blob_.code.holds(*original);
      return called_by(is_known ? name_nmethod(jvm_, blob_, *original, true, now_) : JavaFrame(),
                       search_.of_whole_frame());
    }
    if (position_.is_return_address && blob_.debug.describes(pc_) && blob_.call_before(jvm_.target, pc_)) {
      if (const auto caller = search_.of_whole_frame())
        return called_by(name_nmethod(jvm_, blob_, pc_, true, now_), caller);
    }
    // After its own code, a method has exception handlers, and jumps through which it calls the interpreter.
    if (blob_.kind == BlobKind::compiled && pc_ >= blob_.stubs) {
      const auto caller = position_.is_return_address ? std::nullopt : search_.of_frameless();
      if (caller && blob_.code.holds((*caller)[Register::ip]))
        return passing_control("static call stub", caller);
      return called_by(name_nmethod(jvm_, blob_, pc_, false, now_), search_.of_whole_frame());
    }
    const auto caller = search_.of_nmethod();
    JavaFrame frame =
        name_nmethod(jvm_, blob_, pc_, position_.is_return_address, now_, search_.return_reached());
    // A frame that does not fit the code may be of other code that was there before.
    if (!caller && !search_.missed() && !blob_.debug.describes(pc_)) frame = {};
    return called_by(frame, caller);
  }

  JavaFrame from_interpreter() {
    if (!jvm_.interpreter &&
        (!jvm_.interpreter_tried || nanos_between(now_, *jvm_.interpreter_tried) > kLongestWait)) {
      jvm_.interpreter = InterpreterMap::read(jvm_.target, jvm_.layout);
      jvm_.interpreter_tried = now_;
    }
    if (!jvm_.interpreter) return {};
    const Part* part = jvm_.interpreter->part_at(pc_);
    if (part == nullptr) return from_interpreted_frame(false);
    switch (part->kind) {
      case Part::Kind::entry:
        return {.name = name_at_entry(state_[Register::bx]),
                .caller = search_.of_transition(part->span.start + part->span.size - 1)};
      case Part::Kind::set_up:
        return from_interpreted_frame(!position_.is_return_address);
      case Part::Kind::exit:
        return passing_control("Interpreter", search_.of_transition());
      default:
        return {.name = jvm_.names.stub(part->name), .caller = search_.of_transition()};
    }
  }

  std::optional<CodeAddress> name_at_entry(ThreadState::Word address) {
    JavaMethod* method = address ? jvm_.names.method(*address, now_) : nullptr;
    return method != nullptr ? std::optional(jvm_.names.interpreted(*method, 0)) : std::nullopt;
  }

  JavaFrame from_interpreted_frame(bool may_be_partial) {
    if (!state_[Register::bp]) return {};
    const std::uint64_t bp = *state_[Register::bp], pushed = bp - position_.registers[Register::sp];
    const auto slot = [&](std::uint64_t below) { return state_.load(bp - below); };
    if (may_be_partial && pushed < kBytecodeSlot) {
      return {.name = name_at_entry(pushed < kMethodSlot ? state_[Register::bx] : slot(kMethodSlot)),
              .caller = search_.of_interpreted(pushed < kSenderSpSlot ? state_[Register::r13]
                                                                      : slot(kSenderSpSlot))};
    }
    JavaFrame frame{.caller = search_.of_interpreted(slot(kSenderSpSlot).value_or(0))};
    JavaMethod* method = slot(kMethodSlot) ? jvm_.names.method(*slot(kMethodSlot), now_) : nullptr;
    if (method == nullptr || slot(kPoolCacheSlot) != method->pool_cache) return frame;
    // The slot is written only before calls, and r13 has other uses around them.
    std::uint64_t bytecode = state_[Register::r13].value_or(0);
    if (!method->bytecode.holds(bytecode)) bytecode = slot(kBytecodeSlot).value_or(0);
    if (method->bytecode.holds(bytecode)) {
      frame.name =
          jvm_.names.interpreted(*method, static_cast<std::uint32_t>(bytecode - method->bytecode.start));
    } else if (method->bytecode.size == 0) {
      frame.name = jvm_.names.interpreted(*method, 0);
    }
    return frame;
  }

  JavaFrame from_stub() {
    JavaFrame frame = name_stub(jvm_, blob_, pc_, now_);
    if (pc_ == jvm_.call_stub_return) return called_by(frame, search_.by_frame_pointer());
    switch (blob_.kind) {
      case BlobKind::adapter:
        return called_by(frame, search_.of_transition());
      case BlobKind::frameless:
        return called_by(frame, search_.of_frameless());
      case BlobKind::continuation:
        frame.caveat = kContinuationCaveat;
        return frame;
      case BlobKind::deoptimization: {
        // Once the compiled frame is gone, the interpreted ones in its place hold stale words until filled.
        const auto caller = position_.is_return_address ? search_.of_stub() : std::nullopt;
        const auto blob = caller ? jvm_.code_cache.find((*caller)[Register::ip], now_) : nullptr;
        if (blob && blob->is_nmethod()) return called_by(frame, caller);
        frame.caveat = kDeoptimizationCaveat;
        return frame;
      }
      default:
        return called_by(frame, search_.of_stub());
    }
  }

  Jvm& jvm_;
  const WalkPosition& position_;
  Blob& blob_;
  std::uint64_t pc_;
  std::int64_t now_;
  ThreadState state_;
  CallerSearch search_;
};

JavaFrame step_once(Jvm& jvm, const WalkPosition& position) {
  const auto blob = jvm.code_cache.find(position.registers[Register::ip], position.sample.time);
  return blob ? FrameStep(jvm, position, *blob).take() : JavaFrame();
}

}  // namespace

JavaFrame step_out(Jvm& jvm, const WalkPosition& position) {
  JavaFrame frame = step_once(jvm, position);
  // With the return address in a register, nothing of this frame is on the stack. The unwinder needs each
  // step to go up, so the sample counts for the caller.
  if (frame.caller && (*frame.caller)[Register::sp] <= position.registers[Register::sp] &&
      jvm.code_cache.holds((*frame.caller)[Register::ip]) && !position.is_return_address) {
    return step_once(jvm, {position.sample, position.memory, *frame.caller, true});
  }
  return frame;
}

JavaFrame frame_by_address(Jvm& jvm, std::uint64_t pc, bool is_return_address, std::int64_t now) {
  const auto blob = jvm.code_cache.find(pc, now);
  if (!blob) return {};
  if (blob->kind == BlobKind::interpreter) return {.caveat = chain_caveat(), .is_explained = true};
  if (!blob->is_nmethod()) return name_stub(jvm, *blob, pc, now);
  return name_nmethod(jvm, *blob, pc, is_return_address, now);
}

}  // namespace flamewright::hotspot
