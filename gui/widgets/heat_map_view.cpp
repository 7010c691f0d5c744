#include "gui/widgets/heat_map_view.hpp"

#include <QPainter>
#include <algorithm>

#include "analyzer/base/time.hpp"
#include "gui/models/text.hpp"
#include "gui/widgets/theme.hpp"

namespace flamewright::gui {
namespace {

constexpr int kHeatRows = HeatMap::kRows;

QImage heat_cells(const HeatMap& map) {
  QImage image(static_cast<int>(map.columns()), kHeatRows, QImage::Format_ARGB32);
  for (int cell = 0; cell < std::ssize(map.weights); ++cell) {
    const double heat = share_of(map.weights[cell], map.heaviest);
    image.setPixel(cell / kHeatRows, cell % kHeatRows,
                   qRgba(32, 160, 100, heat == 0 ? 0 : 25 + qRound(230 * heat)));
  }
  return image;
}

}  // namespace

HeatMapView::HeatMapView(Session& session) : RangePicker(session) {
  setAccessibleName("Heat map");
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
}

QRect HeatMapView::plot() const {
  const QRect area = viewport()->rect().adjusted(fontMetrics().horizontalAdvance("+1.00 ms") + 16,
                                                 fontMetrics().height() + 6, -8, -4);
  return {area.topLeft(), area.size().expandedTo({1, 1})};
}

TimeRange HeatMapView::time_at(QPoint point) const {
  if (map_.weights.empty()) return span_;
  const QPoint inside = point - plot().topLeft();
  const int column = std::clamp(inside.x() * columns() / plot().width(), 0, columns() - 1);
  const int row = std::clamp(inside.y() * kHeatRows / plot().height(), 0, kHeatRows - 1);
  return map_.range_of(column * kHeatRows + row);
}

QRegion HeatMapView::region_of(const TimeRange& range) const {
  const QRect area = plot();
  const auto y_of = [&](std::int64_t offset) {
    return area.top() + qRound(area.height() * std::clamp(share_of(offset, map_.period), 0.0, 1.0));
  };
  QRegion region;
  for (int column = 0; column < columns(); ++column) {
    const std::int64_t start = map_.origin + column * map_.period;
    const int left = area.left() + column * area.width() / columns();
    const int right = area.left() + (column + 1) * area.width() / columns();
    const int top = y_of(range.begin - start);
    region += QRect(left, top, right - left, y_of(range.end - start) - top);
  }
  return region;
}

void HeatMapView::refresh() {
  if (!session_.snapshot() || !session_.snapshot()->timeline) return;
  job_.start([this, profile = session_.snapshot()->timeline](Observer&) {
    const HeatMap map = heat_map(*profile);
    return [this, map, cells = heat_cells(map), span = time_span(*profile)] {
      map_ = map;
      cells_ = cells;
      span_ = span;
      viewport()->update();
    };
  });
}

void HeatMapView::paint_axes(QPainter& painter) const {
  const QRect area = plot();
  painter.setPen(muted_text(palette()));
  const QRect side(0, area.top(), area.left() - 6, area.height());
  painter.drawText(side, Qt::AlignRight | Qt::AlignTop, "+0");
  painter.drawText(side, Qt::AlignRight | Qt::AlignBottom,
                   "+" + plain_text(format_duration(static_cast<double>(map_.period))));
  const int every = 1 + 9 * fontMetrics().averageCharWidth() * columns() / area.width();
  for (int column = 0; column < columns(); column += every) {
    const int x = area.left() + column * area.width() / columns();
    painter.drawLine(x, 4, x, area.top() - 2);
    painter.drawText(x + 4, area.top() - fontMetrics().descent() - 3,
                     plain_text(format_time(map_.origin + column * map_.period, map_.period)));
  }
}

void HeatMapView::paintEvent(QPaintEvent* /*event*/) {
  if (map_.weights.empty()) return;
  QPainter painter(viewport());
  painter.fillRect(plot(), mix(palette().color(QPalette::Base), palette().color(QPalette::Text), 0.04));
  painter.drawImage(plot(), cells_);
  paint_axes(painter);
  paint_ranges(painter, plot());
}

}  // namespace flamewright::gui
