#include "gui/widgets/range_picker.hpp"

#include <QApplication>
#include <QKeyEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>

#include "gui/models/text.hpp"

namespace flamewright::gui {

RangePicker::RangePicker(Session& session) : session_(session) {
  session.show_failures_of(job_);
  setFrameShape(QFrame::NoFrame);
  setFocusPolicy(Qt::StrongFocus);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  viewport()->setMouseTracking(true);
  viewport()->setCursor(Qt::CrossCursor);
  refresher_.follow(session, {&Session::changed});
  connect(&session, &Session::filter_state_changed, this, [this] { viewport()->update(); });
}

TimeRange RangePicker::time_under(int pixel, int width, const TimeRange& shown) {
  const double per_pixel = static_cast<double>(shown.end - shown.begin) / std::max(width, 1);
  pixel = std::clamp(pixel, 0, std::max(width - 1, 0));
  const std::int64_t begin = shown.begin + std::llround(pixel * per_pixel);
  return {begin, std::max<std::int64_t>(begin + 1, shown.begin + std::llround((pixel + 1) * per_pixel))};
}

int RangePicker::pixel_of(std::int64_t time, int width, const TimeRange& shown) {
  const double position = (static_cast<double>(time) - static_cast<double>(shown.begin)) /
                          static_cast<double>(shown.end - shown.begin);
  return qRound(std::clamp(position, -1.0, 2.0) * width);
}

FilterState RangePicker::filter_state_with_drag() const {
  FilterState filter_state = session_.filter_states().now();
  if (!dragged_) return filter_state;
  if (!comparing_) {
    filter_state.baseline.reset();
  } else if (!filter_state.baseline) {
    filter_state.baseline = filter_state.range;
  }
  filter_state.range = dragged_;
  return filter_state;
}

void RangePicker::paint_ranges(QPainter& painter, const QRect& area) const {
  const FilterState filter_state = filter_state_with_drag();
  if (!filter_state.range) return;
  const QRegion chosen = region_of(*filter_state.range) & area;
  const QRegion baseline = filter_state.baseline ? region_of(*filter_state.baseline) & area : QRegion();
  QColor veil = palette().color(QPalette::Base);
  veil.setAlpha(170);
  for (const QRect& part : QRegion(area) - chosen - baseline) painter.fillRect(part, veil);

  const auto mark = [&](const QRegion& region, const QString& label) {
    const QRegion inside = region & region.translated(1, 1) & region.translated(-1, -1);
    for (const QRect& edge : region - inside) painter.fillRect(edge, palette().text());
    if (!filter_state.baseline || region.isEmpty()) return;
    const QRect tag(region.begin()->topLeft(), fontMetrics().size(0, label) + QSize(8, 0));
    painter.fillRect(tag, palette().text());
    painter.setPen(palette().color(QPalette::Base));
    painter.drawText(tag, Qt::AlignCenter, label);
  };
  mark(baseline, "before");
  mark(chosen, "after");
}

void RangePicker::mousePressEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton) return;
  pressed_at_ = event->pos();
  comparing_ = event->modifiers().testFlag(Qt::ShiftModifier);
}

void RangePicker::mouseMoveEvent(QMouseEvent* event) {
  TimeRange shown = time_at(event->pos());
  if (pressed_at_ && (dragged_ || (event->pos() - *pressed_at_).manhattanLength() > 3)) {
    const TimeRange start = time_at(*pressed_at_);
    shown = {std::min(start.begin, shown.begin), std::max(start.end, shown.end)};
    dragged_ = shown;
    viewport()->update();
  }
  QStatusTipEvent tip(
      plain_text(dragged_ ? describe_range(shown) : format_time(shown.begin, shown.end - shown.begin)));
  QApplication::sendEvent(this, &tip);
}

void RangePicker::mouseReleaseEvent(QMouseEvent* /*event*/) {
  const FilterState filter_state = filter_state_with_drag();
  pressed_at_.reset();
  dragged_.reset();
  session_.set_filter_state(filter_state);
  viewport()->update();
}

void RangePicker::keyPressEvent(QKeyEvent* event) {
  FilterState filter_state = session_.filter_states().now();
  const std::int64_t tenth = std::max<std::int64_t>((span_.end - span_.begin) / 10, 1);
  const int sign = event->key() == Qt::Key_Left ? -1 : 1;
  if (event->key() == Qt::Key_Delete || event->key() == Qt::Key_Backspace) {
    filter_state.range.reset();
    filter_state.baseline.reset();
  } else if (event->key() != Qt::Key_Left && event->key() != Qt::Key_Right && event->key() != Qt::Key_C) {
    QAbstractScrollArea::keyPressEvent(event);
  } else if (!filter_state.range) {
    filter_state.range = TimeRange{span_.begin, span_.begin + tenth};
  } else if (event->modifiers().testFlag(Qt::ShiftModifier)) {
    filter_state.range->end = std::max(filter_state.range->begin + 1,
                                       std::min(filter_state.range->end + sign * tenth / 2, span_.end));
  } else {
    if (event->key() == Qt::Key_C) filter_state.baseline = filter_state.range;
    const std::int64_t length = filter_state.range->end - filter_state.range->begin;
    const std::int64_t begin =
        std::max(span_.begin, std::min(filter_state.range->begin + sign * length, span_.end - length));
    filter_state.range = TimeRange{begin, begin + length};
  }
  session_.set_filter_state(filter_state);
}

}  // namespace flamewright::gui
