#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "analyzer/base/json.hpp"
#include "gui/models/overview.hpp"

namespace flamewright::gui {

// Gives `read` a JSON report of ours, if `file` is one that has `key` near its start. Throws Error.
template <class Read>
std::optional<Overview> read_json_report(const std::string& file, std::string_view key, const Read& read) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(file, absent)) return std::nullopt;
  std::string start(4096, '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  if (!start.starts_with('{') || start.find("\"version\"") > 16 ||
      start.find(fmt::format("\"{}\":", key)) == std::string::npos)
    return std::nullopt;
  try {
    return placing_errors(file, [&] { return read(Json::parse(std::ifstream(file))); });
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(file, fmt::format("is a damaged report ({})", error.what()), "Write it again.");
  }
}

}  // namespace flamewright::gui
