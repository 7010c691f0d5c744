#include "analyzer/query/filter.hpp"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/error.hpp"
#include "analyzer/model/importer.hpp"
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

bool hidden_by_kind(FrameKind kind, const Filter& filter) {
  if (!is_code(kind)) return kind == FrameKind::thread && filter.merge_threads;
  return filter.space == (kind == FrameKind::kernel ? Space::user : Space::kernel);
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
    const std::string_view name = profile.string(frame.function);
    const std::string_view module = profile.string(profile.module(frame.module).path);
    traits.push_back((focus.matches(name) ? kFocused : 0) | (ignore.matches(name) ? kIgnored : 0) |
                     (!module.empty() && modules.matches(module) ? kInModule : 0) |
                     (frame.kind == FrameKind::kernel ? kInKernel : 0) |
                     (is_base(name, frame.kind, filter) ? kBase : 0) |
                     (hide.matches(name) || hidden_by_kind(frame.kind, filter) ? kHidden : 0));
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

// Clears the entries of `kept` for the threads that none of `choices` names or numbers.
void narrow_threads(const Profile& profile, const std::vector<std::string>& choices, StringId Thread::* name,
                    std::int32_t Thread::* number, std::vector<bool>& kept) {
  if (choices.empty()) return;
  if (profile.threads().size() == 1) {
    throw Error({}, "the profile does not say which thread or process a sample is from",
                "If its stacks start with a thread's name, as folded ones often do, choose it with --focus.");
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
    kept[index] = kept[index] && (numbered || patterns.matches(profile.string(known_as)));
  }
}

// Copies stacks into a builder without their hidden frames.
class StackRewriter {
 public:
  StackRewriter(const Profile& source, const std::vector<std::uint8_t>& traits, bool fold_recursion,
                ProfileImporter& importer, ProfileBuilder& target)
      : tree_(source.stacks()),
        traits_(traits),
        fold_recursion_(fold_recursion),
        importer_(importer),
        target_(target),
        rewritten_(tree_.size(), kNotYet) {
    rewritten_[0] = StackId::root;
  }

  StackId rewrite(StackId stack) {
    for (; rewritten_[index_of(stack)] == kNotYet; stack = tree_.parent(stack)) pending_.push_back(stack);
    StackId result = rewritten_[index_of(stack)];
    for (; !pending_.empty(); pending_.pop_back()) {
      result = extend(result, tree_.frame(pending_.back()));
      rewritten_[index_of(pending_.back())] = result;
    }
    return result;
  }

 private:
  static constexpr auto kNotYet = static_cast<StackId>(std::numeric_limits<std::uint32_t>::max());

  StackId extend(StackId caller, FrameId source_frame) {
    if ((traits_[index_of(source_frame)] & kBase) != 0) caller = StackId::root;
    if ((traits_[index_of(source_frame)] & kHidden) != 0) return caller;
    const FrameId frame = importer_.frame(source_frame);
    return fold_recursion_ && calls_itself(caller, frame) ? caller : target_.stack(caller, frame);
  }

  bool calls_itself(StackId caller, FrameId callee) const {
    if (caller == StackId::root) return false;
    const Profile& made = target_.peek();
    const Frame& outer = made.frame(made.stacks().frame(caller));
    const Frame& inner = made.frame(callee);
    // Two unnamed frames of one module need not be one function.
    return outer.function == inner.function && is_code(outer.kind) &&
           !is_unnamed(made.string(inner.function)) &&
           (outer.kind == FrameKind::kernel) == (inner.kind == FrameKind::kernel);
  }

  const StackTree& tree_;
  const std::vector<std::uint8_t>& traits_;
  bool fold_recursion_;
  ProfileImporter& importer_;
  ProfileBuilder& target_;
  std::vector<StackId> rewritten_;
  std::vector<StackId> pending_;
};

MetricId chosen_metric(const Profile& profile, const std::string& name) {
  if (name.empty()) return profile.default_metric();
  if (const auto found = profile.find_metric(name)) return *found;
  std::vector<std::string_view> names;
  for (const Metric& metric : profile.metrics()) names.push_back(metric.name);
  throw Error({}, fmt::format("the profile has no '{}'", name),
              fmt::format("It has: {}.", fmt::join(names, ", ")));
}

}  // namespace

Profile apply_filter(const Profile& profile, const Filter& filter, RowDetail detail) {
  if (filter.time && !profile.has_times() && profile.row_count() > 0) {
    throw Error({}, "the profile does not say when its samples were taken",
                "Choose a time range in a recording, a perf.data file or perf script text.");
  }
  std::vector<bool> thread_kept(profile.threads().size(), true);
  narrow_threads(profile, filter.threads, &Thread::name, &Thread::tid, thread_kept);
  narrow_threads(profile, filter.processes, &Thread::process, &Thread::pid, thread_kept);
  const std::vector<std::uint8_t> of_frames = frame_traits(profile, filter);
  const std::vector<std::uint8_t> of_stacks = stack_traits(profile.stacks(), of_frames);
  const int required = (filter.focus.empty() ? 0 : kFocused) | (filter.modules.empty() ? 0 : kInModule) |
                       (filter.space == Space::kernel ? kInKernel : 0) | (filter.bases.empty() ? 0 : kBase);

  ProfileBuilder builder(detail);
  for (const Metric& metric : profile.metrics()) builder.add_metric(metric);
  builder.set_default_metric(chosen_metric(profile, filter.metric));
  const std::optional<TimeSlice> slice =
      filter.time ? std::optional(TimeSlice(profile, *filter.time)) : std::nullopt;
  builder.metadata() = slice ? slice->metadata() : profile.metadata();
  ProfileImporter importer(profile, builder);
  StackRewriter rewriter(profile, of_frames, filter.fold_recursion, importer, builder);
  std::vector<std::int64_t> values(profile.metrics().size());
  for (std::size_t row = 0; row < profile.row_count(); ++row) {
    const StackId stack = profile.row_stacks()[row];
    const ThreadId thread = profile.row_threads()[row];
    auto time = profile.has_times() ? std::optional(profile.row_times()[row]) : std::nullopt;
    if ((of_stacks[index_of(stack)] & (required | kIgnored)) != required || !thread_kept[index_of(thread)])
      continue;
    if (slice && !slice->holds(row)) continue;
    for (std::size_t metric = 0; metric < values.size(); ++metric) {
      values[metric] = profile.row_values(static_cast<MetricId>(metric))[row];
    }
    if (slice) time = slice->cut(row, values);
    builder.add_row(rewriter.rewrite(stack), importer.thread(thread), values, time);
  }
  return std::move(builder).build();
}

}  // namespace flamewright
