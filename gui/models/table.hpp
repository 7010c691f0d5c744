#pragma once

#include <QAbstractItemModel>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "analyzer/query/pattern.hpp"
#include "gui/models/job.hpp"
#include "gui/models/symbol.hpp"

namespace flamewright::gui {

enum class CellStyle : std::uint8_t {
  name,  // a function's, with a dot in its colour
  text,
  number,
  share,   // over a bar of that length
  bar,     // the same, in a column as wide as there is room for
  change,  // on the diff's colour
  code,
  source,  // the same, with syntax colours
};

// What a cell's view reads besides its text.
enum CellRole : int { kStyleRole = Qt::UserRole, kAmountRole, kKindRole };

struct Column {
  QString heading;
  QString meaning;  // the heading's tooltip
  CellStyle style = CellStyle::text;
  std::function<std::string(std::size_t row)> text;
  // Sorts the column, which otherwise goes by its text. Also gives the length of a bar or the hue of a
  // change.
  std::function<double(std::size_t row)> amount;
};

struct RowSubject {
  std::string_view name;
  FrameKind kind = FrameKind::user;
};

// Rows that never change, read through functions that own them. Threads may share it.
struct Table {
  std::size_t row_count = 0;
  std::vector<Column> columns;
  std::function<RowSubject(std::size_t row)> subject;  // empty when rows are not functions
};

using SharedTable = std::shared_ptr<const Table>;

// A Table for Qt's views. It is made, sorted and narrowed away from the UI thread.
class TableModel final : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;

  // `make` runs on another thread. Only rows whose subject matches `search` are shown.
  void load(std::function<SharedTable()> make, std::optional<Pattern> search = std::nullopt);
  // A column of -1 keeps the table's own order.
  void sort(int column, Qt::SortOrder order) override;

  std::optional<Symbol> symbol_at(int row) const;
  // -1 when it is not shown.
  int row_of(const Symbol& symbol) const;
  Job& job() { return job_; }

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  void arrange();

  std::function<SharedTable()> make_;
  std::optional<Pattern> search_;
  int sort_column_ = -1;
  Qt::SortOrder sort_order_ = Qt::DescendingOrder;
  SharedTable table_;
  std::vector<std::uint32_t> rows_;
  Job job_;
};

}  // namespace flamewright::gui
