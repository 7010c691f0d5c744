#pragma once

#include <QFont>
#include <QImage>
#include <QPalette>

#include "gui/models/scene.hpp"

class QPainter;

namespace flamewright::gui {

// Where the rows of a scene fall in a picture.
struct FlameGeometry {
  QSize size;
  int row_height = 18;
  bool icicle = false;
  int scroll = 0;  // how far the root has moved out of the picture

  QRectF rect_of(const Scene& scene, const Tile& tile) const;
  const Tile* tile_at(const Scene& scene, QPointF point) const;
};

struct FlameStyle {
  QFont font;
  QPalette palette;
  bool searching = false;          // fades whatever did not match
  std::optional<Symbol> selected;  // its frames are outlined
};

// Paints only the rows that fall inside the picture. Any thread may paint on an image of its own.
void paint_flames(QPainter& painter, const Scene& scene, const FlameGeometry& geometry,
                  const FlameStyle& style);

// In one line, for as many entries as fit.
void paint_legend(QPainter& painter, const std::vector<LegendEntry>& legend, const QRect& area,
                  const QPalette& palette);

// Every row and the legend. Throws Error when that is too tall for an image.
QImage flame_image(const Scene& scene, FlameGeometry geometry, const FlameStyle& style, double pixel_ratio);

}  // namespace flamewright::gui
