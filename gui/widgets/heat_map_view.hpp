#pragma once

#include <QImage>

#include "analyzer/query/timeline.hpp"
#include "gui/widgets/range_picker.hpp"

namespace flamewright::gui {

// Time on the CPU: a column for each second, and the time within that second from top to bottom.
class HeatMapView final : public RangePicker {
 public:
  explicit HeatMapView(Session& session);

 protected:
  TimeRange time_at(QPoint point) const override;
  QRegion region_of(const TimeRange& range) const override;
  void refresh() override;
  void paintEvent(QPaintEvent* event) override;

 private:
  QRect plot() const;
  int columns() const { return static_cast<int>(map_.columns()); }
  void paint_axes(QPainter& painter) const;

  HeatMap map_;
  QImage cells_;  // a pixel each, more opaque when hotter
};

}  // namespace flamewright::gui
