#pragma once

#include <string>
#include <string_view>

// Names as Inferno spells them.
namespace flamewright::inferno {

// Finishes a Rust name that perf left half demangled: "_$LT$T$GT$::f::h0123456789abcdef" -> "<T>::f".
std::string mend_rust_name(std::string_view name);

// "parse(char const*) const" -> "parse". Go's "(*T)" and "(anonymous namespace)" are no parameters.
std::string_view without_parameters(std::string_view name);

// "f_0x7f10" -> "f_0x..."
void blank_out_addresses(std::string& name);

}  // namespace flamewright::inferno
