#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "analyzer/base/setting.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/formats/events.hpp"
#include "analyzer/formats/folded/folded_stacks.hpp"
#include "analyzer/formats/inferno/inferno.hpp"
#include "analyzer/formats/inferno/names.hpp"
#include "analyzer/formats/input/scan.hpp"
#include "analyzer/formats/perf_script/perf_script.hpp"
#include "analyzer/formats/table.hpp"

namespace flamewright {
namespace {

std::string inferno_unknown_name(const perf_script::FrameLine& line, bool with_address) {
  if (line.blank_symbol) return " ";
  const std::string_view module = line.inlined          ? "inlined"
                                  : line.module.empty() ? "unknown"
                                                        : module_basename(line.module);
  return with_address ? fmt::format("[{} <{}>]", module, line.address) : fmt::format("[{}]", module);
}

Profile load_for_collapse(const std::string& path, const CollapseOptions& options, Observer& observer) {
  Input input = Input::open(path);
  const Format& format = format_of(input);
  const ReadOptions how{.threads = options.threads, .demangle = false};
  Reading reading(input, how, observer);
  if (format.read == read_perf_script) {
    read_perf_script_as(reading,
                        {[&](const auto& line) { return inferno_unknown_name(line, options.addresses); },
                         !has_modifiers(options.event)});
  } else {
    format.read(reading);
  }
  return std::move(reading).finish(format.name).profile;
}

MetricId collapsed_metric(const Profile& profile, const std::string& event) {
  if (event.empty()) return profile.default_metric();
  if (const auto found = find_event(profile, event)) return *found;
  const std::string& events = profile.metadata().event;
  throw Error({}, fmt::format("holds no event '{}'", event),
              events.empty()
                  ? fmt::format("It does not name its events: leave out {}.", Setting::collapsed_event)
                  : fmt::format("It has: {}.", events));
}

// Respells a profile's stacks. Some of the spelling depends on the thread.
class Collapser {
 public:
  Collapser(const Profile& profile, const CollapseOptions& options, FoldedStacks& folded)
      : profile_(profile),
        options_(options),
        folded_(folded),
        roots_(profile.threads().size()),
        respelled_(profile.stacks().size()) {
    for (auto& spellings : spellings_) spellings.resize(profile.frames().size());
  }

  // Empty when the stack has no code, which Inferno leaves out.
  std::optional<StackId> respell(StackId stack, ThreadId thread) {
    const StackTree& tree = profile_.stacks();
    const auto is_thread = [&](StackId node) {
      return thread != ThreadId::none && profile_.frame(tree.frame(node)).kind() == FrameKind::thread;
    };
    StackId node = stack;
    while (node != StackId::root && is_thread(node)) node = tree.parent(node);
    if (node == StackId::root) return std::nullopt;

    // Threads with one label spell their stacks alike.
    const std::optional<FrameId> root =
        thread == ThreadId::none ? std::nullopt : std::optional(root_label(thread));
    const bool java = profile_.string(profile_.thread(thread).name).starts_with("java");
    StackId respelled = StackId::root;
    pending_.clear();
    for (node = stack; node != StackId::root; node = tree.parent(node)) {
      const Respelled& known = respelled_[index_of(node)];
      if (known.stack != StackId::root && known.root == root) {
        respelled = known.stack;
        break;
      }
      pending_.push_back(node);
      if (!is_thread(node) && spelling_of(tree.frame(node), java).outermost) break;
    }
    for (; !pending_.empty(); pending_.pop_back()) {
      node = pending_.back();
      if (is_thread(node)) {
        respelled = folded_.stack(respelled, root_label(thread));
      } else {
        for (const FrameId label : spelling_of(tree.frame(node), java).labels)
          respelled = folded_.stack(respelled, label);
      }
      respelled_[index_of(node)] = {respelled, root};
    }
    return respelled;
  }

 private:
  struct Respelled {
    StackId stack = StackId::root;
    std::optional<FrameId> root;  // the label of the thread that it was spelled for
  };

  struct Spelling {
    std::vector<FrameId> labels;  // outermost first; empty until needed
    bool outermost = false;       // by --skip-after
  };

  FrameId root_label(ThreadId id) {
    std::optional<FrameId>& root = roots_[index_of(id)];
    if (root) return *root;
    const Thread& thread = profile_.thread(id);
    std::string text(profile_.string(thread.name));
    std::ranges::replace(text, ' ', '_');
    const bool pid_known = thread.pid != 0 || thread.process != StringId::empty;
    if (options_.with_pid || options_.with_tid) text += pid_known ? fmt::format("-{}", thread.pid) : "-?";
    if (options_.with_tid) text += fmt::format("/{}", thread.tid);
    return root.emplace(folded_.label(std::move(text)));
  }

  // Inferno goes by the module's name alone. It does not know those of BPF programs, and takes any other in
  // brackets for the kernel's. We keep that for "[[vdso]]", whose name shows what it is.
  std::string_view mark_for(const Frame& frame) const {
    const std::string_view module = profile_.string(profile_.module(frame.module).path);
    const bool from_perf = !profile_.metadata().event.empty();
    const bool passed_over =
        frame.type.inlined || module.starts_with("bpf_prog_") || (module.empty() && from_perf);
    const bool kernel = (frame.kind() == FrameKind::kernel && !passed_over) ||
                        profile_.string(frame.function).starts_with("[[vdso]");
    if (kernel) return options_.mark_kernel ? kind_suffix(FrameKind::kernel) : "";
    return frame.kind() == FrameKind::jit && options_.mark_jit ? kind_suffix(FrameKind::jit) : "";
  }

  const Spelling& spelling_of(FrameId id, bool java) {
    Spelling& spelling = spellings_[java ? 1 : 0][index_of(id)];
    if (!spelling.labels.empty()) return spelling;
    const Frame& frame = profile_.frame(id);
    const std::string name = inferno::mend_rust_name(profile_.string(frame.function));
    spelling.outermost = std::ranges::find(options_.skip_after, name) != options_.skip_after.end();
    // Java's perf maps write "caller->inlined".
    for (std::string_view rest = name;;) {
      const std::size_t arrow = frame.kind() == FrameKind::jit ? rest.find("->") : std::string_view::npos;
      std::string_view part = inferno::without_parameters(rest.substr(0, arrow));
      if (java && scan::contains(part, "/")) scan::take_prefix(part, "L");
      const std::string_view mark =
          spelling.labels.empty() ? mark_for(frame) : kind_suffix(FrameKind::inlined);
      spelling.labels.push_back(
          folded_.label(std::string(part).append(scan::contains(part, mark) ? "" : mark)));
      if (arrow == std::string_view::npos) return spelling;
      rest.remove_prefix(arrow + 2);
    }
  }

  const Profile& profile_;
  const CollapseOptions& options_;
  FoldedStacks& folded_;
  std::vector<std::optional<FrameId>> roots_;       // by thread
  std::array<std::vector<Spelling>, 2> spellings_;  // by frame, for other threads and for Java's
  std::vector<Respelled> respelled_;                // by stack
  std::vector<StackId> pending_;                    // of the stack at hand, innermost first
};

}  // namespace

void collapse(const std::string& path, const CollapseOptions& options, Observer& observer, Sink& sink) {
  const std::string name = input_name(path);
  const Profile profile = placing_errors(name, [&] { return load_for_collapse(path, options, observer); });
  const MetricId id = placing_errors(name, [&] { return collapsed_metric(profile, options.event); });
  const Metric& metric = profile.metric(id);
  const auto weights = profile.row_values(id);
  const auto counts = profile.row_values(metric.sample_count.value_or(id));
  FoldedStacks folded(1);
  folded.set_scale(0, metric.scale);
  Collapser collapser(profile, options, folded);
  std::int64_t stackless = 0;
  for (std::size_t row = 0; row < profile.row_count(); ++row) {
    if (counts[row] == 0 && weights[row] == 0) continue;
    if (const auto stack = collapser.respell(profile.row_stacks()[row], profile.row_threads()[row])) {
      folded.add(*stack, 0, weights[row]);
    } else {
      stackless += counts[row];
    }
  }
  if (stackless > 0) {
    observer.warn({name,
                   fmt::format("left out {} without a stack, as Inferno does", counted(stackless, "sample")),
                   fmt::format("{} keeps them, under their thread's name.", Setting::folded_output)});
  }
  std::move(folded).write(sink);
}

}  // namespace flamewright
