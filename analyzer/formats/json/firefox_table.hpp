#pragma once

#include <vector>

#include "analyzer/formats/json/document.hpp"

namespace flamewright::json {

inline constexpr std::string_view kFirefoxFormat = "Firefox Profiler";

// One column of a table in a Firefox profile. A row may lack its value.
class Column {
 public:
  Column() = default;
  // A plain list.
  explicit Column(std::optional<Array> list) {
    if (!list) return;
    for (const Value value : *list) values_.emplace_back(value);
  }
  // A processed profile's table has a list for each column. Gecko's has rows, and a schema that names their
  // parts.
  Column(std::optional<Value> table, std::string_view name)
      : Column(table ? member<Array>(*table, name) : std::nullopt) {
    const auto rows = table ? member<Array>(*table, "data") : std::nullopt;
    std::uint64_t place = 0;
    if (!rows || (*table)["schema"][name].get(place) != simdjson::SUCCESS) return;
    for (const Value row : *rows) {
      Value value;
      values_.push_back(row.at(place).get(value) == simdjson::SUCCESS ? std::optional(value) : std::nullopt);
    }
  }

  std::size_t size() const { return values_.size(); }

  std::optional<Value> operator[](std::optional<std::size_t> row) const {
    if (!row || *row >= values_.size()) return std::nullopt;
    const std::optional<Value>& value = values_[*row];
    return value && !value->is_null() ? value : std::nullopt;
  }
  // Null and -1 both stand for none.
  std::optional<std::size_t> index(std::optional<std::size_t> row) const {
    const auto value = (*this)[row];
    const std::int64_t number = value ? integer_of(*value) : -1;
    return number < 0 ? std::nullopt : std::optional(static_cast<std::size_t>(number));
  }
  std::optional<double> real(std::size_t row) const {
    const auto value = (*this)[row];
    return value ? std::optional(real_of(*value)) : std::nullopt;
  }
  std::string_view text(std::optional<std::size_t> row) const {
    const auto value = (*this)[row];
    return value ? value->get_string().value() : std::string_view();
  }

 private:
  std::vector<std::optional<Value>> values_;
};

}  // namespace flamewright::json
