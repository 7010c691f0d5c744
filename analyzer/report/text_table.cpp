#include "analyzer/report/text_table.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/text.hpp"

namespace flamewright {

TextTable::TextTable(std::vector<Column> columns) : columns_(std::move(columns)) {
  std::vector<std::string> headings;
  headings.reserve(columns_.size());
  for (const Column& column : columns_) headings.push_back(column.heading);
  add_row(headings);
}

void TextTable::add_row(const std::vector<std::string>& cells) {
  std::vector<std::string>& row = rows_.emplace_back(columns_.size());
  for (std::size_t column = 0; column < cells.size(); ++column) row.at(column) = printable(cells[column]);
}

std::string TextTable::render(std::size_t width) const {
  constexpr std::size_t kGap = 2;
  constexpr std::size_t kNarrowestLastColumn = 24;
  std::vector<std::size_t> widths(columns_.size());
  for (std::size_t column = 0; column < widths.size(); ++column) {
    for (std::size_t row = 1; row < rows_.size(); ++row) {
      widths[column] = std::max(widths[column], count_characters(rows_[row][column]));
    }
    if (widths[column] > 0) widths[column] = std::max(widths[column], count_characters(rows_[0][column]));
  }

  std::string text;
  for (const std::vector<std::string>& row : rows_) {
    std::string line;
    std::size_t used = 0;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      if (widths[column] == 0) continue;
      const bool cut = width != 0 && column + 1 == widths.size();
      const std::string cell =
          cut ? elide(row[column], std::max(width, used + kNarrowestLastColumn) - used) : row[column];
      const std::size_t padding = widths[column] - count_characters(cell);
      const bool right = columns_[column].align == Align::right;
      line.append(right ? padding : 0, ' ').append(cell).append(right ? kGap : padding + kGap, ' ');
      used += widths[column] + kGap;
    }
    absl::StripTrailingAsciiWhitespace(&line);
    if (!line.empty() || &row != rows_.data()) text += line + "\n";
  }
  return text;
}

std::string format_amount(std::int64_t weight, const Metric& metric) {
  if (metric.noun() != metric.name) return format_value(weight, metric);
  return metric.scale == 0 ? with_commas(weight) : format_decimal(weight, metric.scale);
}

std::string format_percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

}  // namespace flamewright
