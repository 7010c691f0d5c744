#include "analyzer/resolve/symbols/demangle.hpp"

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

bool demangle_into(const char* name, DemangledText& output) {
  if (setjmp(output.too_long) != 0) return false;
  // Rust's older names are valid C++ names too, so it goes first.
  if (rust_demangle_callback(name, DMGL_NO_OPTS, append_piece, &output) != 0) return true;
  output.text.clear();
  // libiberty's own limit refuses names of over 1,024 bytes, which templates often pass.
  return cplus_demangle_v3_callback(name, DMGL_NO_RECURSE_LIMIT, append_piece, &output) != 0;
}

}  // namespace

std::string demangle(std::string name) {
  if (!is_mangled(name) || name.size() > kLongestMangled) return name;
  DemangledText output;
  return demangle_into(name.c_str(), output) ? std::move(output.text) : std::move(name);
}

}  // namespace flamewright
