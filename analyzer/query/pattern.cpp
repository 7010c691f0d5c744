#include "analyzer/query/pattern.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "analyzer/base/error.hpp"

namespace flamewright {

Pattern::Pattern(const std::string& expression) {
  // Names are bytes, and need not be UTF-8.
  re2::RE2::Options options(re2::RE2::Latin1);
  options.set_log_errors(false);
  options.set_dot_nl(true);
  compiled_ = std::make_shared<const re2::RE2>(expression, options);
  if (!compiled_->ok()) {
    throw Error({}, fmt::format("'{}' is not a regular expression: {}", expression, compiled_->error()),
                "To match punctuation as it is, put \\Q before the text and \\E after it.");
  }
}

std::string Pattern::containing(std::string_view text) {
  return re2::RE2::QuoteMeta({text.data(), text.size()});
}

std::string Pattern::exactly(std::string_view text) { return fmt::format("^{}$", containing(text)); }

bool Pattern::matches(std::string_view name) const {
  return re2::RE2::PartialMatch({name.data(), name.size()}, *compiled_);
}

}  // namespace flamewright
