#include "gui/widgets/call_tree_page.hpp"

#include <QKeyEvent>
#include <algorithm>

#include "analyzer/base/text.hpp"
#include "gui/models/table.hpp"
#include "gui/models/text.hpp"
#include "gui/widgets/function_menu.hpp"
#include "gui/widgets/table_view.hpp"

namespace flamewright::gui {
namespace {

constexpr int kTreeColumn = 2;
constexpr int kNameCharacters = 40;  // for which there is room at any depth
// Qt walks items by recursion, so the tree is opened no deeper than this by itself.
constexpr std::size_t kDeepestOpened = 200;

struct BranchItem final : QTreeWidgetItem {
  std::optional<Symbol> symbol;  // empty for the sum of those not listed
};

const std::optional<Symbol>& item_symbol(const QTreeWidgetItem* item) {
  return static_cast<const BranchItem*>(item)->symbol;
}

SymbolPath item_path(const QTreeWidgetItem* item) {
  SymbolPath path;
  for (; item != nullptr && item_symbol(item); item = item->parent()) path.push_back(*item_symbol(item));
  std::reverse(path.begin(), path.end());
  return path;
}

}  // namespace

CallTreePage::CallTreePage(Session& session) : session_(session) {
  session.show_failures_of(revealing_);
  session.show_failures_of(fetching_);
  setAccessibleName("Call tree");
  setHeaderLabels({"Total ", "Self ", " Function"});
  setItemDelegate(cell_delegate(this));
  setFrameShape(QFrame::NoFrame);
  setUniformRowHeights(true);
  setIndentation(12);
  setTreePosition(kTreeColumn);
  setHorizontalScrollMode(ScrollPerPixel);
  for (int column = 0; column < kTreeColumn; ++column) {
    setColumnWidth(column, fontMetrics().horizontalAdvance("100.0%") + 30);
    headerItem()->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
  }
  refresher_.follow(session, {&Session::changed, &Session::selection_changed, &Session::appearance_changed});
  connect(this, &QTreeWidget::itemExpanded, this, [this](QTreeWidgetItem* item) { fetch(item); });
  connect(this, &QTreeWidget::itemSelectionChanged, this, [this] { choose(selectedItems().value(0)); });
}

void CallTreePage::refresh() {
  if (updating_ || !session_.snapshot()) return;
  const Direction direction = session_.appearance().direction;
  const SideView& side = session_.snapshot()->head;
  const std::optional<Selection> selection = session_.selection();
  revealing_.start([this, graph = session_.snapshot()->graphs[index_of(direction)], analysis = side.analysis,
                    direction, selection](Observer&) {
    const bool exact = selection && !selection->path.empty() && selection->direction == direction;
    SymbolPath path = exact ? selection->path
                            : graph->heavy_path(selection ? std::optional(selection->symbol) : std::nullopt);
    path.resize(std::min(path.size(), kDeepestOpened));
    return [this, graph, analysis, direction, selection, path, levels = graph->branches_along(path)] {
      updating_ = true;
      if (graph != graph_) {
        fetching_.cancel();
        wanted_.clear();
        clear();
      }
      graph_ = graph;
      analysis_ = analysis;
      headerItem()->setText(kTreeColumn, direction == Direction::top_down ? " Function, then what it calls"
                                                                          : " Function, then its callers");
      setColumnHidden(1, direction == Direction::bottom_up);
      QTreeWidgetItem* end = open_along(path, levels);
      setCurrentItem(end != nullptr && selection && item_symbol(end) == selection->symbol ? end : nullptr,
                     kTreeColumn);
      if (currentItem() != nullptr) scrollToItem(currentItem());
      updating_ = false;
    };
  });
}

void CallTreePage::fetch(QTreeWidgetItem* item) {
  if (updating_ || item->childCount() > 0) return;
  wanted_.push_back(item_path(item));
  fetching_.start([this, graph = graph_, paths = wanted_](Observer&) {
    std::vector<Levels> found;
    found.reserve(paths.size());
    for (const SymbolPath& path : paths) found.push_back(graph->branches_along(path));
    return [this, paths, found] {
      wanted_.clear();
      updating_ = true;
      for (std::size_t index = 0; index < paths.size(); ++index) open_along(paths[index], found[index]);
      updating_ = false;
    };
  });
}

QTreeWidgetItem* CallTreePage::open_along(const SymbolPath& path, const Levels& levels) {
  QTreeWidgetItem* item = invisibleRootItem();
  for (std::size_t depth = 0; depth < levels.size(); ++depth) {
    if (item->childCount() == 0) fill(item, levels[depth]);
    if (depth > 0) item->setExpanded(true);
    int row = 0;
    while (depth < path.size() && row < item->childCount() && item_symbol(item->child(row)) != path[depth])
      ++row;
    if (depth == path.size() || row == item->childCount()) break;
    item = item->child(row);
  }
  return item == invisibleRootItem() ? nullptr : item;
}

void CallTreePage::fill(QTreeWidgetItem* parent, const std::vector<Branch>& branches) {
  QList<QTreeWidgetItem*> items;
  for (const Branch& branch : branches) {
    auto* item = new BranchItem;
    for (const auto& [column, weight] : {std::pair(0, branch.cost.total), std::pair(1, branch.cost.self)}) {
      if (weight != 0) item->setText(column, plain_text(format_share(analysis_->share(weight))));
      item->setData(column, kStyleRole, static_cast<int>(CellStyle::share));
      item->setData(column, kAmountRole, analysis_->share(weight));
      item->setTextAlignment(column, Qt::AlignRight);
    }
    if (branch.unlisted > 0) {
      item->setText(kTreeColumn, plain_text(counted(branch.unlisted, "lighter function")));
    } else {
      item->symbol = branch.symbol;
      item->setText(kTreeColumn, brief_name(branch.symbol.name, 120) + (branch.inlined ? " (inlined)" : ""));
      item->setToolTip(kTreeColumn, tooltip_text(plain_text(branch.symbol.name)));
      item->setData(kTreeColumn, kKindRole, static_cast<int>(branch.symbol.kind));
      if (branch.cost.self < branch.cost.total) item->setChildIndicatorPolicy(QTreeWidgetItem::ShowIndicator);
    }
    items.push_back(item);
  }
  parent->addChildren(items);
  int room = kNameCharacters * fontMetrics().averageCharWidth();
  for (const QTreeWidgetItem* above = parent; above != nullptr; above = above->parent())
    room += indentation();
  if (room > columnWidth(kTreeColumn)) setColumnWidth(kTreeColumn, room);
}

void CallTreePage::choose(QTreeWidgetItem* item) {
  if (updating_ || item == nullptr || !item_symbol(item)) return;
  updating_ = true;
  session_.select(Selection{*item_symbol(item), item_path(item), session_.appearance().direction});
  updating_ = false;
}

void CallTreePage::contextMenuEvent(QContextMenuEvent* event) {
  pop_up_function_menu(session_, this, event->globalPos());
}

}  // namespace flamewright::gui
