#pragma once

#include <map>
#include <optional>
#include <string>

#include "analyzer/base/observer.hpp"

// The file of --nameattr: on each line a function, then settings such as href=URL, parted by tabs.
namespace flamewright {

struct NameAttributes {
  std::optional<std::string> tooltip;
  std::map<std::string, std::string> attributes;  // their names are valid in an SVG
};

std::map<std::string, NameAttributes> load_name_attributes(const std::string& path, Observer& observer);

}  // namespace flamewright
