#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/model/metric.hpp"

namespace flamewright {

// Aligned columns for a terminal. Cells may hold any bytes.
class TextTable {
 public:
  enum class Align : std::uint8_t { left, right };

  struct Column {
    std::string heading;
    Align align = Align::left;
  };

  explicit TextTable(std::vector<Column> columns);

  void add_row(const std::vector<std::string>& cells);

  // The last column is cut to fit `width`, unless that is 0. Columns with only empty cells are left out, and
  // so is a row of empty headings.
  std::string render(std::size_t width = 0) const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

// For a column whose heading says what is counted: "1.25 s", or a bare "1,200".
std::string format_amount(std::int64_t weight, const Metric& metric);

// 0.1234 -> "12.3%"
std::string format_percent(double share);

}  // namespace flamewright
