#include "gui/widgets/flame_view.hpp"

#include <QApplication>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>
#include <algorithm>

#include "gui/models/text.hpp"
#include "gui/widgets/function_menu.hpp"
#include "gui/widgets/theme.hpp"

namespace flamewright::gui {
namespace {

// Starts a little below the first real fork, since a long trunk would fill the view and tell nothing.
int first_row_in_sight(const Scene& scene) {
  constexpr int kCallersInSight = 3;
  constexpr double kTrunkShare = 0.9;
  const Tile* trunk = scene.row(scene.zoom_depth()).front();
  for (const Tile* next = trunk; next != nullptr && scene.position_of(next->box.width) > kTrunkShare;
       next = scene.widest_child(*next))
    trunk = next;
  return static_cast<int>(trunk->box.depth) - kCallersInSight;
}

}  // namespace

FlameView::FlameView(Session& session, GraphRole role) : session_(session), role_(role) {
  setAccessibleName("Flame graph");
  setFrameShape(QFrame::NoFrame);
  setFocusPolicy(Qt::StrongFocus);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  viewport()->setMouseTracking(true);
  viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
  refresher_.follow(session, {&Session::changed, &Session::zoom_changed, &Session::search_changed,
                              &Session::appearance_changed});
  connect(&session, &Session::changed, this, [this] {
    if (isVisible()) return;
    hovered_ = nullptr;
    scene_.reset();  // it would keep the last profile in memory
  });
  connect(&session, &Session::selection_changed, this, [this] {
    if (const Tile* tile = selected_tile(); tile != nullptr && isVisible()) reveal(*tile);
    repaint_all();
  });
  session.show_failures_of(job_);
}

Direction FlameView::direction() const {
  return role_ == GraphRole::profile ? session_.appearance().direction : Direction::top_down;
}

FlameGeometry FlameView::flame_geometry() const {
  return {viewport()->size(), fontMetrics().height() + 4, session_.appearance().icicle,
          verticalScrollBar()->value()};
}

FlameStyle FlameView::flame_style() const {
  FlameStyle style{font(), palette(), session_.search().pattern.has_value()};
  if (session_.selection()) style.selected = session_.selection()->symbol;
  return style;
}

void FlameView::request_scene() {
  const SharedSnapshot& snapshot = session_.snapshot();
  if (!snapshot || (role_ != GraphRole::profile && !snapshot->base)) return;
  const std::shared_ptr<const Graph> graph = role_ == GraphRole::profile
                                                 ? snapshot->graphs[index_of(direction())]
                                                 : snapshot->diff_graphs[index_of(role_)];
  const SceneRequest request{.zoom = session_.zooms(direction()).now(),
                             .least_share = 0.75 / std::max(viewport()->width(), 100),
                             .by_module = session_.appearance().by_module,
                             .search = session_.search().pattern};
  job_.start([this, graph, request](Observer&) {
    return [this, scene = graph->draw(request), zoom = request.zoom] { show_scene(scene, zoom); };
  });
}

void FlameView::show_scene(SharedScene scene, const SymbolPath& zoom) {
  const bool moved = !scene_ || zoom != shown_zoom_;
  hover(nullptr);
  scene_ = std::move(scene);
  shown_zoom_ = zoom;
  fit_scroll_bar();
  // The roots of a wall-clock profile tell running from waiting, so they stay in sight.
  const SharedSnapshot& snapshot = session_.snapshot();
  const bool from_roots =
      zoom.empty() && snapshot && snapshot->head.analysis->profile->metadata().mode == "wall";
  if (moved)
    verticalScrollBar()->setValue(from_roots ? 0 : first_row_in_sight(*scene_) * flame_geometry().row_height);
  repaint_all();
  if (on_scene) on_scene();
}

void FlameView::fit_scroll_bar() {
  const FlameGeometry geometry = flame_geometry();
  const int height = scene_ ? static_cast<int>(scene_->row_count()) * geometry.row_height : 0;
  QScrollBar* bar = verticalScrollBar();
  // Its value counts from the root, whichever edge that is at.
  bar->setInvertedAppearance(!geometry.icicle);
  bar->setInvertedControls(geometry.icicle);
  bar->setSingleStep(geometry.row_height);
  bar->setPageStep(geometry.size.height());
  bar->setRange(0, std::max(0, height - geometry.size.height()));
  bar->update();
}

void FlameView::repaint_all() {
  picture_stale_ = true;
  viewport()->update();
}

void FlameView::reveal(const Tile& tile) {
  const FlameGeometry geometry = flame_geometry();
  const int from_root = static_cast<int>(tile.box.depth) * geometry.row_height;
  const int least = std::min(from_root, from_root + 2 * geometry.row_height - geometry.size.height());
  verticalScrollBar()->setValue(std::clamp(geometry.scroll, least, from_root));
}

const Tile* FlameView::tile_at(QPointF point) const {
  return scene_ ? flame_geometry().tile_at(*scene_, point) : nullptr;
}

// The very frame that was chosen, else the widest of its function's.
const Tile* FlameView::selected_tile() const {
  const std::optional<Selection>& selection = session_.selection();
  if (!scene_ || !selection) return nullptr;
  const Tile* chosen = !selection->path.empty() && selection->direction == direction()
                           ? scene_->find(selection->path)
                           : nullptr;
  return chosen != nullptr ? chosen : scene_->widest(selection->symbol);
}

QString FlameView::describe(const Tile& tile) const {
  QString figures = plain_text(scene_->graph().describe(tile));
  if (tile.inlined) figures += ", inlined";
  if (!tile.module.empty()) figures += ", in " + plain_text(module_basename(tile.module));
  if (tile.kind == FrameKind::kernel && tile.module.empty()) figures += ", in the kernel";
  return figures;
}

void FlameView::hover(const Tile* tile) {
  if (tile == hovered_) return;
  for (const Tile* changed : {hovered_, tile}) {
    if (changed != nullptr)
      viewport()->update(flame_geometry().rect_of(*scene_, *changed).toRect().adjusted(-2, -2, 2, 2));
  }
  hovered_ = tile;
  QToolTip::hideText();
  viewport()->setCursor(tile != nullptr ? Qt::PointingHandCursor : Qt::ArrowCursor);
  QStatusTipEvent tip(tile != nullptr ? brief_name(tile->name, 100) + "  —  " + describe(*tile) : QString());
  QApplication::sendEvent(this, &tip);
}

void FlameView::choose(const Tile& tile) {
  const SymbolPath path = scene_->path_to(tile);
  session_.select(path.empty() ? std::nullopt : std::optional(Selection{path.back(), path, direction()}));
}

bool FlameView::viewportEvent(QEvent* event) {
  if (event->type() == QEvent::Leave) hover(nullptr);
  if (event->type() != QEvent::ToolTip) return QAbstractScrollArea::viewportEvent(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  if (const Tile* tile = tile_at(help->pos())) {
    const QString text = "<b>" + plain_text(tile->name).toHtmlEscaped() +
                         "</b><div style='white-space:pre'>" + describe(*tile).toHtmlEscaped() + "</div>";
    QToolTip::showText(help->globalPos(), text, viewport());
  }
  return true;
}

void FlameView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(viewport());
  if (!scene_ || scene_->row(0).front()->weight == 0) {
    painter.fillRect(viewport()->rect(), palette().base());
    painter.setPen(muted_text(palette()));
    const bool filtered = session_.filter_states().now() != FilterState{};
    const char* empty =
        filtered ? "The filters leave no samples. Ctrl+Z undoes the last." : "The profile holds no samples.";
    if (scene_) painter.drawText(viewport()->rect(), Qt::AlignCenter, empty);
    return;
  }
  const QSize pixels = viewport()->size() * devicePixelRatioF();
  if (std::exchange(picture_stale_, false) || picture_.size() != pixels) {
    if (picture_.size() != pixels) picture_ = QPixmap(pixels);
    picture_.setDevicePixelRatio(devicePixelRatioF());
    QPainter into_picture(&picture_);
    paint_flames(into_picture, *scene_, flame_geometry(), flame_style());
  }
  painter.drawPixmap(0, 0, picture_);
  if (hovered_ == nullptr) return;
  painter.setPen(palette().color(QPalette::Text));
  painter.drawRect(flame_geometry().rect_of(*scene_, *hovered_).adjusted(0, 0, -1, -1));
}

void FlameView::resizeEvent(QResizeEvent* event) {
  fit_scroll_bar();
  if (event->size().width() > event->oldSize().width()) refresher_.request();
}

void FlameView::changeEvent(QEvent* event) {
  if (event->type() == QEvent::FontChange) fit_scroll_bar();
  if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange) repaint_all();
  QAbstractScrollArea::changeEvent(event);
}

void FlameView::scrollContentsBy(int /*dx*/, int /*dy*/) {
  hover(nullptr);
  repaint_all();
}

void FlameView::mouseMoveEvent(QMouseEvent* event) { hover(tile_at(event->position())); }

void FlameView::mousePressEvent(QMouseEvent* event) {
  if (event->button() == Qt::BackButton) session_.move_zoom(direction(), -1);
  if (event->button() == Qt::ForwardButton) session_.move_zoom(direction(), 1);
  if (event->button() != Qt::LeftButton) return;
  const Tile* tile = tile_at(event->position());
  if (tile == nullptr) {
    session_.select(std::nullopt);
    return;
  }
  choose(*tile);
  if (!event->modifiers().testFlag(Qt::ControlModifier))
    session_.zoom_to(direction(), scene_->path_to(*tile));
}

void FlameView::keyPressEvent(QKeyEvent* event) {
  if (!scene_) return;
  const Tile* selected = selected_tile();
  const Tile& from = selected != nullptr ? *selected : *scene_->row(scene_->zoom_depth()).front();
  const Tile* to = nullptr;
  switch (event->key()) {
    case Qt::Key_Up:
    case Qt::Key_Down:
      to = (event->key() == Qt::Key_Down) == session_.appearance().icicle ? scene_->widest_child(from)
                                                                          : scene_->parent(from);
      break;
    case Qt::Key_Left:
    case Qt::Key_Right:
      to = scene_->beside(from, event->key() == Qt::Key_Left ? -1 : 1);
      break;
    case Qt::Key_Return:
    case Qt::Key_Enter:
      session_.zoom_to(direction(), scene_->path_to(from));
      break;
    case Qt::Key_Backspace:
      session_.move_zoom(direction(), -1);
      break;
    case Qt::Key_PageUp:
    case Qt::Key_PageDown:
      QApplication::sendEvent(verticalScrollBar(), event);
      break;
    default:
      event->ignore();
  }
  if (to == nullptr) return;
  choose(*to);
  hover(to);
}

void FlameView::contextMenuEvent(QContextMenuEvent* event) {
  const bool by_key = event->reason() == QContextMenuEvent::Keyboard;
  const Tile* tile = by_key ? selected_tile() : tile_at(event->pos());
  if (tile != nullptr) choose(*tile);
  const QPoint place =
      by_key && tile != nullptr ? flame_geometry().rect_of(*scene_, *tile).center().toPoint() : event->pos();
  pop_up_function_menu(session_, this, viewport()->mapToGlobal(place));
}

}  // namespace flamewright::gui
