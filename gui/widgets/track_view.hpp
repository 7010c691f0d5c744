#pragma once

#include "analyzer/query/timeline.hpp"
#include "gui/widgets/range_picker.hpp"

namespace flamewright::gui {

// A track for each thread: when it ran, when it waited, and where the search or the selection was. Ctrl and
// the wheel, or + and -, magnify.
class TrackView final : public RangePicker {
 public:
  explicit TrackView(Session& session);

 protected:
  TimeRange time_at(QPoint point) const override;
  QRegion region_of(const TimeRange& range) const override;
  void refresh() override;

  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  bool viewportEvent(QEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;

 private:
  QRect plot() const;
  int track_height() const;
  int x_of(std::int64_t time) const;
  const Track* track_at(QPoint point) const;
  QString label_of(const Track& track) const;
  void magnify(double factor, std::int64_t around);
  void fit_scroll_bar();
  void paint_axis(QPainter& painter) const;
  void paint_track(QPainter& painter, const Track& track, int top) const;

  SharedProfile profile_;
  std::optional<TimeRange> magnified_;
  TimeRange shown_{0, 1};
  std::shared_ptr<const std::vector<Track>> tracks_;
};

}  // namespace flamewright::gui
