#include "analyzer/diff/cost_matrix.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "analyzer/base/error.hpp"
#include "analyzer/base/setting.hpp"

namespace flamewright {
namespace {

// One run's frames, as the comparison knows them.
class FrameTranslator {
 public:
  using ModuleKey = std::pair<std::string, FrameKind>;

  struct Translation {
    FrameId frame{};
    std::size_t module = 0;  // 0 for a frame that is not code
  };

  FrameTranslator(const Profile& source, NameMatcher& names)
      : source_(source), names_(names), translations_(source.frames().size()) {}

  const Translation& operator[](FrameId id) {
    std::optional<Translation>& known = translations_[index_of(id)];
    if (!known) known = translate(source_.frame(id));
    return *known;
  }

  const absl::flat_hash_map<ModuleKey, std::size_t>& modules() const { return modules_; }

 private:
  Translation translate(const Frame& frame) {
    if (!is_code(frame.kind())) return {names_.match(source_, frame)};
    const ModuleKey key(names_.module_name(source_, frame),
                        frame.kind() == FrameKind::kernel ? frame.kind() : FrameKind::user);
    return {names_.match(source_, frame), modules_.try_emplace(key, modules_.size() + 1).first->second};
  }

  const Profile& source_;
  NameMatcher& names_;
  std::vector<std::optional<Translation>> translations_;
  absl::flat_hash_map<ModuleKey, std::size_t> modules_;
};

struct OpenFrame {
  StackId stack{};  // in the merged tree
  StringId name{};  // in the run's profile
  std::int64_t self = 0;
};

}  // namespace

void RunCosts::add(std::size_t run, const Cost& cost, double weight_per_value) {
  if (cost.total == 0) return;
  entries_.push_back({run, static_cast<double>(cost.self) * weight_per_value,
                      static_cast<double>(cost.total) * weight_per_value});
}

void RunCosts::absorb(RunCosts& other) {
  entries_.insert(entries_.begin(), other.entries_.begin(), other.entries_.end());
  other.entries_.clear();
}

Presence RunCosts::presence(std::size_t base_count) const {
  if (entries_.empty()) return Presence::both;
  if (entries_.front().run >= base_count) return Presence::added;
  return entries_.back().run < base_count ? Presence::removed : Presence::both;
}

Series RunCosts::spread(double Entry::* cost, std::size_t run_count) const {
  Series weights(run_count);
  for (const Entry& entry : entries_) weights[entry.run] = entry.*cost;
  return weights;
}

void CostMatrix::check_metric(Side side, const Run& run) const {
  if (side == Side::base && runs.size() > runs.base_count)
    throw std::logic_error("a run of the base was added after one of the head");
  const auto others = runs.of(side);
  if (others.empty() || measure_alike(others.front().metric, run.metric)) return;
  throw Error(run.name,
              fmt::format("measures {} ({}), but {} on the same side measures {} ({})", run.metric.name,
                          run.metric.unit, others.front().name, others.front().metric.name,
                          others.front().metric.unit),
              fmt::format("Keep only repeats of one recording in a directory, or choose a metric with {}.",
                          Setting::metric));
}

void CostMatrix::add(Side side, const Profile& profile, const std::string& name) {
  Run run = describe_run(profile, name);
  const bool idle = run.complete || (keeps_idle_runs && run.metadata.duration > 0);
  if (run.total == 0 && !idle) {
    empty_runs.push_back(name);
    return;
  }
  check_metric(side, run);
  for (const Frame& frame : profile.frames()) {
    run.marks_kernel = run.marks_kernel || frame.kind() == FrameKind::kernel;
    run.names_modules = run.names_modules || frame.module != ModuleId::none;
  }
  origins.add_digests(side, std::exchange(run.metadata.code_digests, {}));
  runs.all.push_back(std::move(run));

  const WeightedStacks stacks(profile);
  if (side == Side::base) {
    ++runs.base_count;
    names.begin_base_run(stacks);
  } else {
    names.begin_head_run(stacks);
  }
  add_stacks(side, stacks);
}

void CostMatrix::add_stacks(Side side, const WeightedStacks& stacks) {
  const Profile& profile = stacks.profile();
  const auto run = static_cast<std::uint32_t>(runs.size() - 1);
  const double unit = runs.all.back().weight_per_value;
  FrameTranslator translator(profile, names);
  CostTally by_function;
  CostTally by_module;
  CostTally by_line;
  std::vector<OpenFrame> open{{.self = stacks.total()}};
  const auto close = [&] {
    if (open.back().self > 0)
      rows.push_back({open.back().stack, run, static_cast<double>(open.back().self) * unit});
    open.pop_back();
  };
  const auto enter = [&](StackId stack) {
    const FrameId source = profile.stacks().frame(stack);
    const auto& [frame, module] = translator[source];
    const std::int64_t weight = stacks.total(stack);
    by_function.enter(index_of(frame), weight);
    by_module.enter(module, weight);
    by_line.enter(index_of(source), weight);
    OpenFrame& caller = open.back();
    caller.self -= weight;
    // "f" calling "f.part.0" is one function that the compiler split.
    const StringId name = profile.frame(source).function;
    const bool split =
        open.size() > 1 && name != caller.name && builder.peek().stacks().frame(caller.stack) == frame;
    open.push_back({split ? caller.stack : builder.stack(caller.stack, frame), name, weight});
  };
  stacks.walk(enter, [&](StackId stack) {
    const auto& [frame, module] = translator[profile.stacks().frame(stack)];
    by_function.leave(index_of(frame), open.back().self);
    by_module.leave(module, open.back().self);
    by_line.leave(index_of(profile.stacks().frame(stack)), open.back().self);
    close();
  });
  close();

  for (std::size_t index = 0; index < profile.frames().size(); ++index) {
    const auto source = static_cast<FrameId>(index);
    if (by_line[index].total > 0)
      origins.add(side, translator[source].frame, profile, source, by_line[index]);
  }
  functions.resize(merged().frames().size());
  for (std::size_t frame = 0; frame < functions.size(); ++frame) {
    functions[frame].add(run, by_function[frame], unit);
    const std::string_view name = merged().function_name(static_cast<FrameId>(frame));
    if (name == kTruncatedMarker || name == kIncompleteMarker)
      runs.all[run].cut_share += share_of(by_function[frame].total, stacks.total());
  }
  double& in_kernel = kernel.emplace_back();
  for (const auto& [key, index] : translator.modules()) {
    modules[key].add(run, by_module[index], unit);
    if (key.second == FrameKind::kernel) in_kernel += static_cast<double>(by_module[index].self) * unit;
  }
}

void CostMatrix::apply_renames(const absl::flat_hash_map<FrameId, FrameId>& renames) {
  if (renames.empty()) return;
  for (const auto& [before, after] : renames) {
    functions[index_of(after)].absorb(functions[index_of(before)]);
    origins.rename(before, after);
    former_names[after] = before;
  }
  // The old nodes stay in the tree, with no rows.
  const StackTree& tree = merged().stacks();
  std::vector<StackId> renamed(tree.size());
  for (std::size_t node = 1; node < renamed.size(); ++node) {
    const auto stack = static_cast<StackId>(node);
    const auto rename = renames.find(tree.frame(stack));
    renamed[node] = builder.stack(renamed[index_of(tree.parent(stack))],
                                  rename == renames.end() ? tree.frame(stack) : rename->second);
  }
  for (RunRow& row : rows) row.stack = renamed[index_of(row.stack)];
}

}  // namespace flamewright
