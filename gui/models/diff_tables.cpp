#include "gui/models/diff_tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/diff/stable_name.hpp"
#include "analyzer/report/diff_figures.hpp"
#include "gui/models/text.hpp"

namespace flamewright::gui {
namespace {

using ChangeAt = std::function<const Change&(std::size_t)>;

std::string signed_percent(const Estimate& percent) {
  return format_signed(percent.value) + format_margin(percent);
}

std::string evidence_in_words(const Change& change) {
  std::string words(describe_evidence(change));
  return change.presence() == Presence::both ? words
                                             : fmt::format("{}, {}", words, name_of(change.presence()));
}

Column change_column(const QString& heading, const QString& meaning, const ChangeAt& change) {
  return {heading, meaning + ", in per cent of the total before. Coloured when it stands out from noise",
          CellStyle::change, [change](std::size_t row) { return signed_percent(change(row).percent); },
          // What is within noise sorts between the gains and the losses, and has no colour.
          [change](std::size_t row) {
            return change(row).percent.value / (change(row).stands_out() ? 100 : 1e12);
          }};
}

}  // namespace

// Without their callers, such as main, whose totals change only because theirs do.
SharedTable cause_table(const std::shared_ptr<const Comparison>& comparison) {
  const auto causes = std::make_shared<std::vector<const Cause*>>();
  for (const Cause& cause : comparison->causes) {
    if (!cause.neutral()) causes->push_back(&cause);
  }
  const auto subject = [comparison, causes](std::size_t row) {
    const NamedChange& function = comparison->functions[(*causes)[row]->function];
    return RowSubject{function.name, function.kind};
  };
  const ChangeAt change = [comparison, causes](std::size_t row) -> const Change& {
    return comparison->change_of(*(*causes)[row]);
  };
  return std::make_shared<Table>(
      Table{causes->size(),
            {change_column("Change", "How the function's cost changed", change),
             name_column(causes->empty() ? "No cause stands out" : "Causes", subject)},
            subject});
}

SharedTable change_table(const std::shared_ptr<const Comparison>& comparison) {
  const ChangeAt total = [comparison](std::size_t row) -> const Change& {
    return comparison->functions[row].total;
  };
  const ChangeAt self = [comparison](std::size_t row) -> const Change& {
    return comparison->functions[row].self;
  };
  const ChangeAt clearer = [total, self](std::size_t row) -> const Change& {
    return self(row).evidence > total(row).evidence ? self(row) : total(row);
  };
  Table table{.row_count = comparison->functions.size(), .subject = [comparison](std::size_t row) {
                return RowSubject{comparison->functions[row].name, comparison->functions[row].kind};
              }};
  table.columns = {
      share_column("Before", "The function and all that it calls",
                   [total](std::size_t row) { return total(row).base_share; }),
      share_column("After", "The same, also in per cent of the total before",
                   [total](std::size_t row) { return percent_after(total(row)) / 100; }),
      change_column("Total change", "In the function and all that it calls", total),
      change_column("Self change", "In the function itself", self),
      {"Evidence", "Only repeated runs make a change significant; from one run a side it stays unconfirmed",
       CellStyle::text, [clearer](std::size_t row) { return evidence_in_words(clearer(row)); },
       [clearer](std::size_t row) {
         return 2 * static_cast<int>(clearer(row).evidence) - clearer(row).p_value;
       }},
      name_column("Function", table.subject)};
  return std::make_shared<Table>(std::move(table));
}

std::string describe_shift(const Change& change) {
  return fmt::format("{} → {}, {}, {}", format_share(change.base_share),
                     format_share(percent_after(change) / 100), signed_percent(change.percent),
                     evidence_in_words(change));
}

const NamedChange* find_change(const Comparison& comparison, const Symbol& symbol) {
  const Symbol stable{stable_name(symbol.name), symbol.kind};
  const auto found =
      std::find_if(comparison.functions.begin(), comparison.functions.end(),
                   [&](const NamedChange& function) { return stable.is(function.name, function.kind); });
  return found == comparison.functions.end() ? nullptr : &*found;
}

}  // namespace flamewright::gui
