#include "gui/widgets/graph_pane.hpp"

#include <fmt/format.h>

#include <QBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QScrollBar>
#include <QSplitter>

#include "analyzer/query/summary.hpp"
#include "analyzer/report/diff_words.hpp"
#include "gui/models/text.hpp"
#include "gui/widgets/plain_label.hpp"

namespace flamewright::gui {
namespace {

class LegendBar final : public QWidget {
 public:
  explicit LegendBar(const FlameView& view) : view_(view) { setFixedHeight(fontMetrics().height() + 12); }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    if (view_.scene()) paint_legend(painter, view_.scene()->legend(), rect(), palette());
  }

 private:
  const FlameView& view_;
};

}  // namespace

GraphPane::GraphPane(Session& session, GraphRole role)
    : session_(session), view_(new FlameView(session, role)) {
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
  setFocusProxy(view_);
  QLabel* title = plain_label();
  title->setObjectName("graph heading");
  title->setContentsMargins(6, 5, 6, 5);
  title->setWordWrap(role == GraphRole::diff);
  auto* legend = new LegendBar(*view_);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(4, 0, 4, 0);
  column->setSpacing(0);
  column->addWidget(title);
  column->addWidget(view_, 1);
  column->addWidget(legend);
  view_->on_scene = [this, title, legend] {
    title->setText(plain_text(heading()));
    title->setToolTip(tooltip_text(title->text()));
    legend->update();
  };
}

std::string GraphPane::heading() const {
  const SharedSnapshot& snapshot = session_.snapshot();
  const GraphRole role = view_->role();
  if (!snapshot || !view_->scene() || (role != GraphRole::profile && !snapshot->base)) return {};
  if (role == GraphRole::diff) return verdict_line(*snapshot->comparison);

  const SideView& side = role == GraphRole::before ? *snapshot->base : snapshot->head;
  const std::string name =
      !snapshot->base ? ""
                      : fmt::format("{} ({}): ", role == GraphRole::before ? "Before" : "After", side.title);
  const Scene& scene = *view_->scene();
  const SymbolPath& zoom = session_.zooms(view_->direction()).now();
  if (scene.zoom_depth() < zoom.size())
    return fmt::format("{}no {} here", name, brief_name(zoom[scene.zoom_depth()].name).toStdString());
  if (scene.zoom_depth() == 0)
    return name + describe_total(*side.analysis->profile, side.analysis->stacks.metric());
  const Tile& tile = *scene.row(scene.zoom_depth()).front();
  return fmt::format("{}{} in {}", name, scene.graph().describe(tile), brief_name(tile.name).toStdString());
}

QWidget* side_by_side(Session& session) {
  auto* before = new GraphPane(session, GraphRole::before);
  auto* after = new GraphPane(session, GraphRole::after);
  auto* splitter = new QSplitter;
  splitter->addWidget(before);
  splitter->addWidget(after);
  splitter->setSizes({10'000, 10'000});
  splitter->setChildrenCollapsible(false);
  splitter->setFocusProxy(after);
  for (const auto& [leader, follower] : {std::pair(before, after), std::pair(after, before)}) {
    QScrollBar* moved = leader->view().verticalScrollBar();
    QScrollBar* other = follower->view().verticalScrollBar();
    QObject::connect(moved, &QScrollBar::actionTriggered, other,
                     [moved, other] { other->setValue(moved->sliderPosition()); });
  }
  return splitter;
}

}  // namespace flamewright::gui
