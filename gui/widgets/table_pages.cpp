#include "gui/widgets/table_pages.hpp"

#include <fmt/format.h>

#include <QBoxLayout>
#include <QLabel>
#include <QSplitter>

#include "gui/models/diff_tables.hpp"
#include "gui/models/text.hpp"
#include "gui/widgets/plain_label.hpp"
#include "gui/widgets/refresher.hpp"
#include "gui/widgets/table_view.hpp"

namespace flamewright::gui {
namespace {

SharedTable no_table() { return std::make_shared<Table>(); }

QWidget* searchable_table(Session& session, const QString& name, SharedTable (*make)(const Snapshot&)) {
  auto* view = new TableView(session, name, TableView::Choosing::by_moving);
  auto* refresher = new Refresher(view, [&session, view, make] {
    view->rows().load(
        [snapshot = session.snapshot(), make] { return snapshot ? make(*snapshot) : no_table(); },
        session.search().pattern);
  });
  refresher->setParent(view);
  refresher->follow(session, {&Session::changed, &Session::search_changed});
  return view;
}

std::string describe_costs(const Snapshot& snapshot, const Symbol& symbol) {
  if (const NamedChange* change = snapshot.comparison ? find_change(*snapshot.comparison, symbol) : nullptr)
    return fmt::format("Total: {}\nSelf: {}", describe_shift(change->total), describe_shift(change->self));
  const Analysis& analysis = *snapshot.head.analysis;
  const auto function = analysis.find(symbol);
  if (!function) return "In none of the samples shown.";
  const auto figures = [&](std::int64_t weight) {
    return fmt::format("{} ({})", format_share(analysis.share(weight)),
                       plain_text(format_value(weight, analysis.metric())).toStdString());
  };
  const Cost& cost = analysis.costs()[index_of(*function)];
  return fmt::format("Total: {}\nSelf: {}", figures(cost.total), figures(cost.self));
}

class CallsPanel final : public QWidget {
 public:
  explicit CallsPanel(Session& session)
      : session_(session),
        callers_(new TableView(session, "Callers", TableView::Choosing::by_activating)),
        callees_(new TableView(session, "Callees", TableView::Choosing::by_activating)) {
    QFont bold = font();
    bold.setBold(true);
    name_->setFont(bold);
    name_->setObjectName("selected function");
    costs_->setObjectName("selected costs");
    costs_->setWordWrap(true);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 4, 0, 0);
    column->setSpacing(4);
    for (QLabel* label : {name_, costs_}) {
      label->setContentsMargins(6, 0, 6, 0);
      column->addWidget(label);
    }
    column->addWidget(callers_, 2);
    column->addWidget(callees_, 3);
    refresher_.follow(session, {&Session::changed, &Session::selection_changed});
  }

 private:
  void refresh() {
    const SharedSnapshot snapshot = session_.snapshot();
    if (!snapshot || !session_.selection()) return;
    job_.start([this, snapshot, symbol = session_.selection()->symbol](Observer&) {
      // A function that a change removed has calls only in the base.
      const bool removed = snapshot->base && !snapshot->head.analysis->find(symbol);
      const SharedAnalysis& analysis = removed ? snapshot->base->analysis : snapshot->head.analysis;
      const auto function = analysis->find(symbol);
      const Neighbours calls =
          function ? neighbours_of(*function, analysis->stacks, analysis->functions) : Neighbours{};
      const QString when = !snapshot->base ? "" : removed ? ", before" : ", after";
      return [this, symbol, costs = describe_costs(*snapshot, symbol),
              callers = neighbour_table(analysis, calls.callers, "Called by" + when),
              callees = neighbour_table(analysis, calls.callees, "Calls" + when)] {
        present(brief_name(symbol.name, 100), QString::fromStdString(costs), callers, callees);
        name_->setToolTip(tooltip_text(plain_text(symbol.name)));
      };
    });
  }

  void present(const QString& name, const QString& costs, const SharedTable& callers,
               const SharedTable& callees) {
    name_->setText(name);
    costs_->setText(costs);
    callers_->rows().load([callers] { return callers; });
    callees_->rows().load([callees] { return callees; });
  }

  Session& session_;
  QLabel* name_ = plain_label();
  QLabel* costs_ = plain_label();
  TableView* callers_;
  TableView* callees_;
  Job job_;
  Refresher refresher_{this, [this] { refresh(); }};
};

}  // namespace

QWidget* functions_page(Session& session) {
  return searchable_table(session, "Functions", [](const Snapshot& snapshot) {
    return function_table(snapshot.head.analysis, Breadth::full);
  });
}

QWidget* changes_page(Session& session) {
  return searchable_table(session, "Changes", [](const Snapshot& snapshot) {
    return snapshot.comparison ? change_table(snapshot.comparison) : no_table();
  });
}

QWidget* overview_list(Session& session) {
  auto* view = new TableView(session, "Overview", TableView::Choosing::never);
  QObject::connect(&session, &Session::opened, view, [view, &session] {
    const Overview* overview = session.overview();
    view->rows().load([table = overview != nullptr ? overview->table : no_table()] { return table; });
  });
  QObject::connect(&view->rows(), &TableModel::modelReset, view, [view, &session] {
    if (const Overview* overview = session.overview()) view->selectRow(static_cast<int>(overview->row));
  });
  QObject::connect(view->selectionModel(), &QItemSelectionModel::currentRowChanged, view,
                   [&session](const QModelIndex& row, const QModelIndex& previous) {
                     if (previous.isValid() && row.isValid() && session.overview() != nullptr)
                       session.rearrange({.head = session.request().head, .row = row.row()});
                   });
  return view;
}

QWidget* inspector(Session& session) {
  auto* splitter = new QSplitter(Qt::Vertical);
  splitter->setObjectName("inspector");
  splitter->addWidget(searchable_table(session, "Highlights", [](const Snapshot& snapshot) {
    return snapshot.comparison ? cause_table(snapshot.comparison)
                               : function_table(snapshot.head.analysis, Breadth::narrow);
  }));
  auto* calls = new CallsPanel(session);
  splitter->addWidget(calls);
  splitter->setSizes({10'000, 10'000});
  // The list has all the room until there is something to tell.
  const auto show_calls = [&session, calls] { calls->setVisible(session.selection().has_value()); };
  for (const auto change : {&Session::changed, &Session::selection_changed})
    QObject::connect(&session, change, calls, show_calls);
  show_calls();
  return splitter;
}

}  // namespace flamewright::gui
