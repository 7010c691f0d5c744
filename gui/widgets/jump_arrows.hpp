#pragma once

#include <QStyledItemDelegate>
#include <vector>

#include "gui/models/disassembly.hpp"

class QAbstractItemView;

namespace flamewright::gui {

// Paints the part of each jump's arrow that crosses a row. Those of the view's current row stand out.
class JumpArrows final : public QStyledItemDelegate {
 public:
  explicit JumpArrows(QAbstractItemView* view);

  void set_jumps(std::vector<Jump> jumps) { jumps_ = std::move(jumps); }
  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;

 private:
  QAbstractItemView* view_;
  std::vector<Jump> jumps_;
};

}  // namespace flamewright::gui
