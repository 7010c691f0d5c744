#include "gui/widgets/flame_chart_view.hpp"

#include <QComboBox>
#include <QHelpEvent>
#include <QLabel>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>
#include <algorithm>

#include "analyzer/base/time.hpp"
#include "gui/models/text.hpp"
#include "gui/models/time_views.hpp"

namespace flamewright::gui {

FlameChartView::FlameChartView(Session& session)
    : RangePicker(session), threads_(new QComboBox(this)), range_(new QLabel(this)) {
  setAccessibleName("Flame chart");
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
  threads_->setObjectName("charted thread");
  threads_->setAccessibleName("Thread");
  threads_->setGeometry(6, 4, 36 * fontMetrics().averageCharWidth(), threads_->sizeHint().height());
  range_->setGeometry(threads_->geometry().translated(threads_->width() + 10, 0));
  setViewportMargins(0, threads_->height() + 8, 0, 0);
  refresher_.follow(session, {&Session::search_changed});
  connect(&session, &Session::selection_changed, this, [this] { viewport()->update(); });
  connect(threads_, &QComboBox::activated, this, [this] { refresher_.request(); });
}

FlameGeometry FlameChartView::chart_geometry() const {
  return {viewport()->size(), fontMetrics().height() + 4, true, verticalScrollBar()->value()};
}

TimeRange FlameChartView::time_at(QPoint point) const {
  return time_under(point.x(), viewport()->width(), shown_);
}

QRegion FlameChartView::region_of(const TimeRange& range) const {
  const int left = pixel_of(range.begin, viewport()->width(), shown_);
  return QRect(left, 0, std::max(pixel_of(range.end, viewport()->width(), shown_) - left, 1),
               viewport()->height());
}

void FlameChartView::refresh() {
  constexpr std::size_t kMostThreads = 500;
  const SharedSnapshot snapshot = session_.snapshot();
  if (!snapshot || !snapshot->timeline) return;
  job_.start([this, snapshot, wanted = threads_->currentText(), search = session_.search().pattern,
              slices = static_cast<std::size_t>(std::max(viewport()->width(), 100))](Observer&) {
    const Profile& profile = *snapshot->timeline;
    const TimeRange span = time_span(*snapshot->document->head.sum),
                    shown = snapshot->filter_state.range.value_or(span);
    QStringList labels;
    std::vector<ThreadId> threads;
    for (const Track& track : thread_tracks(profile, span, 1, kMostThreads)) {
      if (track.most_live_bytes) continue;
      threads.push_back(track.thread);
      labels << thread_label(profile, track.thread);
    }
    const int chosen = std::max(static_cast<int>(labels.indexOf(wanted)), 0);
    const SharedScene scene =
        flame_chart(profile, threads.empty() ? ThreadId::none : threads[chosen], shown, slices, search);
    return [this, snapshot, span, shown, labels, chosen, scene] {
      scene_ = scene;
      profile_ = snapshot->timeline;
      span_ = span;
      shown_ = shown;
      range_->setText(plain_text(describe_range(shown)));
      threads_->clear();
      threads_->addItems(labels);
      threads_->setCurrentIndex(chosen);
      const FlameGeometry geometry = chart_geometry();
      verticalScrollBar()->setSingleStep(geometry.row_height);
      verticalScrollBar()->setPageStep(geometry.size.height());
      verticalScrollBar()->setRange(
          0,
          std::max(0, static_cast<int>(scene->row_count()) * geometry.row_height - geometry.size.height()));
      viewport()->update();
    };
  });
}

void FlameChartView::paintEvent(QPaintEvent* /*event*/) {
  if (!scene_) return;
  QPainter painter(viewport());
  FlameStyle style{font(), palette(), session_.search().pattern.has_value()};
  if (session_.selection()) style.selected = session_.selection()->symbol;
  paint_flames(painter, *scene_, chart_geometry(), style);
  paint_ranges(painter, viewport()->rect());
}

void FlameChartView::resizeEvent(QResizeEvent* /*event*/) { refresher_.request(); }

bool FlameChartView::viewportEvent(QEvent* event) {
  if (event->type() != QEvent::ToolTip || !scene_) return RangePicker::viewportEvent(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  QString text;
  if (const Tile* tile = chart_geometry().tile_at(*scene_, help->pos())) {
    const auto length = static_cast<double>(shown_.end - shown_.begin);
    const double begin = length * scene_->position_of(tile->box.x),
                 lasts = length * scene_->position_of(tile->box.width);
    text = brief_name(tile->name, 200) + "\nabout " + plain_text(format_duration(lasts)) + ", from " +
           plain_text(format_time(shown_.begin + std::llround(begin), std::llround(lasts / 10)));
  }
  QToolTip::showText(help->globalPos(), text.isEmpty() ? text : tooltip_text(text), this);
  return true;
}

}  // namespace flamewright::gui
