#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/diff/comparison.hpp"
#include "gui/models/table.hpp"

namespace flamewright::gui {

// A result of `tune`, `check` or `trend`: a list, and what to show of its chosen row.
struct Overview {
  struct Profiles {
    std::string title;
    std::string directory;  // empty when there are none
  };

  std::string file;
  SharedTable table;
  std::size_t row = 0;
  Profiles head, base;
  CompareOptions comparing;  // as the command compared them
  // For a row without profiles.
  std::string chart;  // SVG
  std::string text;
};

// Empty when `path` is no such result. Without a `row`, the most telling one is chosen. Throws Error.
std::optional<Overview> tuning_overview(const std::string& path, std::optional<std::size_t> row);
std::optional<Overview> suite_overview(const std::string& path, std::optional<std::size_t> row);
std::optional<Overview> trend_overview(const std::string& path, std::optional<std::size_t> row);

}  // namespace flamewright::gui
