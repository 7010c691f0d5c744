#pragma once

#include "gui/models/scene.hpp"
#include "gui/widgets/flame_painter.hpp"
#include "gui/widgets/range_picker.hpp"

class QComboBox;
class QLabel;

namespace flamewright::gui {

// One thread's stacks from left to right in order of time. It shows the chosen range, so dragging zooms in.
class FlameChartView final : public RangePicker {
 public:
  explicit FlameChartView(Session& session);

  const SharedScene& scene() const { return scene_; }

 protected:
  TimeRange time_at(QPoint point) const override;
  QRegion region_of(const TimeRange& range) const override;
  void refresh() override;

  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  bool viewportEvent(QEvent* event) override;

 private:
  FlameGeometry chart_geometry() const;

  QComboBox* threads_;
  QLabel* range_;
  SharedProfile profile_;  // which holds the scene's names
  SharedScene scene_;
  TimeRange shown_{0, 1};
};

}  // namespace flamewright::gui
