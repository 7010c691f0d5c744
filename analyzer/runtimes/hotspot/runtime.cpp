#include "analyzer/runtimes/hotspot/runtime.hpp"

#include <fmt/format.h>

#include <array>

#include "analyzer/base/setting.hpp"
#include "analyzer/runtimes/hotspot/frame_step.hpp"

namespace flamewright::hotspot {
namespace {

constexpr std::string_view kExactFlag = "DebugNonSafepoints", kFramePointerFlag = "PreserveFramePointer";
// One that has taken a part of this is replaced between profiles, so only a hostile JVM should reach it.
constexpr std::size_t kMostBytes = std::size_t{256} << 20;
constexpr std::string_view kTooLargeCaveat =
    "Some Java frames are marked [java], since the JVM had too much code to keep track of.";
constexpr std::string_view kStartingCaveat =
    "Some Java frames are marked [java], since the JVM had not finished starting.";
const std::string& no_frame_pointers_caveat() {
  static const std::string text = fmt::format(
      "Compiled Java code keeps no frame pointers, so its callers are missing. Record with {}, or start the "
      "JVM with -XX:+PreserveFramePointer.",
      Setting::unwind_by_tables);
  return text;
}

std::string unreadable_caveat(ReadFailure failure) {
  return fmt::format("Some Java frames are marked [java]. {}", explain(failure));
}

std::string unsupported_caveat(int version) {
  const bool is_plausible = version > 8 && version < 100 && version != 17 && version != 21 && version != 25;
  return fmt::format("Java frames are marked [java], since {} is not supported: HotSpot 17, 21 and 25 are.",
                     is_plausible ? fmt::format("Java {}", version) : "this JVM");
}

class HotSpot final : public LanguageRuntime {
 public:
  explicit HotSpot(std::unique_ptr<Target> target) : target_(std::move(target)) {}

  std::optional<RuntimeStep> step(const WalkPosition& position, UserStack& stack) override {
    if (position.in_file || !can_read(position.sample.time) ||
        !jvm_->code_cache.holds(position.registers[Register::ip])) {
      return std::nullopt;
    }
    const JavaFrame frame = step_out(*jvm_, position);
    return RuntimeStep{name_of(frame, stack), frame.only_passes_control, frame.caller, frame.missed};
  }

  void finish(const SampleEvent& sample, UserStack& stack) override {
    bool follows_call_stub = false;
    for (UserFrame& frame : stack.frames) {
      if (frame.code.source != nullptr && frame.code.source->path() == kJitModule)
        name_unclaimed(sample, stack, frame);
      if (frame.code.source == code_.compiled.get()) {
        follows_call_stub = jvm_ && jvm_->names.is_call_stub(frame.code);
      } else if (follows_call_stub) {
        follows_call_stub = is_in_java_calls(frame.pc);
        frame.in_interpreter |= follows_call_stub;
      }
    }
  }

  std::size_t bytes_held() const override {
    return code_.compiled->bytes_held() + code_.interpreted->bytes_held() +
           (jvm_ ? jvm_->code_cache.bytes_taken() + jvm_->names.bytes_held() : 0);
  }

 private:
  CodeAddress name_of(const JavaFrame& frame, UserStack& stack) {
    if (!frame.caveat.empty()) stack.add_caveat(frame.caveat);
    if (frame.name) return *frame.name;
    if (!frame.is_explained) stack.add_caveat(unreadable_caveat(target_->last_failure()));
    return code_.compiled->unreadable();
  }

  // A frame in anonymous memory that step() has not named: the JVM can't be read, or the frame comes from a
  // chain of frame pointers.
  void name_unclaimed(const SampleEvent& sample, UserStack& stack, UserFrame& frame) {
    if (!can_read(sample.time)) {
      auto& unread = unread_[frame.code.source];
      if (!unread) unread = std::make_shared<UnreadCode>(*frame.code.source);
      frame.code.source = unread.get();
      return stack.add_caveat(obstacle_);
    }
    if (!jvm_->code_cache.holds(frame.pc)) return;
    const bool is_caller = &frame != stack.frames.data();
    const JavaFrame found =
        frame_by_address(*jvm_, is_caller ? frame.pc + 1 : frame.pc, is_caller, sample.time);
    frame.code = name_of(found, stack);
    frame.in_interpreter = found.only_passes_control;
    if (jvm_->keeps_frame_pointers) return;
    // Even a chain that reaches the thread's start may have passed over compiled frames.
    stack.add_caveat(no_frame_pointers_caveat());
    if (stack.quality == StackQuality::complete) stack.quality = StackQuality::incomplete;
  }

  bool is_in_java_calls(std::uint64_t pc) {
    if (!java_calls_) java_calls_ = target_->symbols("_ZN9JavaCalls", SymbolScope::all);
    return std::ranges::any_of(*java_calls_, [&](const TargetSymbol& one) { return one.span.holds(pc); });
  }

  bool can_read(std::int64_t now) {
    if (jvm_ && bytes_held() <= kMostBytes) return true;
    if (jvm_) {
      obstacle_ = kTooLargeCaveat;
      return false;
    }
    if (tried_ && nanos_between(now, *tried_) <= retry_after_) return false;
    tried_ = now;
    retry_after_ = std::min(2 * retry_after_, 16 * kLongestWait);
    obstacle_ = read_jvm();
    return jvm_ != nullptr;
  }

  // Returns the caveat that says why not, if it fails.
  std::string read_jvm() {
    const auto unless_unreadable = [&](std::string caveat) {
      const ReadFailure failure = target_->last_failure();
      const bool is_cause = failure == ReadFailure::refused || failure == ReadFailure::process_gone;
      return is_cause ? unreadable_caveat(failure) : std::move(caveat);
    };
    if (exported_.empty()) exported_ = target_->symbols("gHotSpotVM", SymbolScope::exported);
    const auto structs = VmStructs::read(*target_, exported_);
    if (!structs) return unless_unreadable(unsupported_caveat(0));
    const auto version_at = structs->find("Abstract_VM_Version::_vm_major_version");
    const int version = target_->value<int>(version_at.value_or(0)).value_or(0);
    const auto layout = Layout::of(*structs, version);
    if (!layout) return unless_unreadable(unsupported_caveat(version));

    // This is set after the flags, the heaps and the counters.
    const auto call_stub_return =
        target_->value<std::uint64_t>(layout->variable.call_stub_return).value_or(0);
    if (call_stub_return == 0) return unless_unreadable(std::string(kStartingCaveat));
    auto jvm = std::make_unique<Jvm>(*target_, *layout, Counters::find(*target_, *layout), code_);
    if (!jvm->code_cache.read_heaps()) return unless_unreadable(unsupported_caveat(0));
    jvm->call_stub_return = call_stub_return;
    jvm->library = target_->binary_span();
    for (const std::string& flag : structs->flags_on(*target_, std::array{kExactFlag, kFramePointerFlag}))
      (flag == kExactFlag ? jvm->describes_every_instruction : jvm->keeps_frame_pointers) = true;
    jvm_ = std::move(jvm);
    return {};
  }

  std::unique_ptr<Target> target_;
  JavaCode code_;
  absl::flat_hash_map<const CodeSource*, std::shared_ptr<UnreadCode>> unread_;  // by perf map
  std::unique_ptr<Jvm> jvm_;
  std::string obstacle_;  // why the JVM can't be read
  std::optional<std::int64_t> tried_;
  std::uint64_t retry_after_ = kBetweenChecks / 2;
  std::vector<TargetSymbol> exported_;
  std::optional<std::vector<TargetSymbol>> java_calls_;
};

}  // namespace

RuntimeKind runtime_kind() {
  return {"HotSpot", "gHotSpotVMStructs",
          [](std::unique_ptr<Target> target) { return std::make_unique<HotSpot>(std::move(target)); }};
}

}  // namespace flamewright::hotspot
