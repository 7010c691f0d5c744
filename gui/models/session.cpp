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
  // Ranges are left behind, since other files have other times.
  const Lens lens = keep_view ? Lens{.steps = lenses_.now().steps} : Lens{};
  loading_.cancel();
  loading_.start([this, request, reusable = std::move(reusable), keep_view, lens](Observer& observer) {
    const auto document = std::make_shared<const Document>(load_document(request, reusable.get(), observer));
    return [this, request, keep_view, next = take_snapshot(document, lens, nullptr, observer)] {
      filtering_.cancel();
      if (!keep_view) forget_view();
      lenses_ = {};
      lenses_.push(next->lens);
      request_ = request;
      show(next);
      emit opened();
    };
  });
  emit opening();
  emit progressed("Opening", -1);
}

void Session::forget_view() {
  lenses_ = {};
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
  if (!filtering_.busy()) lenses_ = shown_lenses_;
  emit lens_changed();
  if (!busy()) emit settled();
}

void Session::set_lens(const Lens& lens) {
  if (snapshot_ && lenses_.push(lens)) apply_lens();
}

void Session::add_filter(const FilterStep& step) {
  Lens lens = lenses_.now();
  if (std::find(lens.steps.begin(), lens.steps.end(), step) != lens.steps.end()) return;
  if (!step.filter.metric.empty())
    std::erase_if(lens.steps, [](const FilterStep& earlier) { return !earlier.filter.metric.empty(); });
  lens.steps.push_back(step);
  set_lens(lens);
}

void Session::move_lens(int step) {
  if (lenses_.move(step)) apply_lens();
}

void Session::apply_lens() {
  filtering_.start([this, previous = snapshot_, lens = lenses_.now()](Observer& observer) {
    return [this, next = take_snapshot(previous->document, lens, previous.get(), observer)] { show(next); };
  });
  emit lens_changed();
  emit progressed("Filtering", -1);
}

void Session::show(SharedSnapshot snapshot) {
  snapshot_ = std::move(snapshot);
  shown_lenses_ = lenses_;
  count_matches();
  emit changed();
  emit lens_changed();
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
