#include "analyzer/runtimes/cpython/runtime.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/resolve/byte_cursor.hpp"
#include "analyzer/runtimes/cpython/code_cache.hpp"
#include "analyzer/runtimes/cpython/merge.hpp"
#include "analyzer/runtimes/cpython/native_code.hpp"
#include "analyzer/runtimes/walkers.h"

namespace flamewright::cpython {
namespace {

constexpr std::string_view kUnsupported =
    "This build is not supported: the releases of CPython 3.9 to 3.15 are. From 3.12, PYTHONPERFSUPPORT=1 "
    "names its functions.";
constexpr std::string_view kNotWalked =
    "They are read only with BPF, and from the moment that the recorder has seen the interpreter start.";
constexpr std::string_view kNotLinked =
    "The interpreter's chain of frames was being changed, or belongs to another greenlet.";

std::pair<std::vector<cpython_frame>, ObjectCopies> parse(std::span<const std::byte> data) {
  std::vector<cpython_frame> frames;
  ObjectCopies copies;
  const std::string_view bytes(reinterpret_cast<const char*>(data.data()), data.size());
  for (ByteCursor cursor(bytes); !cursor.at_end();) {
    const auto frame = cursor.read<cpython_frame>();
    if (frame.code == 0 && frame.instruction == CPYTHON_COPY) {
      copies[frame.place] = cursor.take(frame.cookie);
      cursor.skip(-frame.cookie % 8);
    } else {
      frames.push_back(frame);
    }
  }
  return {std::move(frames), std::move(copies)};
}

class CPython final : public LanguageRuntime {
 public:
  explicit CPython(std::unique_ptr<Target> target)
      : target_(std::move(target)), layout_(layout_of(*target_)), native_(*target_) {
    if (layout_) codes_.emplace(*target_, *layout_, *scripts_);
  }

  SamplerSettings sampler_settings() const override {
    if (!layout_) return {};
    return {FW_CPYTHON_WALKER, std::string(reinterpret_cast<const char*>(&*layout_), sizeof(Layout))};
  }

  std::optional<RuntimeStep> step(const WalkPosition& position, UserStack& /*stack*/) override {
    if (position.in_file || (layout_ && layout_->minor < 12)) return std::nullopt;
    return native_.step_out_of_trampoline(position);
  }

  void finish(const SampleEvent& sample, UserStack& stack) override {
    std::vector<std::size_t> loops;
    for (std::size_t index = 0; index < stack.frames.size(); ++index) {
      if (stack.frames[index].pc != 0 && native_.is_evaluation_loop(stack.frames[index].pc))
        loops.push_back(index);
    }
    const bool was_walked = codes_ && sample.runtime_walker == FW_CPYTHON_WALKER;
    const std::vector<Evaluation> evaluations =
        was_walked ? decode(sample.runtime_data, stack)
                   : std::vector(loops.size(), Evaluation{{scripts_->unreadable()}});
    if (!was_walked && !loops.empty()) add_caveat(why_not_walked(), stack);
    // Frames that stand for no script, such as those of start-up, stay in view, as does the thread's root.
    if (was_walked && !evaluations.empty()) {
      const std::size_t roots = stack.quality == StackQuality::complete && !stack.frames.empty() ? 1 : 0;
      for (UserFrame& frame : std::span(stack.frames).first(stack.frames.size() - roots))
        frame.in_interpreter = frame.in_interpreter || native_.is_interpreter(frame.pc);
    } else {
      for (UserFrame& frame : stack.frames) frame.in_interpreter = false;
    }
    if (merge_stacks(evaluations, loops, scripts_->unreadable(), stack)) add_caveat(kNotLinked, stack);
  }

  std::size_t bytes_held() const override {
    return scripts_->bytes_held() + (codes_ ? codes_->bytes_held() : 0);
  }

 private:
  static void add_caveat(std::string_view cause, UserStack& stack) {
    stack.add_caveat(fmt::format("Python frames are shown as [python]. {}", cause));
  }

  std::string_view why_not_walked() const {
    if (!layout_) return kUnsupported;
    const bool is_refused =
        !target_->value<char>(layout_->runtime) && target_->last_failure() == ReadFailure::refused;
    return is_refused ? explain(ReadFailure::refused) : kNotWalked;
  }

  std::vector<Evaluation> decode(std::span<const std::byte> data, UserStack& stack) {
    std::vector<Evaluation> evaluations(1);
    bool has_end = false;
    const auto [frames, copies] = parse(data);
    for (const cpython_frame& frame : frames) {
      Evaluation& current = evaluations.back();
      if (frame.code != 0) {
        const std::optional<CodeAddress> code = codes_->frame(frame, copies);
        if (!code) add_caveat(explain(target_->last_failure()), stack);
        if (!code || code->source != nullptr) current.frames.push_back(code.value_or(scripts_->unreadable()));
        if (layout_->minor > 10) continue;
      } else if (frame.instruction == CPYTHON_ENTRY) {
        current.stack_address = frame.place;
      } else if (frame.instruction == CPYTHON_BROKEN || !current.frames.empty()) {
        // Every chain ends with an entry, but for the moment in which a generator is linked or unlinked.
        current.frames.push_back(scripts_->unreadable());
        add_caveat(kNotLinked, stack);
      }
      has_end = frame.code == 0 && frame.instruction == CPYTHON_END;
      if (current.frames.empty()) current.stack_address = 0;
      if (!current.frames.empty()) evaluations.emplace_back();
    }
    if (evaluations.back().frames.empty()) evaluations.pop_back();
    if (!has_end && !evaluations.empty()) {
      stack.quality = StackQuality::truncated;
      if (evaluations.back().stack_address == 0 && layout_->minor > 10)
        evaluations.back().stack_address = UINT64_MAX;
    }
    return evaluations;
  }

  std::unique_ptr<Target> target_;
  std::optional<Layout> layout_;
  NativeCode native_;
  std::shared_ptr<ScriptCode> scripts_ = std::make_shared<ScriptCode>("[python]", Runtime::script);
  std::optional<CodeCache> codes_;
};

}  // namespace

RuntimeKind runtime_kind() {
  return {"CPython", kEvaluationLoop,
          [](std::unique_ptr<Target> target) { return std::make_unique<CPython>(std::move(target)); }};
}

}  // namespace flamewright::cpython
