#include "gui/models/snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/time.hpp"
#include "analyzer/usecases/kept_waits.hpp"
#include "gui/models/diff_graph.hpp"
#include "gui/models/threads.hpp"

namespace flamewright::gui {
namespace {

bool shows_interpreter(std::span<const FilterStep> steps) {
  return std::ranges::any_of(steps, &FilterStep::shows_interpreter);
}

SharedProfile through_further_steps(SharedProfile profile, std::span<const FilterStep> steps,
                                    Observer& observer) {
  for (const FilterStep& step : steps) {
    observer.progress("Filtering", 0, 0);
    profile = make_large<Profile>(apply_filter(*profile, step.filter, RowDetail::per_sample));
  }
  return profile;
}

SharedProfile through_steps(SharedProfile profile, std::span<const FilterStep> steps, Observer& observer) {
  if (!shows_interpreter(steps) && has_interpreter_frames(*profile))
    profile = make_large<Profile>(apply_filter(*profile, {.fold_interpreter = true}, RowDetail::per_sample));
  return through_further_steps(std::move(profile), steps, observer);
}

SharedProfile within_range(const SharedProfile& profile, const std::optional<TimeRange>& range) {
  return range ? make_large<Profile>(apply_filter(*profile, {.time = range}, RowDetail::summed)) : profile;
}

SideView view_of(std::string title, const SharedProfile& profile) {
  return {std::move(title), make_large<Analysis>(profile)};
}

// The head before any range, from the last snapshot's when the steps have only grown.
SharedProfile filtered_head(const Snapshot& next, const Snapshot* previous, Observer& observer) {
  const std::span<const FilterStep> steps = next.filter_state.steps;
  if (previous != nullptr && previous->document == next.document) {
    const std::vector<FilterStep>& done = previous->filter_state.steps;
    const SharedProfile& result =
        previous->filter_state.range ? previous->timeline : previous->head.analysis->profile;
    if (result && done.size() <= steps.size() && std::equal(done.begin(), done.end(), steps.begin()) &&
        shows_interpreter(done) == shows_interpreter(steps))
      return through_further_steps(result, steps.subspan(done.size()), observer);
  }
  return through_steps(next.document->head.sum, steps, observer);
}

// The slices of a store that reach into `range`, each as a run, as `diff` takes them.
void add_slices(Comparer& comparer, Side side, const Runs& store, const TimeRange& range,
                const FilterState& filter_state, Observer& observer) {
  const std::int64_t start = store.sum->metadata().start_time;
  const flamewright::Selection selection{.period = TimeRange{start + range.begin, start + range.end},
                                         .show_interpreter = true};
  selection.load_each(
      selection.files(store.paths, observer), observer, {},
      [&](const std::string& name, LoadedProfile slice) {
        comparer.add(
            side, *through_steps(make_large<Profile>(std::move(slice.profile)), filter_state.steps, observer),
            name);
      });
}

void add_runs(Comparer& comparer, Side side, const Runs& runs, const SideView& view,
              const FilterState& filter_state, Observer& observer) {
  if (runs.each.size() == 1 || filter_state.baseline) {
    comparer.add(side, *view.analysis->profile, view.title);
    return;
  }
  for (const Runs::Run& run : runs.each)
    comparer.add(side, *through_steps(run.profile, filter_state.steps, observer), run.name);
}

void compare_sides(Snapshot& snapshot, Observer& observer) {
  observer.progress("Comparing", 0, 0);
  const Document& document = *snapshot.document;
  const FilterState& state = snapshot.filter_state;
  CompareOptions options = document.overview ? document.overview->comparing : CompareOptions();
  options.slices = document.head.from_store && (!document.base || document.base->from_store);
  Comparer comparer(options);
  if (document.head.from_store && state.baseline && state.range) {
    add_slices(comparer, Side::base, document.head, *state.baseline, state, observer);
    add_slices(comparer, Side::head, document.head, *state.range, state, observer);
  } else {
    add_runs(comparer, Side::base, document.base ? *document.base : document.head, *snapshot.base, state,
             observer);
    add_runs(comparer, Side::head, document.head, snapshot.head, state, observer);
  }
  if (document.base && document.base->paths.size() == 1 && document.head.paths.size() == 1)
    add_kept_waits(document.base->paths.front(), document.head.paths.front(), comparer, observer);
  snapshot.comparison = make_large<Comparison>(std::move(comparer).finish());
  for (const DiffView view : {DiffView::before, DiffView::after, DiffView::both})
    snapshot.diff_graphs[index_of(view)] = make_large<DiffGraph>(*snapshot.comparison, view);
}

}  // namespace

SharedSnapshot take_snapshot(std::shared_ptr<const Document> document, const FilterState& filter_state,
                             const Snapshot* previous, Observer& observer) {
  const auto snapshot =
      std::make_shared<Snapshot>(Snapshot{.document = std::move(document), .filter_state = filter_state});
  const Document& open = *snapshot->document;
  const SharedProfile head = filtered_head(*snapshot, previous, observer);
  if (!open.base && open.head.sum->has_times()) snapshot->timeline = head;

  observer.progress("Adding up", 0, 0);
  snapshot->head = view_of(filter_state.baseline ? describe_range(*filter_state.range) : open.head.title,
                           within_range(head, filter_state.range));
  for (const Direction direction : {Direction::top_down, Direction::bottom_up})
    snapshot->graphs[index_of(direction)] = make_large<ProfileGraph>(snapshot->head.analysis, direction);
  if (open.base) {
    snapshot->base = view_of(open.base->title, through_steps(open.base->sum, filter_state.steps, observer));
  } else if (filter_state.baseline) {
    snapshot->base =
        view_of(describe_range(*filter_state.baseline), within_range(head, filter_state.baseline));
  }
  if (snapshot->base) compare_sides(*snapshot, observer);
  return snapshot;
}

std::string format_time(std::int64_t time, std::int64_t precision) {
  int decimals = 0;
  for (std::int64_t unit = kNanosPerSecond; unit > precision && unit > 1; unit /= 10) ++decimals;
  return fmt::format("{:.{}f} s", static_cast<double>(time) / kNanosPerSecond, decimals);
}

std::string describe_range(const TimeRange& range) {
  const std::int64_t precision = (range.end - range.begin) / 20;
  return format_time(range.begin, precision) + " to " + format_time(range.end, precision);
}

}  // namespace flamewright::gui
