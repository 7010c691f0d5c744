#pragma once

#include <toml++/toml.h>

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/base/error.hpp"

// What plans, advice rules and the agent's settings share: TOML, and errors that name a line of it.
namespace flamewright {

// `path` is where `text` came from. Throws Error.
toml::table parse_toml(std::string_view text, const std::string& path);

// "plan.toml:12"
std::string place_of(const toml::node& node);

Error error_at(const toml::node& node, std::string what, std::string remedy = {});

// Runs `work`, giving the node's file and line to an Error that has no place.
template <class Work>
auto at_line_of(const toml::node& node, const Work& work) {
  return placing_errors(place_of(node), work);
}

// Throws Error, with the nearest spelling, when the table called `name` has a key other than `keys`.
void check_keys(const toml::table& table, std::string_view name, const std::vector<std::string>& keys);

// A string, a number or a truth, as text.
std::string scalar_text(const toml::node& node);

}  // namespace flamewright
