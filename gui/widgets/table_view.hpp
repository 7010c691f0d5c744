#pragma once

#include <QTableView>

#include "gui/models/session.hpp"
#include "gui/models/table.hpp"

class QAbstractItemDelegate;

namespace flamewright::gui {

// Paints cells by their CellStyle.
QAbstractItemDelegate* cell_delegate(QObject* parent);

// Shows a TableModel, and shares the session's selection.
class TableView final : public QTableView {
 public:
  enum class Choosing : std::uint8_t {
    never,
    by_moving,      // the current row is the selection
    by_activating,  // a click or Enter selects, for a table that the selection refills
  };

  TableView(Session& session, const QString& name, Choosing choosing);

  TableModel& rows() const { return *rows_; }

 protected:
  void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  void showEvent(QShowEvent* event) override;

 private:
  void fit_columns();
  void widen_for_figures();
  void choose(int row);
  void follow_selection();

  Session& session_;
  TableModel* rows_;
  Choosing choosing_;
  bool following_ = false;
  int fitted_columns_ = 0;
};

}  // namespace flamewright::gui
