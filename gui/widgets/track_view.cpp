#include "gui/widgets/track_view.hpp"

#include <QKeyEvent>
#include <QMenu>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>
#include <algorithm>
#include <cmath>

#include "gui/models/text.hpp"
#include "gui/models/time_views.hpp"
#include "gui/widgets/flame_painter.hpp"
#include "gui/widgets/theme.hpp"

namespace flamewright::gui {
namespace {

constexpr std::size_t kMostTracks = 500;
constexpr int kSlicePixels = 2;
constexpr std::int64_t kShortestShown = 100'000;
constexpr Colour kLiveColour{98, 156, 230};

double length_of(const TimeRange& range) { return static_cast<double>(range.end - range.begin); }

// 1, 2 or 5 times a power of ten.
std::int64_t round_step(double at_least) {
  for (std::int64_t power = 1;; power *= 10) {
    for (const int factor : {1, 2, 5}) {
      if (static_cast<double>(factor * power) >= at_least) return factor * power;
    }
  }
}

}  // namespace

TrackView::TrackView(Session& session) : RangePicker(session) {
  setAccessibleName("Thread tracks");
  refresher_.follow(session, {&Session::search_changed, &Session::selection_changed});
  connect(&session, &Session::opened, this, [this] {
    if (std::exchange(magnified_, std::nullopt)) refresher_.request();
  });
}

QRect TrackView::plot() const {
  const int labels = std::min(fontMetrics().averageCharWidth() * 24, viewport()->width() / 3);
  const QRect area = viewport()->rect().adjusted(labels, fontMetrics().height() + 6, -8, 0);
  return {area.topLeft(), area.size().expandedTo({100, 1})};
}

// A few threads share all the room.
int TrackView::track_height() const {
  const int line = fontMetrics().height() + 3;
  return tracks_ && !tracks_->empty()
             ? std::clamp(plot().height() / static_cast<int>(tracks_->size()), line, 3 * line)
             : line;
}

int TrackView::x_of(std::int64_t time) const {
  return plot().left() + pixel_of(time, plot().width(), shown_);
}

TimeRange TrackView::time_at(QPoint point) const {
  return time_under(point.x() - plot().left(), plot().width(), shown_);
}

const Track* TrackView::track_at(QPoint point) const {
  const int index = (point.y() - plot().top() + verticalScrollBar()->value()) / track_height();
  return tracks_ && point.y() >= plot().top() && index < std::ssize(*tracks_) ? &(*tracks_)[index] : nullptr;
}

QRegion TrackView::region_of(const TimeRange& range) const {
  return QRect(x_of(range.begin), plot().top(), std::max(x_of(range.end) - x_of(range.begin), 1),
               plot().height());
}

void TrackView::refresh() {
  const SharedSnapshot snapshot = session_.snapshot();
  if (!snapshot || !snapshot->timeline) return;
  const auto slices = static_cast<std::size_t>(plot().width() / kSlicePixels);
  job_.start([this, snapshot, magnified = magnified_, slices, search = session_.search().pattern,
              selection = session_.selection()](Observer&) {
    const TimeRange span = time_span(*snapshot->document->head.sum);
    const TimeRange shown = magnified.value_or(span);
    const TrackOptions options{
        marked_stacks(*snapshot->timeline, search, selection),
        snapshot->timeline->metadata().mode == "wall" && snapshot->filter_state.steps.empty()};
    const auto tracks = std::make_shared<const std::vector<Track>>(
        thread_tracks(*snapshot->timeline, shown, slices, kMostTracks, options));
    return [this, profile = snapshot->timeline, span, shown, tracks] {
      profile_ = profile;
      span_ = span;
      shown_ = shown;
      tracks_ = tracks;
      fit_scroll_bar();
      viewport()->update();
    };
  });
}

void TrackView::fit_scroll_bar() {
  const int height = tracks_ ? static_cast<int>(tracks_->size()) * track_height() : 0;
  verticalScrollBar()->setSingleStep(track_height());
  verticalScrollBar()->setPageStep(plot().height());
  verticalScrollBar()->setRange(0, std::max(0, height - plot().height()));
}

QString TrackView::label_of(const Track& track) const {
  if (track.most_live_bytes)
    return "live, up to " +
           plain_text(format_value(*track.most_live_bytes, {.unit = std::string(kBytesUnit)}));
  if (track.thread_count > 1) return QString::number(track.thread_count) + " other threads";
  return thread_label(*profile_, track.thread);
}

void TrackView::paint_axis(QPainter& painter) const {
  const QRect area = plot();
  painter.fillRect(0, 0, viewport()->width(), area.top(), palette().base());
  using Legend = std::vector<LegendEntry>;
  const bool of_heap = !tracks_->empty() && tracks_->front().most_live_bytes;
  paint_legend(painter,
               of_heap ? Legend{{"live", kLiveColour}, {"allocating", kRunningColour}}
                       : Legend{{"on CPU", kRunningColour}, {"off CPU", kWaitingColour}},
               {0, 0, area.left(), area.top()}, palette());
  const std::int64_t step =
      round_step(length_of(shown_) * 12 * fontMetrics().averageCharWidth() / area.width());
  for (std::int64_t time = shown_.begin / step * step; time < shown_.end; time += step) {
    const QString label = plain_text(format_time(time, step));
    if (time < shown_.begin || x_of(time) + 4 + fontMetrics().horizontalAdvance(label) > viewport()->width())
      continue;
    painter.drawLine(x_of(time), 4, x_of(time), area.top() - 2);
    painter.drawText(x_of(time) + 4, area.top() - fontMetrics().descent() - 3, label);
  }
}

void TrackView::paint_track(QPainter& painter, const Track& track, int top) const {
  const QRect lane(plot().left(), top + 1, plot().width(), track_height() - 2);
  const QRect label(6, top, lane.left() - 12, track_height());
  painter.setPen(palette().color(QPalette::Text));
  painter.drawText(label, Qt::AlignVCenter | Qt::TextSingleLine,
                   fontMetrics().elidedText(label_of(track), Qt::ElideMiddle, label.width()));
  painter.fillRect(lane, mix(palette().color(QPalette::Base), palette().color(QPalette::Text), 0.06));
  const auto count = static_cast<int>(track.running.size());
  const auto height_of = [&](float level) {
    return level > 0 ? std::max(1, qRound(level * static_cast<float>(lane.height()))) : 0;
  };
  for (int slice = 0; slice < count; ++slice) {
    const int left = lane.left() + slice * lane.width() / count;
    const int width = lane.left() + (slice + 1) * lane.width() / count - left;
    const int running = height_of(track.running[slice]);
    const int waiting = std::min(height_of(track.waiting[slice]), lane.height() - running);
    if (running > 0)
      painter.fillRect(left, lane.bottom() + 1 - running, width, running,
                       to_qcolor(track.most_live_bytes ? kLiveColour : kRunningColour));
    if (waiting > 0)
      painter.fillRect(left, lane.bottom() + 1 - running - waiting, width, waiting,
                       to_qcolor(kWaitingColour));
    if (!track.marked.empty() && track.marked[slice])
      painter.fillRect(left, lane.top(), width, std::max(lane.height() / 3, 4), to_qcolor(kMatchColour));
  }
}

void TrackView::paintEvent(QPaintEvent* /*event*/) {
  if (!tracks_) return;
  QPainter painter(viewport());
  const int scroll = verticalScrollBar()->value();
  for (int index = scroll / track_height(); index < std::ssize(*tracks_); ++index) {
    const int top = plot().top() + index * track_height() - scroll;
    if (top > plot().bottom()) break;
    paint_track(painter, (*tracks_)[index], top);
  }
  paint_axis(painter);
  paint_ranges(painter, plot());
}

void TrackView::resizeEvent(QResizeEvent* event) {
  fit_scroll_bar();
  if (event->size().width() != event->oldSize().width()) refresher_.request();
}

void TrackView::magnify(double factor, std::int64_t around) {
  const TimeRange from = magnified_.value_or(span_);
  const double wanted =
      std::min(std::max<double>(length_of(from) / factor, kShortestShown), length_of(span_));
  const std::int64_t length = std::min<std::int64_t>(std::llround(wanted), span_.end - span_.begin);
  const std::int64_t before =
      std::llround(static_cast<double>(around - from.begin) * wanted / length_of(from));
  const std::int64_t begin = std::clamp(around - before, span_.begin, span_.end - length);
  magnified_ = TimeRange{begin, begin + length};
  refresh();
}

void TrackView::wheelEvent(QWheelEvent* event) {
  if (!event->modifiers().testFlag(Qt::ControlModifier)) {
    RangePicker::wheelEvent(event);
    return;
  }
  magnify(std::pow(1.5, event->angleDelta().y() / 120.0), time_at(event->position().toPoint()).begin);
}

void TrackView::keyPressEvent(QKeyEvent* event) {
  if (event->key() != Qt::Key_Plus && event->key() != Qt::Key_Minus) {
    RangePicker::keyPressEvent(event);
    return;
  }
  const TimeRange middle = session_.filter_states().now().range.value_or(shown_);
  magnify(event->key() == Qt::Key_Plus ? 2 : 0.5, middle.begin + (middle.end - middle.begin) / 2);
}

bool TrackView::viewportEvent(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return RangePicker::viewportEvent(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const Track* track = plot().contains(help->pos()) ? track_at(help->pos()) : nullptr;
  const bool is_one_thread = track != nullptr && track->thread_count == 1 && !track->most_live_bytes;
  const QString stack = is_one_thread ? describe_moment(*profile_, track->thread, time_at(help->pos())) : "";
  QToolTip::showText(help->globalPos(), stack.isEmpty() ? stack : tooltip_text(stack), this);
  return true;
}

void TrackView::contextMenuEvent(QContextMenuEvent* event) {
  if (track_at(event->pos()) == nullptr) return;
  const Track& track = *track_at(event->pos());
  const Thread& thread = profile_->thread(track.thread);
  if (track.thread_count > 1 || thread.tid == 0) return;
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  const auto offer = [&](const QString& label, const Filter& filter) {
    menu->addAction(menu_text(label), this,
                    [this, label, filter] { session_.add_filter({label.toStdString(), filter}); });
  };
  offer("Only thread " + label_of(track), {.threads = {std::to_string(thread.tid)}});
  offer("Without thread " + label_of(track), {.excluded_threads = {std::to_string(thread.tid)}});
  if (thread.pid != 0) {
    offer("Only process " + QString::number(thread.pid), {.processes = {std::to_string(thread.pid)}});
    offer("Without process " + QString::number(thread.pid),
          {.excluded_processes = {std::to_string(thread.pid)}});
  }
  menu->popup(event->globalPos());
}

}  // namespace flamewright::gui
