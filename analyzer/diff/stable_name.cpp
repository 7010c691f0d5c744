#include "analyzer/diff/stable_name.hpp"

#include <re2/re2.h>

#include <array>
#include <memory>
#include <vector>

#include "analyzer/model/frame.hpp"

namespace flamewright {
namespace {

struct Rewrite {
  const char* from;
  const char* to;
};

// In the order in which they are applied: a suffix hides what stands before it.
constexpr std::array kRewrites{
    Rewrite{R"(^0x[0-9a-fA-F]+$)", "[unknown]"},
    Rewrite{R"(\+0x[0-9a-f]+$)", ""},
    Rewrite{R"(( \[clone [^\]]*\])+$)", ""},
    Rewrite{R"(::h[0-9a-f]{16}$)", ""},                             // Rust
    Rewrite{R"(\[[0-9a-f]{12,16}\]::)", "::"},                      // Rust's crates
    Rewrite{R"(#\d+\})", "}"},                                      // GCC's lambdas and Rust's closures
    Rewrite{R"((\$_|'lambda)\d+)", R"(\1)"},                        // Clang's lambdas
    Rewrite{R"(\$\$Lambda([$/.](0x[0-9a-f]+|\d+))+)", "$$Lambda"},  // Java
    Rewrite{R"((lambda\$\w+)\$\d+)", R"(\1)"},
    Rewrite{R"((\.func|\.gowrap|\.deferwrap)\d+(\.\d+)*$)", R"(\1)"},  // Go
    Rewrite{R"((\.[A-Za-z]{1,4})(?::\d+){1,2}(\)?)$)", R"(\1\2)"},     // "parse (app.py:12)"
    Rewrite{R"(0x[0-9a-fA-F]{8,})", "0x"},
};

class Rewriter {
 public:
  Rewriter() {
    RE2::Options options;
    options.set_encoding(RE2::Options::EncodingLatin1);
    std::string any;
    for (const Rewrite& rewrite : kRewrites) {
      patterns_.push_back(std::make_unique<RE2>(rewrite.from, options));
      any.append(any.empty() ? "" : "|").append(rewrite.from);
    }
    any_ = std::make_unique<RE2>(any, options);
  }

  void apply(std::string& name) const {
    if (!RE2::PartialMatch(name, *any_)) return;
    for (std::size_t rule = 0; rule < kRewrites.size(); ++rule)
      RE2::GlobalReplace(&name, *patterns_[rule], kRewrites[rule].to);
  }

 private:
  std::vector<std::unique_ptr<RE2>> patterns_;
  std::unique_ptr<RE2> any_;  // spares most names all the others
};

}  // namespace

std::string stable_name(std::string_view name) {
  static const Rewriter rewriter;
  std::string stable(name);
  rewriter.apply(stable);
  if (const std::size_t size = without_compiler_suffixes(stable).size(); size < stable.size()) {
    stable.resize(size);
    rewriter.apply(stable);
  }
  return stable.empty() ? std::string(name) : stable;
}

}  // namespace flamewright
