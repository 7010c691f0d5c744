#include "analyzer/query/filter.hpp"

#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/base/error.hpp"
#include "analyzer/base/setting.hpp"
#include "analyzer/model/importer.hpp"
#include "analyzer/query/function_table.hpp"
#include "analyzer/query/labels.hpp"
#include "analyzer/query/pattern.hpp"

namespace flamewright {
namespace {

// What a frame is. A stack has the traits of all its frames.
enum Trait : std::uint8_t {
  kFocused = 1,
  kIgnored = 2,
  kInModule = 4,
  kInKernel = 8,
  kHidden = 16,
  kBase = 32
};

class AnyPattern {
 public:
  explicit AnyPattern(const std::vector<std::string>& expressions)
      : patterns_(expressions.begin(), expressions.end()) {}

  bool matches(std::string_view name) const {
    return std::ranges::any_of(patterns_, [name](const Pattern& pattern) { return pattern.matches(name); });
  }

 private:
  std::vector<Pattern> patterns_;
};

bool hidden_by_type(const FrameType& type, const Filter& filter) {
  if (type.in_interpreter && filter.fold_interpreter) return true;
  const FrameKind kind = type.kind();
  if (!is_code(kind)) return kind == FrameKind::thread && filter.merge_threads;
  return filter.space == (type.privilege == Privilege::kernel ? Space::user : Space::kernel);
}

// A name may be given as folded stacks have it, with its suffix.
bool is_base(std::string_view name, FrameKind kind, const Filter& filter) {
  return std::ranges::any_of(filter.bases, [&](std::string_view base) {
    return base == name || (base.starts_with(name) && base.substr(name.size()) == kind_suffix(kind));
  });
}

std::vector<std::uint8_t> frame_traits(const Profile& profile, const Filter& filter) {
  const AnyPattern focus(filter.focus);
  const AnyPattern ignore(filter.ignore);
  const AnyPattern hide(filter.hide);
  const AnyPattern modules(filter.modules);
  std::vector<std::uint8_t> traits;
  for (const Frame& frame : profile.frames()) {
    const std::string_view module = profile.string(profile.module(frame.module).path);
    const auto traits_by = [&](std::string_view name) {
      return (focus.matches(name) ? kFocused : 0) | (ignore.matches(name) ? kIgnored : 0) |
             (is_base(name, frame.kind(), filter) ? kBase : 0) | (hide.matches(name) ? kHidden : 0);
    };
    const std::string other_name = name_by_start(profile, frame);
    traits.push_back(traits_by(profile.string(frame.function)) |
                     (other_name.empty() ? 0 : traits_by(other_name)) |
                     (!module.empty() && modules.matches(module) ? kInModule : 0) |
                     (frame.kind() == FrameKind::kernel ? kInKernel : 0) |
                     (hidden_by_type(frame.type, filter) ? kHidden : 0));
  }
  return traits;
}

std::vector<std::uint8_t> stack_traits(const StackTree& tree, const std::vector<std::uint8_t>& of_frames) {
  std::vector<std::uint8_t> traits(tree.size());
  for (std::size_t node = 1; node < traits.size(); ++node) {
    const auto stack = static_cast<StackId>(node);
    traits[node] = traits[index_of(tree.parent(stack))] | of_frames[index_of(tree.frame(stack))];
  }
  return traits;
}

// Clears the entries of `kept` for the threads that none of `choices` names or numbers, or with `exclude`
// for those that one does.
void narrow_threads(const Profile& profile, const std::vector<std::string>& choices, bool exclude,
                    StringId Thread::* name, std::int32_t Thread::* number, std::vector<bool>& kept) {
  if (choices.empty()) return;
  if (profile.threads().size() == 1) {
    throw Error(
        {}, "the profile does not say which thread or process a sample is from",
        fmt::format("If its stacks start with a thread's name, as folded ones often do, choose it with {}.",
                    Setting::focus));
  }
  std::vector<std::int32_t> numbers;
  std::vector<std::string> names;
  for (const std::string& choice : choices) {
    if (std::int32_t id = 0; absl::SimpleAtoi(choice, &id)) {
      numbers.push_back(id);
    } else {
      names.push_back(choice);
    }
  }
  const AnyPattern patterns(names);
  for (std::size_t index = 0; index < kept.size(); ++index) {
    const Thread& thread = profile.threads()[index];
    const StringId known_as = thread.*name == StringId::empty ? thread.name : thread.*name;
    const bool numbered = std::ranges::find(numbers, thread.*number) != numbers.end();
    kept[index] = kept[index] && exclude != (numbered || patterns.matches(profile.string(known_as)));
  }
}

bool is_same_function(const Profile& profile, const Frame& outer, const Frame& inner) {
  if (outer.function != inner.function || !is_code(outer.kind()) ||
      outer.type.privilege != inner.type.privilege)
    return false;
  const std::uint64_t start = profile.location(inner.location).function_start;
  return !inner.unsymbolized || (start != 0 && start == profile.location(outer.location).function_start);
}

MetricId chosen_metric(const Profile& profile, const std::string& name) {
  if (name.empty()) return profile.default_metric();
  if (const auto found = profile.find_metric(name)) return *found;
  std::vector<std::string_view> names;
  for (const Metric& metric : profile.metrics()) names.push_back(metric.name);
  throw Error({}, fmt::format("the profile has no '{}'", name),
              fmt::format("It has: {}.", fmt::join(names, ", ")));
}

}  // namespace

bool has_interpreter_frames(const Profile& profile) {
  return std::ranges::any_of(profile.frames(), [](const Frame& frame) { return frame.type.in_interpreter; });
}

Profile fold_interpreter(Profile profile) {
  if (!has_interpreter_frames(profile)) return profile;
  return apply_filter(profile, {.fold_interpreter = true}, RowDetail::per_sample);
}

Profile apply_filter(const Profile& profile, const Filter& filter, RowDetail detail) {
  if (filter.time && !profile.has_times() && profile.row_count() > 0) {
    throw Error({}, "the profile does not say when its samples were taken",
                "Choose a time range in a recording, a perf.data file or perf script text.");
  }
  std::vector<bool> thread_kept(profile.threads().size(), true);
  narrow_threads(profile, filter.threads, false, &Thread::name, &Thread::tid, thread_kept);
  narrow_threads(profile, filter.excluded_threads, true, &Thread::name, &Thread::tid, thread_kept);
  narrow_threads(profile, filter.processes, false, &Thread::process, &Thread::pid, thread_kept);
  narrow_threads(profile, filter.excluded_processes, true, &Thread::process, &Thread::pid, thread_kept);
  const std::vector<bool> row_kept = rows_with_labels(profile, filter.labels, filter.excluded_labels);
  const std::vector<std::uint8_t> of_frames = frame_traits(profile, filter);
  const std::vector<std::uint8_t> of_stacks = stack_traits(profile.stacks(), of_frames);
  const int required = (filter.focus.empty() ? 0 : kFocused) | (filter.modules.empty() ? 0 : kInModule) |
                       (filter.space == Space::kernel ? kInKernel : 0) | (filter.bases.empty() ? 0 : kBase);

  ProfileBuilder builder = ProfileBuilder::like(profile, detail);
  builder.set_default_metric(chosen_metric(profile, filter.metric));
  const std::optional<TimeSlice> slice =
      filter.time ? std::optional(TimeSlice(profile, *filter.time)) : std::nullopt;
  if (slice) builder.metadata() = slice->metadata();
  ProfileImporter importer(profile, builder);
  const auto extend = [&](StackId caller, FrameId source) {
    if ((of_frames[index_of(source)] & kBase) != 0) caller = StackId::root;
    if ((of_frames[index_of(source)] & kHidden) != 0) return caller;
    const FrameId frame = importer.frame(source);
    const Profile& made = builder.peek();
    const bool folds = filter.fold_recursion && caller != StackId::root &&
                       is_same_function(made, made.frame(made.stacks().frame(caller)), made.frame(frame));
    return folds ? caller : builder.stack(caller, frame);
  };
  for (std::size_t row = 0; row < profile.row_count(); ++row) {
    const StackId stack = profile.row_stacks()[row];
    if ((of_stacks[index_of(stack)] & (required | kIgnored)) != required || !row_kept[row] ||
        !thread_kept[index_of(profile.row_threads()[row])] || (slice && !slice->holds(row)))
      continue;
    const std::span<std::int64_t> values = importer.values(row);
    const auto time = slice ? std::optional(slice->cut(row, values)) : profile.row_time(row);
    importer.add_row(row, importer.stack(stack, extend), values, time);
  }
  return std::move(builder).build();
}

}  // namespace flamewright
