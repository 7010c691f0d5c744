#include "gui/widgets/jump_arrows.hpp"

#include <QAbstractItemView>
#include <QPainter>
#include <algorithm>

#include "gui/widgets/theme.hpp"

namespace flamewright::gui {

JumpArrows::JumpArrows(QAbstractItemView* view) : QStyledItemDelegate(view), view_(view) {
  connect(view->selectionModel(), &QItemSelectionModel::currentRowChanged, view->viewport(),
          qOverload<>(&QWidget::update));
}

void JumpArrows::paint(QPainter* painter, const QStyleOptionViewItem& option,
                       const QModelIndex& index) const {
  constexpr int kHead = 4;
  const auto row = static_cast<std::size_t>(index.row());
  const auto current = static_cast<std::size_t>(view_->currentIndex().row());
  const bool selected = option.state.testFlag(QStyle::State_Selected);
  const QRect cell = option.rect;
  const int lane_width = std::max((cell.width() - 3 * kHead) / (kJumpLanes + 1), 2);
  const int middle = cell.center().y();
  painter->save();
  painter->setClipRect(cell);
  if (selected) painter->fillRect(cell, option.palette.highlight());
  for (const Jump& jump : jumps_) {
    const auto [top, bottom] = std::minmax(jump.from, jump.to);
    const bool stands_out = top == current || bottom == current;
    if (row < top || row > bottom || (jump.lane == kSpareLane && !stands_out)) continue;
    const QColor usual = stands_out ? option.palette.color(QPalette::Text) : muted_text(option.palette);
    const QColor ink = selected ? option.palette.color(QPalette::HighlightedText) : usual;
    painter->setPen(QPen(ink, stands_out ? 2 : 1));
    const int x = cell.right() - 3 * kHead - jump.lane * lane_width;
    painter->drawLine(x, row == top ? middle : cell.top(), x, row == bottom ? middle : cell.bottom());
    if (row == top || row == bottom) painter->drawLine(x, middle, cell.right() - 2, middle);
    if (row != jump.to) continue;
    painter->setPen(Qt::NoPen);
    painter->setBrush(ink);
    painter->drawPolygon(QPolygon({{cell.right() + 1, middle},
                                   {cell.right() - kHead - 2, middle - kHead},
                                   {cell.right() - kHead - 2, middle + kHead + 1}}));
  }
  painter->restore();
}

}  // namespace flamewright::gui
