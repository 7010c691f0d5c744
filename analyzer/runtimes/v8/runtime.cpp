#include "analyzer/runtimes/v8/runtime.hpp"

#include <fmt/format.h>

#include "analyzer/base/setting.hpp"
#include "analyzer/runtimes/v8/script_stack.hpp"
#include "analyzer/runtimes/walkers.h"

namespace flamewright::v8 {
namespace {

constexpr std::size_t kMostCacheBytes = std::size_t{32} << 20;

const std::string& not_sampled() {
  static const std::string text = fmt::format(
      "Node.js functions are shown as [javascript], because only the BPF program can tell them apart. It is "
      "not used with {}, without the privileges for BPF, or just after a process starts.",
      Setting::no_bpf);
  return text;
}

class NodeRuntime final : public LanguageRuntime {
 public:
  explicit NodeRuntime(std::unique_ptr<Target> target) : target_(std::move(target)) {
    if (!layout_) {
      why_unnamed_ = fmt::format(
          "This build of Node.js, with {}, is not supported, so its functions are shown as {}. Start it with "
          "--perf-basic-prof, and record with {}.",
          version_name(*target_), kModule, Setting::no_runtimes);
    }
  }

  SamplerSettings sampler_settings() const override {
    if (!layout_) return {};
    return {FW_V8_WALKER, {reinterpret_cast<const char*>(&layout_->sampled), sizeof layout_->sampled}};
  }

  // Builtins drop arguments and jump into each other, which misleads a rule inferred from their instructions.
  std::optional<RuntimeStep> step(const WalkPosition& position, UserStack& /*stack*/) override {
    const Registers& registers = position.registers;
    if (!position.in_file || !registers.has(kFramePointer)) return std::nullopt;
    const std::int32_t thread = position.sample.tid;
    const std::uint64_t address = registers[Register::ip];
    // The deoptimizer has the frames that it rebuilds return to the start of a builtin, after padding.
    const bool was_planted = !builtins_.holds(thread, address - (position.is_return_address ? 1 : 0));
    if (was_planted && !builtins_.holds(thread, address)) return std::nullopt;
    const std::uint64_t frame = registers[kFramePointer];
    const auto saved = position.memory.word_at(frame), next = position.memory.word_at(frame + 8);
    // Past the end of the copy, the unwinder goes on with the kernel's chain.
    if (!saved || !next) return std::nullopt;
    Registers caller = registers;
    caller.set(kFramePointer, *saved);
    caller.set(Register::ip, *next);
    caller.set(Register::sp, frame + 16);
    return RuntimeStep{.caller = caller, .was_planted = was_planted};
  }

  void finish(const SampleEvent& sample, UserStack& stack) override {
    builtins_.start_sample(sample, stack);
    heap_.start_sample(sample.time);
    names_.start_sample(sample.tid);
    if (space_.bytes_held() + names_.cache_bytes() > kMostCacheBytes) {
      space_.clear();
      names_.clear_caches();
    }
    const bool has_scripts = layout_ && SampledFrames::are_in(sample)
                                 ? ScriptStack(sample, stack, builtins_, space_, names_).add_scripts()
                                 : mark_scripts(stack);
    if (has_scripts) mark_plumbing(stack.frames);
  }

  std::size_t bytes_held() const override {
    return builtins_.bytes_held() + space_.bytes_held() + names_.bytes_held();
  }

 private:
  // Returns whether there were any.
  bool mark_scripts(UserStack& stack) {
    bool found = false;
    for (UserFrame& frame : stack.frames) {
      const bool is_interpreted = builtins_.kind_of(frame.code) == BuiltinKind::interpreter;
      if (!is_interpreted && (frame.code.source == nullptr || !is_generated(frame))) continue;
      frame.code = names_.marker(is_interpreted ? Runtime::script : Runtime::jit);
      found = true;
    }
    if (found) stack.add_caveat(why_unnamed_);
    return found;
  }

  void mark_plumbing(std::span<UserFrame> frames) {
    const auto is_v8 = [&](std::size_t index) {
      const CodeSource* source = index < frames.size() ? frames[index].code.source : nullptr;
      return source != nullptr &&
             (source->path() == kModule || builtins_.kind_of(frames[index].code) != BuiltinKind::none);
    };
    for (std::size_t index = 0; index < frames.size(); ++index) {
      const BuiltinKind kind = builtins_.kind_of(frames[index].code);
      // Other assembly may lack unwind tables too, but is called from C.
      if (kind == BuiltinKind::interpreter || kind == BuiltinKind::plumbing ||
          (kind == BuiltinKind::unnamed && (is_v8(index - 1) || is_v8(index + 1))))
        frames[index].in_interpreter = true;
    }
  }

  std::unique_ptr<Target> target_;
  std::optional<Layout> layout_ = read_layout(*target_);
  std::string why_unnamed_{not_sampled()};
  Builtins builtins_{*target_};
  Heap heap_{*target_, layout_.value_or(Layout{})};
  CodeSpace space_{heap_};
  FrameNames names_{*target_, heap_, space_};
};

}  // namespace

RuntimeKind runtime_kind() {
  return {"node", "v8dbg_off_fp_function",
          [](std::unique_ptr<Target> target) { return std::make_unique<NodeRuntime>(std::move(target)); }};
}

}  // namespace flamewright::v8
