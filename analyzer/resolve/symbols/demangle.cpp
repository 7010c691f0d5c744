#include "analyzer/resolve/symbols/demangle.hpp"

#include <algorithm>
#include <csetjmp>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace flamewright {
namespace {

// Back-references let a short name stand for gigabytes.
constexpr std::size_t kLongestDemangled = 1 << 16;
// The C++ demangler keeps its tree on the stack, at some 70 bytes for each byte of the name.
constexpr std::size_t kLongestMangled = 8192;

struct DemangledText {
  std::string text;
  std::jmp_buf too_long;
};

void append_piece(const char* piece, std::size_t size, void* argument) {
  auto& output = *static_cast<DemangledText*>(argument);
  // libiberty has no other way to be stopped, and in this form it holds nothing on the heap.
  if (output.text.size() + size > kLongestDemangled) std::longjmp(output.too_long, 1);
  output.text.append(piece, size);
}

using Demangler = int (*)(const char* name, int options, demangle_callbackref append, void* argument);

bool demangle_into(DemangledText& output, const std::string& name, Demangler demangler, int options) {
  if (!is_mangled(name) || name.size() > kLongestMangled) return false;
  output.text.clear();
  if (setjmp(output.too_long) != 0) return false;
  return demangler(name.c_str(), options, append_piece, &output) != 0;
}

}  // namespace

std::string demangle(std::string name) {
  DemangledText output;
  // Rust's older names are valid C++ names too, so it goes first. libiberty's own limit refuses names of over
  // 1,024 bytes, which templates often pass.
  const bool is_known = demangle_into(output, name, rust_demangle_callback, DMGL_NO_OPTS) ||
                        demangle_into(output, name, cplus_demangle_v3_callback, DMGL_NO_RECURSE_LIMIT);
  return is_known ? std::move(output.text) : std::move(name);
}

std::string demangle_signature(const std::string& name) {
  DemangledText output;
  return demangle_into(output, name, cplus_demangle_v3_callback, DMGL_PARAMS | DMGL_TYPES)
             ? std::move(output.text)
             : "";
}

std::string java_class_name(std::string name) {
  constexpr std::string_view kLambda = "$$Lambda";
  std::ranges::replace(name, '/', '.');
  // No part of a Java name starts with a digit.
  if (const std::size_t hidden = std::min(name.find("+0x"), name.find(".0x")); hidden != std::string::npos) {
    const std::size_t lambda = name.rfind(kLambda);
    name.resize(lambda < hidden ? lambda + kLambda.size() : hidden);
  }
  return name;
}

}  // namespace flamewright
