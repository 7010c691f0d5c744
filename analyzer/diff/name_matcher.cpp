#include "analyzer/diff/name_matcher.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/setting.hpp"
#include "analyzer/diff/stable_name.hpp"
#include "analyzer/query/costs.hpp"
#include "analyzer/query/function_table.hpp"
#include "analyzer/query/homonyms.hpp"

namespace flamewright {
namespace {

bool has_kernel_frames(const Profile& profile) {
  return std::ranges::any_of(profile.frames(),
                             [](const Frame& frame) { return frame.kind() == FrameKind::kernel; });
}

absl::flat_hash_set<std::string> module_names(const Profile& profile) {
  absl::flat_hash_set<std::string> names;
  for (const Module& module : profile.modules()) names.emplace(module_basename(profile.string(module.path)));
  return names;
}

// The one entry of `own` that `other` lacks; null when there are none or several.
template <class Map>
const typename Map::value_type* only_unmatched(const Map& own, const Map& other) {
  const auto unmatched = [&](const auto& entry) { return !other.contains(entry.first); };
  return std::ranges::count_if(own, unmatched) == 1 ? &*std::ranges::find_if(own, unmatched) : nullptr;
}

// A thread is named by the first bytes of its program's file.
std::string program_of(const std::string& thread, const absl::flat_hash_set<std::string>& modules) {
  constexpr std::size_t kThreadNameBytes = 15;
  const auto found = std::ranges::find_if(
      modules, [&](const std::string& module) { return module.substr(0, kThreadNameBytes) == thread; });
  return found == modules.end() ? std::string() : *found;
}

}  // namespace

void NameMatcher::add_roots(const WeightedStacks& run, Roots& roots) {
  const Profile& profile = run.profile();
  const auto name = [&](StackId stack) {
    return stable_name(profile.function_name(profile.stacks().frame(stack)));
  };
  // Such as a shell that has a sample in some runs.
  constexpr double kLeastRootShare = 0.05;
  run.for_each_child(StackId::root, [&](StackId stack) {
    if (share_of(run.total(stack), run.total()) < kLeastRootShare) return;
    Root& root = roots[name(stack)];
    root.thread = profile.frame(profile.stacks().frame(stack)).kind() == FrameKind::thread;
    run.for_each_child(stack, [&](StackId callee) { root.callees.insert(name(callee)); });
  });
}

void NameMatcher::begin_base_run(const WeightedStacks& run) {
  add_roots(run, base_roots_);
  base_modules_.merge(module_names(run.profile()));
  base_marks_kernel_ = base_marks_kernel_ || has_kernel_frames(run.profile());
}

void NameMatcher::begin_head_run(const WeightedStacks& run) {
  if (run.total() == 0) return;
  one_side_unmarked_ = base_marks_kernel_ != has_kernel_frames(run.profile());
  if (std::exchange(head_begun_, true)) return;
  if (const auto homonyms = homonym_warning(run.profile()))
    warnings_.push_back(fmt::format("In this comparison, {}. {}", homonyms->what, homonyms->remedy));
  Roots roots;
  add_roots(run, roots);
  match_renamed_root(roots);
  if (!renamed_root_.first.empty()) {
    match_renamed_module(run.profile());
  } else if (!base_roots_.empty() && !roots.empty() && std::ranges::none_of(roots, [&](const auto& root) {
               return base_roots_.contains(root.first);
             })) {
    warnings_.emplace_back(
        fmt::format("The two sides have no root frame in common, so their stacks can't be matched. If only "
                    "the threads' names differ, use {}.",
                    Setting::merge_threads));
  }
}

// Two builds are often two files, such as app-old and app-new, and every stack starts with that name.
void NameMatcher::match_renamed_root(const Roots& head_roots) {
  const auto* before = only_unmatched(base_roots_, head_roots);
  const auto* after = only_unmatched(head_roots, base_roots_);
  if (before == nullptr || after == nullptr) return;
  const bool threads = before->second.thread && after->second.thread;
  const bool call_alike = std::ranges::any_of(
      after->second.callees, [&](const std::string& name) { return before->second.callees.contains(name); });
  if (!call_alike || (!threads && head_roots.size() > 1)) return;
  renamed_root_ = {after->first, before->first};
  // The report shows both commands, so two names for the program need no word.
  if (threads) return;
  warnings_.push_back(
      fmt::format("Stacks that start with '{}' in the head are matched with '{}', and shown under that name.",
                  after->first, before->first));
}

void NameMatcher::match_renamed_module(const Profile& run) {
  const std::string after = program_of(renamed_root_.first, module_names(run));
  const std::string before = program_of(renamed_root_.second, base_modules_);
  if (!after.empty() && !before.empty()) renamed_module_ = {after, before};
}

std::string NameMatcher::module_name(const Profile& source, const Frame& frame) const {
  const std::string_view name = module_label(source, frame);
  return name == renamed_module_.first ? renamed_module_.second : std::string(name);
}

FrameId NameMatcher::match(const Profile& source, const Frame& frame) {
  std::string name = stable_name(source.string(frame.function));
  if (name == renamed_root_.first) name = renamed_root_.second;
  if (!renamed_module_.first.empty() && name == placeholder_name(renamed_module_.first))
    name = placeholder_name(renamed_module_.second);

  const bool apart = frame.kind() == FrameKind::kernel || frame.kind() == FrameKind::waker;
  const std::pair key(target_.string(name), apart ? frame.kind() : FrameKind::user);
  auto known = frames_.find(key);
  if (known == frames_.end() && one_side_unmarked_)
    known = frames_.find(std::pair(key.first, apart ? FrameKind::user : FrameKind::kernel));
  if (known != frames_.end()) {
    FrameKind& kind = kinds_[index_of(known->second)];
    if (frame.kind() == FrameKind::kernel) kind = frame.kind();
    if (!is_code(frame.kind()) && key.second == FrameKind::user) kind = frame.kind();
    return known->second;
  }

  kinds_.push_back(is_code(frame.kind()) ? key.second : frame.kind());
  const ModuleId module =
      frame.module == ModuleId::none ? ModuleId::none : target_.module(module_name(source, frame));
  return frames_[key] = target_.frame(name, kinds_.back(), module);
}

}  // namespace flamewright
