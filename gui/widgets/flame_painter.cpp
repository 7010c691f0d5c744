#include "gui/widgets/flame_painter.hpp"

#include <QGlyphRun>
#include <QPainter>
#include <QRawFont>
#include <algorithm>
#include <cmath>
#include <map>

#include "analyzer/base/error.hpp"
#include "gui/models/text.hpp"
#include "gui/widgets/theme.hpp"

namespace flamewright::gui {
namespace {

constexpr double kLabelPadding = 3;
constexpr double kNarrowestLabelled = 26;
constexpr double kNarrowestWithGap = 4;
constexpr QChar kEllipsis(0x2026);

// Draws many labels as a few runs of glyphs. drawText() would shape each, which takes ten times as long.
class LabelBatch {
 public:
  LabelBatch(QPainter& painter, const QFont& font) : painter_(painter), font_(QRawFont::fromFont(font)) {
    QString alphabet;
    for (char16_t code = 0; code < 128; ++code) alphabet += QChar(code < ' ' ? u' ' : code);
    glyphs_ = font_.glyphIndexesForString(alphabet + kEllipsis);
    advances_ = font_.advancesForGlyphIndexes(glyphs_);
    advances_.resize(kEllipsisSlot + 1);  // on a machine with no fonts it is empty
    painter.setFont(font);
  }

  void add(const QString& mark, QString name, const QRectF& box, const QColor& colour) {
    // A name that is too long loses its outer scopes first, since its neighbours share them.
    for (auto scope = name.indexOf("::"); scope >= 0 && width_of(mark + name) > box.width();
         scope = name.indexOf("::"))
      name.remove(0, scope + 2);
    const QString text = mark + name;
    if (glyphs_.size() != advances_.size() || !std::all_of(text.begin(), text.end(), is_simple)) {
      painter_.setPen(colour);
      painter_.drawText(box, Qt::AlignVCenter,
                        painter_.fontMetrics().elidedText(text, Qt::ElideRight, qRound(box.width())));
      return;
    }
    const double right =
        width_of(text) <= box.width() ? box.right() + 1 : box.right() - advances_[kEllipsisSlot].x();
    Run& run = runs_[colour.rgb()];
    QPointF pen(box.left(), std::round(box.center().y() + (font_.ascent() - font_.descent()) / 2));
    for (const QChar character : text) {
      const bool fits = pen.x() + advances_[slot_of(character)].x() <= right;
      run.glyphs.push_back(glyphs_[fits ? slot_of(character) : kEllipsisSlot]);
      run.positions.push_back(pen);
      if (!fits) break;
      pen.rx() += advances_[slot_of(character)].x();
    }
  }

  void draw() {
    for (const auto& [colour, run] : runs_) {
      QGlyphRun glyphs;
      glyphs.setRawFont(font_);
      glyphs.setGlyphIndexes(run.glyphs);
      glyphs.setPositions(run.positions);
      painter_.setPen(QColor(colour));
      painter_.drawGlyphRun({}, glyphs);
    }
  }

 private:
  static constexpr int kEllipsisSlot = 128;
  static bool is_simple(QChar character) { return character.unicode() < 128 || character == kEllipsis; }
  static int slot_of(QChar character) { return std::min<int>(character.unicode(), kEllipsisSlot); }

  double width_of(const QString& text) const {
    double width = 0;
    for (const QChar character : text) width += advances_[slot_of(character)].x();
    return width;
  }

  struct Run {
    QList<quint32> glyphs;
    QList<QPointF> positions;
  };

  QPainter& painter_;
  QRawFont font_;
  QList<quint32> glyphs_;
  QList<QPointF> advances_;
  std::map<QRgb, Run> runs_;
};

void underline_box(QPainter& painter, const QRectF& box, Colour colour) {
  painter.fillRect(QRectF(box.left(), box.bottom() - 2, box.width(), 2), to_qcolor(colour));
}

}  // namespace

QRectF FlameGeometry::rect_of(const Scene& scene, const Tile& tile) const {
  const double left = std::round(scene.position_of(tile.box.x) * size.width());
  const double right = std::round(scene.position_of(tile.box.x + tile.box.width) * size.width());
  const double from_root = static_cast<double>(tile.box.depth) * row_height - scroll;
  const double top = icicle ? from_root : size.height() - from_root - row_height + 1;
  return {left, top, right - left - (right - left >= kNarrowestWithGap ? 1 : 0), row_height - 1.0};
}

const Tile* FlameGeometry::tile_at(const Scene& scene, QPointF point) const {
  const double from_root = (icicle ? point.y() : size.height() - 1 - point.y()) + scroll;
  if (from_root < 0) return nullptr;
  return scene.tile_at(static_cast<std::uint32_t>(from_root / row_height), (point.x() + 0.5) / size.width());
}

void paint_flames(QPainter& painter, const Scene& scene, const FlameGeometry& geometry,
                  const FlameStyle& style) {
  const QColor background = style.palette.color(QPalette::Base);
  const QColor text = style.palette.color(QPalette::Text);
  painter.fillRect(QRect({}, geometry.size), background);
  LabelBatch labels(painter, style.font);
  QList<QRectF> outlines;
  const auto last =
      static_cast<std::uint32_t>((geometry.scroll + geometry.size.height()) / geometry.row_height);
  for (auto depth = static_cast<std::uint32_t>(geometry.scroll / geometry.row_height); depth <= last;
       ++depth) {
    for (const Tile* tile : scene.row(depth)) {
      QRectF box = geometry.rect_of(scene, *tile);
      if (tile->matched && box.width() == 0) box.setWidth(1);
      if (box.width() == 0) continue;
      const Colour fill = tile->matched ? kMatchColour : tile->paint.fill;
      const bool faded = !tile->matched && (style.searching || depth < scene.zoom_depth());
      painter.fillRect(box, faded ? mix(to_qcolor(fill), background, 0.62) : to_qcolor(fill));
      if (tile->paint.underline && !faded) underline_box(painter, box, *tile->paint.underline);
      if (style.selected && style.selected->is(tile->name, tile->kind))
        outlines.push_back(box.adjusted(0.5, 0, -0.5, 0));
      if (box.width() < kNarrowestLabelled) continue;
      labels.add(tile->paint.mark, brief_name(tile->name, 300),
                 box.adjusted(kLabelPadding, 0, -kLabelPadding, 0),
                 faded ? text : to_qcolor(label_colour(fill)));
    }
  }
  labels.draw();
  painter.setPen(QPen(text, 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
  painter.drawRects(outlines);
}

void paint_legend(QPainter& painter, const std::vector<LegendEntry>& legend, const QRect& area,
                  const QPalette& palette) {
  const int side = painter.fontMetrics().ascent();
  int left = area.left() + side / 2;
  painter.setPen(muted_text(palette));
  for (const LegendEntry& entry : legend) {
    const QString label = brief_name(entry.label, 30);
    const int width = painter.fontMetrics().horizontalAdvance(label);
    if (left + side + 4 + width > area.right()) return;
    const QRect swatch(left, area.center().y() - side / 2 + 1, side, side);
    painter.fillRect(swatch, to_qcolor(entry.fill));
    if (entry.underline) underline_box(painter, swatch, *entry.underline);
    painter.drawText(QRect(left + side + 4, area.top(), width + 1, area.height()), Qt::AlignVCenter, label);
    left += side + 4 + (label.isEmpty() ? -4 : width + side);
  }
}

QImage flame_image(const Scene& scene, FlameGeometry geometry, const FlameStyle& style, double pixel_ratio) {
  constexpr double kTallestImage = 32'000;
  const int legend_height = 2 * geometry.row_height;
  if ((scene.row_count() + 2.0) * geometry.row_height * pixel_ratio > kTallestImage)
    throw Error({}, "the graph is too deep for a PNG", "Export it as SVG, or fold recursion first.");
  geometry.scroll = 0;
  geometry.size.setHeight(static_cast<int>(scene.row_count()) * geometry.row_height);
  QImage image((geometry.size + QSize(0, legend_height)) * pixel_ratio, QImage::Format_RGB32);
  image.setDevicePixelRatio(pixel_ratio);
  image.fill(style.palette.color(QPalette::Base));
  QPainter painter(&image);
  paint_flames(painter, scene, geometry, style);
  paint_legend(painter, scene.legend(), {0, geometry.size.height(), geometry.size.width(), legend_height},
               style.palette);
  return image;
}

}  // namespace flamewright::gui
