#include "gui/widgets/table_view.hpp"

#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <algorithm>
#include <cmath>

#include "gui/widgets/function_menu.hpp"
#include "gui/widgets/syntax_colours.hpp"
#include "gui/widgets/theme.hpp"

namespace flamewright::gui {
namespace {

class CellDelegate final : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const auto style = static_cast<CellStyle>(index.data(kStyleRole).toInt());
    const bool selected = option.state.testFlag(QStyle::State_Selected);
    const double amount = index.data(kAmountRole).toDouble();
    QColor ink = option.palette.color(selected ? QPalette::HighlightedText : QPalette::Text);
    QRect box = option.rect.adjusted(6, 0, -6, 0);
    painter->save();
    if (selected) painter->fillRect(option.rect, option.palette.highlight());
    if (style == CellStyle::share || style == CellStyle::bar) {
      QRectF bar = option.rect.adjusted(2, 2, -2, -2);
      bar.setWidth(bar.width() * std::min(amount, 1.0));
      painter->fillRect(bar, selected ? QColor(255, 255, 255, 60) : QColor(74, 144, 226, 90));
    } else if (style == CellStyle::change && std::abs(amount) > 1e-6) {
      painter->fillRect(option.rect.adjusted(2, 1, -2, -1), to_qcolor(change_colour(amount)));
      ink = to_qcolor(label_colour(change_colour(amount)));
    } else if (const QVariant kind = index.data(kKindRole); kind.isValid()) {
      const Colour dot = kind_legend(static_cast<FrameKind>(kind.toInt())).fill;
      painter->fillRect(QRect(box.left(), box.center().y() - 3, 8, 8), to_qcolor(dot));
      box.adjust(14, 0, 0, 0);
    }
    painter->setFont(style == CellStyle::code || style == CellStyle::source
                         ? QFont("monospace", option.font.pointSize())
                         : option.font);
    painter->setPen(ink);
    const QString whole = index.data().toString();
    const bool scoped = index.data(kKindRole).isValid() && whole.contains("::");
    const QString text =
        painter->fontMetrics().elidedText(whole, scoped ? Qt::ElideLeft : Qt::ElideRight, box.width());
    if (style == CellStyle::source && !selected) {
      paint_source_line(*painter, box, text, option.palette);
    } else {
      painter->drawText(
          box, index.data(Qt::TextAlignmentRole).toInt() | Qt::AlignVCenter | Qt::TextSingleLine, text);
    }
    painter->restore();
  }

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    return {option.fontMetrics.horizontalAdvance(index.data().toString()) + 30,
            option.fontMetrics.height() + 6};
  }
};

// A column starts at the width of this, since measuring all its cells takes long.
const char* widest_text(CellStyle style) {
  switch (style) {
    case CellStyle::share:
      return "100.0%";
    case CellStyle::change:
      return "+100.0% (±10.0)";
    case CellStyle::number:
      return "00000";
    default:
      return "unconfirmed, removed";
  }
}

}  // namespace

QAbstractItemDelegate* cell_delegate(QObject* parent) { return new CellDelegate(parent); }

TableView::TableView(Session& session, const QString& name, Choosing choosing)
    : session_(session), rows_(new TableModel(this)), choosing_(choosing) {
  session.show_failures_of(rows_->job());
  setObjectName(name);
  setAccessibleName(name);
  setModel(rows_);
  setItemDelegate(cell_delegate(this));
  setFrameShape(QFrame::NoFrame);
  setShowGrid(false);
  setTabKeyNavigation(false);
  setSelectionBehavior(SelectRows);
  setSelectionMode(SingleSelection);
  setHorizontalScrollMode(ScrollPerPixel);
  setMinimumHeight(1);
  verticalHeader()->hide();
  verticalHeader()->setMinimumSectionSize(1);
  verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
  horizontalHeader()->setHighlightSections(false);
  horizontalHeader()->setSortIndicator(-1, Qt::DescendingOrder);
  horizontalHeader()->setSortIndicatorClearable(true);
  setSortingEnabled(choosing != Choosing::never);
  connect(rows_, &TableModel::modelReset, this, [this] {
    fit_columns();
    follow_selection();
  });
  connect(verticalScrollBar(), &QScrollBar::valueChanged, this, [this] { widen_for_figures(); });
  connect(&session, &Session::selection_changed, this, [this] { follow_selection(); });
  for (const auto signal : {&QTableView::clicked, &QTableView::activated})
    connect(this, signal, this, [this](const QModelIndex& index) { choose(index.row()); });
}

void TableView::fit_columns() {
  const bool is_new = std::exchange(fitted_columns_, rows_->columnCount()) != rows_->columnCount();
  for (int column = 0; is_new && column < fitted_columns_; ++column) {
    const auto style = static_cast<CellStyle>(rows_->headerData(column, Qt::Horizontal, kStyleRole).toInt());
    const bool stretches = style == CellStyle::name || style == CellStyle::code ||
                           style == CellStyle::source || style == CellStyle::bar;
    horizontalHeader()->setSectionResizeMode(column,
                                             stretches ? QHeaderView::Stretch : QHeaderView::Interactive);
    const int heading = fontMetrics().horizontalAdvance(
        rows_->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString());
    setColumnWidth(column, std::max(heading + 22, fontMetrics().horizontalAdvance(widest_text(style)) + 16));
  }
  widen_for_figures();
}

// A name may be elided, but a figure that is cut off reads as another. Columns never shrink, so they don't
// jump.
void TableView::widen_for_figures() {
  constexpr int kRowsMeasured = 100;
  const int first = std::max(rowAt(0), 0), end = std::min(first + kRowsMeasured, rows_->rowCount());
  for (int column = 0; column < fitted_columns_; ++column) {
    const auto style = static_cast<CellStyle>(rows_->headerData(column, Qt::Horizontal, kStyleRole).toInt());
    int width = columnWidth(column);
    for (int row = first; (style == CellStyle::change || style == CellStyle::number) && row < end; ++row)
      width =
          std::max(width, fontMetrics().horizontalAdvance(rows_->index(row, column).data().toString()) + 16);
    if (width > columnWidth(column)) setColumnWidth(column, width);
  }
}

void TableView::choose(int row) {
  const std::optional<Symbol> symbol = rows_->symbol_at(row);
  if (symbol && choosing_ != Choosing::never &&
      !(session_.selection() && session_.selection()->symbol == *symbol))
    session_.select(Selection{*symbol});
}

void TableView::follow_selection() {
  if (choosing_ != Choosing::by_moving || !isVisible()) return;
  const std::optional<Selection>& selection = session_.selection();
  const bool there = selection && rows_->symbol_at(currentIndex().row()) == selection->symbol;
  const int row = there ? currentIndex().row() : selection ? rows_->row_of(selection->symbol) : -1;
  following_ = true;
  if (row < 0) {
    clearSelection();
  } else {
    setCurrentIndex(rows_->index(row, 0));
    scrollTo(currentIndex());
  }
  following_ = false;
}

void TableView::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
  QTableView::currentChanged(current, previous);
  // Taking the focus makes the first row current, which is no choice of the user's.
  if (choosing_ == Choosing::by_moving && !following_ && previous.isValid()) choose(current.row());
}

void TableView::contextMenuEvent(QContextMenuEvent* event) {
  if (choosing_ == Choosing::never) return;
  choose(currentIndex().row());
  pop_up_function_menu(session_, this, event->globalPos());
}

void TableView::showEvent(QShowEvent* event) {
  QTableView::showEvent(event);
  follow_selection();
}

}  // namespace flamewright::gui
