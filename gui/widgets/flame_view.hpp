#pragma once

#include <QAbstractScrollArea>
#include <QPixmap>
#include <functional>

#include "gui/widgets/flame_painter.hpp"
#include "gui/widgets/refresher.hpp"

namespace flamewright::gui {

// The first three are the views of a comparison, in DiffView's order.
enum class GraphRole : std::uint8_t { before, after, diff, profile };

// A flame graph to explore. Its scenes are laid out on another thread.
class FlameView final : public QAbstractScrollArea {
 public:
  FlameView(Session& session, GraphRole role);

  GraphRole role() const { return role_; }
  Direction direction() const;
  // Null until there is one.
  const SharedScene& scene() const { return scene_; }
  FlameGeometry flame_geometry() const;
  FlameStyle flame_style() const;

  std::function<void()> on_scene;

 protected:
  bool viewportEvent(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void changeEvent(QEvent* event) override;
  void scrollContentsBy(int dx, int dy) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  // The second click would land on whichever frame the first had brought under the pointer.
  void mouseDoubleClickEvent(QMouseEvent* /*event*/) override {}
  void keyPressEvent(QKeyEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;

 private:
  void request_scene();
  void show_scene(SharedScene scene, const SymbolPath& zoom);
  void fit_scroll_bar();
  void repaint_all();
  void reveal(const Tile& tile);
  void hover(const Tile* tile);
  void choose(const Tile& tile);
  const Tile* tile_at(QPointF point) const;
  const Tile* selected_tile() const;
  QString describe(const Tile& tile) const;

  Session& session_;
  GraphRole role_;
  SharedScene scene_;
  SymbolPath shown_zoom_;
  const Tile* hovered_ = nullptr;
  QPixmap picture_;  // all but the hovered frame's outline
  bool picture_stale_ = true;
  Job job_;
  Refresher refresher_{this, [this] { request_scene(); }};
};

}  // namespace flamewright::gui
