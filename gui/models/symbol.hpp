#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/query/function_table.hpp"

namespace flamewright::gui {

// A function, known by name so that it outlasts filters and means the same in both sides of a diff.
struct Symbol {
  std::string name;
  FrameKind kind = FrameKind::user;

  bool is(std::string_view other_name, FrameKind other_kind) const {
    return kind == other_kind && name == other_name;
  }
  bool operator==(const Symbol&) const = default;
};

// From below a graph's root.
using SymbolPath = std::vector<Symbol>;

// By its name, else by the name that a diff knows it by, which lacks suffixes such as ".isra.0".
std::optional<FunctionId> find_function(const FunctionTable& functions, const Symbol& symbol);

}  // namespace flamewright::gui
