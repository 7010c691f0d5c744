#include "analyzer/formats/reading.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/setting.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/resolve/symbols/demangle.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kUnreadExamples = 5;
constexpr std::size_t kExcerptCharacters = 60;

std::string as_sentence(std::string what) {
  what.front() = absl::ascii_toupper(static_cast<unsigned char>(what.front()));
  return what + '.';
}

}  // namespace

std::string format_flag_value(std::string_view name) {
  return absl::StrReplaceAll(std::string(name), {{" ", "-"}});
}

void UnreadLines::add(std::uint64_t line, std::string_view text, std::string_view reason) {
  ++count_;
  if (examples_.size() == kUnreadExamples) return;
  examples_.push_back(
      {line, elide(printable(text.substr(0, kExcerptCharacters * 5)), kExcerptCharacters), reason});
}

void UnreadLines::take(UnreadLines& later, std::uint64_t lines_before) {
  count_ += later.count_;
  for (Example& example : later.examples_) {
    example.line += lines_before;
    if (examples_.size() < kUnreadExamples) examples_.push_back(std::move(example));
  }
  later = {};
}

StringId Reading::function_name(std::string_view symbol) {
  // macOS puts another underscore before every symbol.
  const std::string_view name = symbol.substr(symbol.starts_with("__") ? 1 : 0);
  if (!is_mangled(name) || !options.demangle) return builder.string(symbol);
  // The demangler would drop what a tool has added, such as "@plt" or " (a.cpp)".
  const auto in_symbol = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '$' || c == '.'; };
  const std::string mangled(name.begin(), std::ranges::find_if_not(name, in_symbol));
  std::string plain = demangle(mangled);
  return plain == mangled ? builder.string(symbol)
                          : builder.string(plain.append(name.substr(mangled.size())));
}

void Reading::caution(std::string code, const std::string& what, std::string remedy) {
  builder.metadata().notes.push_back({std::move(code), as_sentence(what)});
  observer.warn({input.name(), what, std::move(remedy)});
}

void Reading::report_progress() {
  progress_shown_ = true;
  observer.progress("reading " + input.name(), input.stored_position(), input.stored_size());
}

void Reading::report_unread() {
  for (const UnreadLines::Example& example : unread.examples_) {
    observer.warn({file_line(input.name(), example.line),
                   fmt::format("skipped a line that {}: {}", example.reason, example.text)});
  }
  caution("unread-lines", fmt::format("{} could not be read, starting at line {}",
                                      counted(unread.count_, "line"), unread.examples_.front().line));
}

LoadedProfile Reading::finish(std::string_view format) && {
  if (progress_shown_) observer.progress("reading " + input.name(), 1, 1);
  if (unread.count_ > 0 && builder.peek().row_count() == 0) {
    const UnreadLines::Example& first = unread.examples_.front();
    throw Error(file_line(input.name(), first.line),
                fmt::format("looks like {} text, but no sample could be read; this line {}: {}", format,
                            first.reason, first.text),
                "Export the profile again, and keep other output out of the file.");
  }
  if (unread.count_ > lines_read && options.format.empty()) {
    const UnreadLines::Example& first = unread.examples_.front();
    throw Error(
        file_line(input.name(), first.line),
        fmt::format("seems to be some other text than {}, since {} of {} can't be read; this line {}: {}",
                    format, with_commas(unread.count_), counted(unread.count_ + lines_read, "line"),
                    first.reason, first.text),
        fmt::format("If it is a profile mixed with other output, use '{} {}' to read the rest.",
                    Setting::format, format_flag_value(format)));
  }
  // A recorder's own file may well be empty, and still holds the metadata of the run.
  if (builder.peek().row_count() == 0 && format != "pprof") {
    throw Error(
        input.name(),
        fmt::format("looks like {}, but {}", format,
                    input.stream().cut_off() ? "is cut off before its first sample" : "holds no samples"),
        "Check that the program ran long enough to be sampled, and that the file was written to its end.");
  }
  if (unread.count_ > 0) report_unread();
  if (input.stream().cut_off()) {
    caution("cut-off", "the file is cut off, so only its first part was read", "Copy or record it again.");
  } else if (ends_abruptly) {
    caution("ends-abruptly",
            "the file seems to be cut off, so its last sample may be wrong and others missing",
            "Copy or record it again. If it is whole, end it with an empty line.");
  }
  return {std::move(builder).build(), std::string(format), differential};
}

}  // namespace flamewright
