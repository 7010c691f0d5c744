#include "gui/app/workspace.hpp"

#include <QBoxLayout>
#include <QLabel>
#include <QSettings>
#include <QSplitter>
#include <QTabWidget>
#include <algorithm>
#include <array>

#include "gui/widgets/call_tree_page.hpp"
#include "gui/widgets/flame_chart_view.hpp"
#include "gui/widgets/graph_pane.hpp"
#include "gui/widgets/heat_map_view.hpp"
#include "gui/widgets/plain_label.hpp"
#include "gui/widgets/report_page.hpp"
#include "gui/widgets/source_page.hpp"
#include "gui/widgets/summary_page.hpp"
#include "gui/widgets/table_pages.hpp"
#include "gui/widgets/track_view.hpp"

namespace flamewright::gui {
namespace {

constexpr int kPanelHeight = 150;

struct TabEntry {
  const char* name;
  const char* label;
  bool needs_base = false;
  bool needs_times = false;
  bool is_report = false;  // which stands in for all the others when there is no profile
};

constexpr std::array kTabs{TabEntry{"summary", "Summary"},
                           TabEntry{"diff", "Diff graph", true},
                           TabEntry{"side-by-side", "Side by side", true},
                           TabEntry{"changes", "Changes", true},
                           TabEntry{"flame", "Flame graph"},
                           TabEntry{"functions", "Functions"},
                           TabEntry{"tree", "Call tree"},
                           TabEntry{"source", "Source"},
                           TabEntry{"chart", "Flame chart", false, true},
                           TabEntry{"report", "Report", false, false, true}};

}  // namespace

Workspace::Workspace(Session& session, QSettings& settings)
    : session_(session),
      settings_(settings),
      tabs_(new QTabWidget),
      across_(new QSplitter),
      down_(new QSplitter(Qt::Vertical)),
      overview_(overview_list(session)),
      inspector_(inspector(session)),
      time_(make_time_panel()) {
  tabs_->setObjectName("views");
  tabs_->setDocumentMode(true);
  add_pages();
  across_->addWidget(tabs_);
  across_->addWidget(inspector_);
  across_->setSizes({7200, 2800});
  for (QWidget* part : std::initializer_list<QWidget*>{overview_, across_, time_}) down_->addWidget(part);
  down_->setStretchFactor(1, 1);
  down_->setSizes({kPanelHeight, 500, kPanelHeight});
  across_->restoreState(settings.value("layout/across").toByteArray());
  down_->restoreState(settings.value("layout/down").toByteArray());
  for (QSplitter* splitter : {across_, down_}) splitter->setChildrenCollapsible(false);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(0, 0, 0, 0);
  column->addWidget(down_);

  connect(&session, &Session::changed, this, [this] { fit_to_snapshot(); });
  connect(tabs_, &QTabWidget::currentChanged, this, [this] {
    if (on_tab_changed) on_tab_changed();
  });
  show_tab("flame");
  fit_to_snapshot();
}

void Workspace::add_pages() {
  auto* summary = new SummaryPage(session_);
  summary->on_link = [this] { show_tab(comparing_ ? "diff" : "flame"); };
  const std::array<QWidget*, kTabs.size()> pages{summary,
                                                 new GraphPane(session_, GraphRole::diff),
                                                 side_by_side(session_),
                                                 changes_page(session_),
                                                 new GraphPane(session_, GraphRole::profile),
                                                 functions_page(session_),
                                                 new CallTreePage(session_),
                                                 new SourcePage(session_, settings_),
                                                 new FlameChartView(session_),
                                                 report_page(session_)};
  for (std::size_t index = 0; index < kTabs.size(); ++index) tabs_->addTab(pages[index], kTabs[index].label);
}

QWidget* Workspace::make_time_panel() {
  auto* panel = new QTabWidget;
  panel->setObjectName("time");
  panel->setDocumentMode(true);
  panel->addTab(new TrackView(session_), "Threads");
  panel->addTab(new HeatMapView(session_), "Heat map");
  QLabel* hint = plain_label("Drag to filter; Shift-drag a second range to compare  ");
  hint->setForegroundRole(QPalette::PlaceholderText);
  panel->setCornerWidget(hint);
  return panel;
}

void Workspace::fit_to_snapshot() {
  const SharedSnapshot& snapshot = session_.snapshot();
  const bool was_comparing = std::exchange(comparing_, snapshot && snapshot->base);
  const Overview* overview = session_.overview();
  const bool is_report = overview != nullptr && overview->head.directory.empty();
  const auto fits = [&](int index) {
    return kTabs[index].is_report == is_report && (comparing_ || !kTabs[index].needs_base) &&
           ((snapshot && snapshot->timeline) || !kTabs[index].needs_times);
  };
  const bool stays = fits(tabs_->currentIndex());
  for (int index = 0; index < tabs_->count(); ++index) {
    if (fits(index)) tabs_->setTabVisible(index, true);
  }
  if (!stays) show_tab(is_report ? "report" : "flame");
  for (int index = 0; index < tabs_->count(); ++index) tabs_->setTabVisible(index, fits(index));
  if (comparing_ && !was_comparing) show_tab("diff");
  const bool overview_appears = overview != nullptr && overview_->isHidden();
  overview_->setVisible(overview != nullptr);
  if (overview_appears) fit_overview(overview->table->row_count);
  inspector_->setVisible(inspector_wanted_ && !is_report);
  time_->setVisible(time_wanted_ && snapshot && snapshot->timeline);
}

void Workspace::fit_overview(std::size_t count) {
  constexpr std::size_t kMostInSight = 8;
  const int wanted = static_cast<int>(std::min(count, kMostInSight) + 1) * (fontMetrics().height() + 6) + 4;
  down_->setSizes({wanted, std::max(down_->height() - wanted, wanted), kPanelHeight});
}

std::vector<std::string> Workspace::tab_names() {
  std::vector<std::string> names;
  names.reserve(kTabs.size());
  for (const TabEntry& tab : kTabs) names.emplace_back(tab.name);
  return names;
}

void Workspace::show_tab(const std::string& name) {
  for (int index = 0; index < tabs_->count(); ++index) {
    if (name == kTabs[index].name && tabs_->isTabVisible(index)) tabs_->setCurrentIndex(index);
  }
}

void Workspace::show_tab_at(int position) {
  for (int index = 0; index < tabs_->count(); ++index) {
    if (tabs_->isTabVisible(index) && position-- == 0) tabs_->setCurrentIndex(index);
  }
  current_page().setFocus();
}

QWidget& Workspace::current_page() const { return *tabs_->currentWidget(); }

GraphPane* Workspace::current_graph() const {
  QList<QWidget*> candidates = current_page().findChildren<QWidget*>(Qt::FindDirectChildrenOnly);
  candidates.push_front(&current_page());
  GraphPane* found = nullptr;
  for (QWidget* candidate : candidates) {
    auto* pane = dynamic_cast<GraphPane*>(candidate);
    if (pane != nullptr && (found == nullptr || pane->view().hasFocus())) found = pane;
  }
  return found;
}

Direction Workspace::direction() const {
  const GraphPane* pane = current_graph();
  return pane != nullptr ? pane->view().direction() : session_.appearance().direction;
}

void Workspace::want_inspector(bool wanted) {
  inspector_wanted_ = wanted;
  fit_to_snapshot();
}

void Workspace::want_time(bool wanted) {
  time_wanted_ = wanted;
  fit_to_snapshot();
}

void Workspace::save_layout() const {
  settings_.setValue("layout/across", across_->saveState());
  settings_.setValue("layout/down", down_->saveState());
}

}  // namespace flamewright::gui
