#pragma once

#include "analyzer/query/source.hpp"
#include "gui/models/analysis.hpp"
#include "gui/models/table.hpp"

// The tables of one profile. Making one may take long.
namespace flamewright::gui {

enum class Breadth : std::uint8_t { narrow, full };

// Costliest in themselves first.
SharedTable function_table(const SharedAnalysis& analysis, Breadth breadth);

SharedTable neighbour_table(const SharedAnalysis& analysis, std::vector<Neighbour> neighbours,
                            const QString& heading);

// The whole file, then whatever lines with a cost lie beyond it. Column 0 is the total.
inline constexpr int kLineColumn = 2;
SharedTable source_table(const SharedAnalysis& analysis, SourceListing listing);

Column name_column(const QString& heading, const std::function<RowSubject(std::size_t)>& subject);
// Shares of 0 are left blank.
Column share_column(const QString& heading, const QString& meaning,
                    const std::function<double(std::size_t)>& share);

}  // namespace flamewright::gui
