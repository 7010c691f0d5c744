#include "gui/models/table.hpp"

#include <algorithm>

#include "gui/models/text.hpp"

namespace flamewright::gui {
namespace {

template <class Key>
void sort_rows(std::vector<std::uint32_t>& rows, const std::function<Key(std::size_t)>& key_of,
               bool falling) {
  std::vector<std::pair<Key, std::uint32_t>> keyed;
  keyed.reserve(rows.size());
  for (const std::uint32_t row : rows) keyed.emplace_back(key_of(row), row);
  std::stable_sort(keyed.begin(), keyed.end(), [falling](const auto& one, const auto& other) {
    return falling ? other.first < one.first : one.first < other.first;
  });
  for (std::size_t index = 0; index < rows.size(); ++index) rows[index] = keyed[index].second;
}

std::vector<std::uint32_t> arranged_rows(const Table& table, const std::optional<Pattern>& search, int by,
                                         bool falling) {
  std::vector<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < table.row_count; ++row) {
    if (!search || search->matches(table.subject(row).name)) rows.push_back(row);
  }
  if (by < 0 || by >= std::ssize(table.columns)) return rows;
  const Column& column = table.columns[by];
  if (column.amount) {
    sort_rows(rows, column.amount, falling);
  } else {
    sort_rows(rows, column.text, falling);
  }
  return rows;
}

Qt::Alignment alignment_of(CellStyle style) {
  const bool figure = style == CellStyle::number || style == CellStyle::share || style == CellStyle::bar ||
                      style == CellStyle::change;
  return Qt::AlignVCenter | (figure ? Qt::AlignRight : Qt::AlignLeft);
}

}  // namespace

void TableModel::load(std::function<SharedTable()> make, std::optional<Pattern> search) {
  make_ = std::move(make);
  search_ = std::move(search);
  arrange();
}

void TableModel::sort(int column, Qt::SortOrder order) {
  sort_column_ = column;
  sort_order_ = order;
  if (make_) arrange();
}

void TableModel::arrange() {
  job_.start([this, make = make_, search = search_, by = sort_column_, order = sort_order_](Observer&) {
    SharedTable table = make();
    return [this, table, rows = arranged_rows(*table, search, by, order == Qt::DescendingOrder)] {
      beginResetModel();
      make_ = [table] { return table; };
      table_ = table;
      rows_ = rows;
      endResetModel();
    };
  });
}

std::optional<Symbol> TableModel::symbol_at(int row) const {
  if (row < 0 || row >= rowCount() || !table_->subject) return std::nullopt;
  const RowSubject subject = table_->subject(rows_[row]);
  return Symbol{std::string(subject.name), subject.kind};
}

int TableModel::row_of(const Symbol& symbol) const {
  if (!table_ || !table_->subject) return -1;
  const auto found = std::find_if(rows_.begin(), rows_.end(), [&](std::uint32_t row) {
    const RowSubject subject = table_->subject(row);
    return symbol.is(subject.name, subject.kind);
  });
  return found == rows_.end() ? -1 : static_cast<int>(found - rows_.begin());
}

int TableModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(rows_.size());
}

int TableModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() || !table_ ? 0 : static_cast<int>(table_->columns.size());
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
  // A view asks for its current cell even when it has none, as on Ctrl+C.
  if (!hasIndex(index.row(), index.column())) return {};
  const Column& column = table_->columns[index.column()];
  const std::size_t row = rows_[index.row()];
  const bool named = column.style == CellStyle::name;
  switch (role) {
    case Qt::DisplayRole:
      return named ? brief_name(column.text(row), 300) : plain_text(column.text(row));
    case Qt::ToolTipRole:
      return named || column.style == CellStyle::text ? tooltip_text(plain_text(column.text(row)))
                                                      : QVariant();
    case Qt::TextAlignmentRole:
      return alignment_of(column.style).toInt();
    case kStyleRole:
      return static_cast<int>(column.style);
    case kAmountRole:
      return column.amount ? column.amount(row) : 0;
    case kKindRole:
      return named ? static_cast<int>(table_->subject(row).kind) : QVariant();
    default:
      return {};
  }
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) return {};
  const Column& column = table_->columns[section];
  if (role == Qt::DisplayRole) return QString(" " + column.heading + " ");
  if (role == Qt::ToolTipRole) return column.meaning;
  if (role == Qt::InitialSortOrderRole) return column.amount ? Qt::DescendingOrder : Qt::AscendingOrder;
  if (role == Qt::TextAlignmentRole) return alignment_of(column.style).toInt();
  return role == kStyleRole ? static_cast<int>(column.style) : QVariant();
}

}  // namespace flamewright::gui
