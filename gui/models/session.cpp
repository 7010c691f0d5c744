#include "gui/models/session.hpp"

#include <algorithm>

#include "gui/models/text.hpp"

namespace flamewright::gui {
namespace {

std::string expression_for(const std::string& text) {
  const bool capitals = std::any_of(text.begin(), text.end(), [](char c) { return c >= 'A' && c <= 'Z'; });
  return (capitals ? "" : "(?i)") + Pattern::containing(text);
}

double matched_share(const Analysis& analysis, const Pattern& pattern) {
  return analysis.share(
      weight_holding(matching_functions(analysis.functions, pattern), analysis.stacks, analysis.functions));
}

}  // namespace

Session::Session() {
  for (Job* job : {&loading_, &filtering_}) {
    job->on_progress = [this](const std::string& activity, double done) {
      emit progressed(plain_text(activity), done);
    };
    job->on_warning = [this](const Problem& problem) { emit warned(problem); };
    job->on_failure = [this](const Problem& problem) {
      give_up();
      emit failed(problem);
    };
  }
  show_failures_of(counting_);
}

void Session::show_failures_of(Job& job) {
  job.on_failure = [this](const Problem& problem) { emit failed(problem); };
}

void Session::open(const OpenRequest& request) { load(request, nullptr, false); }

void Session::rearrange(const OpenRequest& request) {
  load(request, snapshot_ ? snapshot_->document : nullptr, true);
}

void Session::reload() {
  if (snapshot_) load(request_, nullptr, true);
}

void Session::load(const OpenRequest& request, std::shared_ptr<const Document> reusable, bool keep_view) {
  const bool same_recording = keep_view && request_.is_preview;
  FilterState filter_state = keep_view ? filter_states_.now() : FilterState{};
  // Other files have other times.
  if (!same_recording) filter_state.range = filter_state.baseline = std::nullopt;
  loading_.cancel();
  loading_.start([this, request, reusable = std::move(reusable), keep_view, same_recording,
                  filter_state](Observer& observer) {
    const auto document = std::make_shared<const Document>(load_document(request, reusable.get(), observer));
    return [this, request, keep_view, same_recording,
            next = take_snapshot(document, filter_state, nullptr, observer)] {
      // An update that the user did not ask for must not undo a filter chosen meanwhile.
      if (same_recording && filter_states_.now() != next->filter_state)
        return load(request, next->document, true);
      filtering_.cancel();
      if (!keep_view) forget_view();
      if (!same_recording) filter_states_ = {};
      filter_states_.push(next->filter_state);
      request_ = request;
      show(next);
      emit opened();
    };
  });
  emit opening();
  emit progressed("Opening", -1);
}

void Session::forget_view() {
  filter_states_ = {};
  zooms_ = {};
  selection_.reset();
}

void Session::close() {
  loading_.cancel();
  filtering_.cancel();
  forget_view();
  request_ = {};
  show(nullptr);
}

void Session::cancel() {
  loading_.cancel();
  filtering_.cancel();
  give_up();
}

void Session::give_up() {
  if (!filtering_.busy()) filter_states_ = shown_filter_states_;
  emit filter_state_changed();
  if (!busy()) emit settled();
}

void Session::set_filter_state(const FilterState& filter_state) {
  if (snapshot_ && filter_states_.push(filter_state)) apply_filter_state();
}

void Session::add_filter(const FilterStep& step) {
  FilterState filter_state = filter_states_.now();
  if (std::find(filter_state.steps.begin(), filter_state.steps.end(), step) != filter_state.steps.end())
    return;
  if (!step.filter.metric.empty())
    std::erase_if(filter_state.steps,
                  [](const FilterStep& earlier) { return !earlier.filter.metric.empty(); });
  filter_state.steps.push_back(step);
  set_filter_state(filter_state);
}

void Session::move_filter_state(int step) {
  if (filter_states_.move(step)) apply_filter_state();
}

void Session::apply_filter_state() {
  filtering_.start([this, previous = snapshot_, filter_state = filter_states_.now()](Observer& observer) {
    return [this, next = take_snapshot(previous->document, filter_state, previous.get(), observer)] {
      show(next);
    };
  });
  emit filter_state_changed();
  emit progressed("Filtering", -1);
}

void Session::show(SharedSnapshot snapshot) {
  snapshot_ = std::move(snapshot);
  shown_filter_states_ = filter_states_;
  count_matches();
  emit changed();
  emit filter_state_changed();
  if (!busy()) emit settled();
}

void Session::zoom_to(Direction direction, const SymbolPath& path) {
  if (zooms_[index_of(direction)].push(path)) emit zoom_changed();
}

void Session::move_zoom(Direction direction, int step) {
  if (zooms_[index_of(direction)].move(step)) emit zoom_changed();
}

void Session::select(const std::optional<Selection>& selection) {
  if (selection == selection_) return;
  selection_ = selection;
  emit selection_changed();
}

void Session::set_search(const std::string& text, bool is_pattern) {
  if (text == search_.text && is_pattern == search_.is_pattern) return;
  search_ = {.text = text, .is_pattern = is_pattern, .expression = is_pattern ? text : expression_for(text)};
  try {
    if (!text.empty()) search_.pattern = Pattern(search_.expression);
  } catch (const Error& error) {
    search_.fault = error.problem().what;
  }
  emit search_changed();
  count_matches();
}

void Session::count_matches() {
  search_.head_share.reset();
  search_.base_share.reset();
  if (!snapshot_ || !search_.pattern) {
    counting_.cancel();
    emit matches_counted();
    return;
  }
  counting_.start([this, snapshot = snapshot_, pattern = *search_.pattern](Observer&) {
    const double head = matched_share(*snapshot->head.analysis, pattern);
    std::optional<double> base;
    if (snapshot->base) base = matched_share(*snapshot->base->analysis, pattern);
    return [this, head, base] {
      search_.head_share = head;
      search_.base_share = base;
      emit matches_counted();
    };
  });
}

void Session::set_appearance(const Appearance& appearance) {
  if (appearance == appearance_) return;
  appearance_ = appearance;
  emit appearance_changed();
}

}  // namespace flamewright::gui
