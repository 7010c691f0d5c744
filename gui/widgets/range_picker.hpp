#pragma once

#include <QAbstractScrollArea>

#include "gui/widgets/refresher.hpp"

namespace flamewright::gui {

// A view of time in which dragging chooses the range that every view shows. Dragging with Shift chooses a
// second range to compare with it. The arrow keys move the range, or with Shift its end.
class RangePicker : public QAbstractScrollArea {
 protected:
  explicit RangePicker(Session& session);

  // The little stretch of time under a point, or the nearest to it.
  virtual TimeRange time_at(QPoint point) const = 0;
  virtual QRegion region_of(const TimeRange& range) const = 0;
  virtual void refresh() = 0;

  // For an axis of `width` pixels that spans `shown`.
  static TimeRange time_under(int pixel, int width, const TimeRange& shown);
  static int pixel_of(std::int64_t time, int width, const TimeRange& shown);

  // Veils `area` outside the chosen ranges.
  void paint_ranges(QPainter& painter, const QRect& area) const;

  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

  Session& session_;
  TimeRange span_{0, 1};  // of the whole profile
  Job job_;
  Refresher refresher_{this, [this] { refresh(); }};

 private:
  FilterState filter_state_with_drag() const;

  std::optional<QPoint> pressed_at_;
  std::optional<TimeRange> dragged_;
  bool comparing_ = false;
};

}  // namespace flamewright::gui
