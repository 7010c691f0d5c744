#pragma once

#include <optional>
#include <string_view>

#include "analyzer/resolve/architecture.hpp"

// DWARF expressions in call frame instructions.
namespace flamewright {

// Those that compilers and C libraries write: a register plus an offset, perhaps dereferenced.
std::optional<UnwindRule> simple_expression(const Architecture& architecture, std::string_view expression);

// libunwind trusts what it evaluates. This allows arithmetic that can't trap or loop, on registers that
// exist.
bool is_safe_to_evaluate(std::string_view expression);

}  // namespace flamewright
