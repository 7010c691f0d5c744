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
    for (auto row = list->begin(); row != list->end(); ++row) {
      if (size_++ % kStride == 0) marks_.push_back(row);
    }
  }
  // A processed profile's table has a list for each column. Gecko's has rows, and a schema that names their
  // parts.
  Column(std::optional<Value> table, std::string_view name) {
    if (!table) return;
    const auto rows = member<Array>(*table, "data");
    const auto place =
        rows ? member<std::uint64_t>(table->find("schema").value_or(Value()), name) : std::nullopt;
    *this = Column(place ? rows : member<Array>(*table, name));
    place_ = place;
  }

  std::size_t size() const { return size_; }

  std::optional<Value> operator[](std::optional<std::size_t> row) const {
    if (!row || *row >= size_) return std::nullopt;
    Array::Iterator found = marks_[*row / kStride];
    for (std::size_t step = *row % kStride; step > 0; --step) ++found;
    Value value = *found;
    if (place_) value = value.is(Tag::array) ? value.get<Array>().element(*place_) : Value();
    return value.is(Tag::null) ? std::nullopt : std::optional(value);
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
    return value ? value->get<std::string_view>() : std::string_view();
  }

 private:
  // A pointer to every row would take more memory than the file.
  static constexpr std::size_t kStride = 4;

  std::vector<Array::Iterator> marks_;  // to one row in kStride
  std::size_t size_ = 0;
  std::optional<std::size_t> place_;  // in each of Gecko's rows
};

}  // namespace flamewright::json
