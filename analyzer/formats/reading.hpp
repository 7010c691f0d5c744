#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/base/observer.hpp"
#include "analyzer/formats/input/input.hpp"
#include "analyzer/formats/input/limit_errors.hpp"
#include "analyzer/formats/loaded_profile.hpp"

namespace flamewright {

// What --format calls the format of this name: "perf-script".
std::string format_flag_value(std::string_view name);

// Lines that were not understood: how many, and the first few.
class UnreadLines {
 public:
  // `reason` completes "the line ...", and must be a literal.
  void add(std::uint64_t line, std::string_view text, std::string_view reason);
  // Moves in those of a later part of the input, which has `lines_before` it.
  void take(UnreadLines& later, std::uint64_t lines_before);

 private:
  friend class Reading;
  struct Example {
    std::uint64_t line;
    std::string text;
    std::string_view reason;
  };

  std::int64_t count_ = 0;
  std::vector<Example> examples_;
};

// One input on its way to a Profile. A reader takes bytes from `input` and adds to `builder`.
// An Error that it throws without a place gets the input's name.
class Reading {
 public:
  Reading(Input& from, const ReadOptions& how, Observer& listener)
      : input(from), options(how), observer(listener), builder(how.detail) {}

  // A function's name for the profile, demangled as the recorder would.
  StringId function_name(std::string_view symbol);

  // Warns, and notes in the profile, that something limits trust in it. `code` is as in Note, and `what` as
  // in Problem.
  void caution(std::string code, const std::string& what, std::string remedy = {});
  void report_progress();

  // Reports the unread lines. Throws Error when there is nothing else, or when they are most of an input
  // whose format was only guessed.
  LoadedProfile finish(std::string_view format) &&;

  Input& input;
  const ReadOptions& options;
  Observer& observer;
  ProfileBuilder builder;
  UnreadLines unread;
  std::int64_t lines_read = 0;  // those of a text that were part of a sample
  bool differential = false;
  bool ends_abruptly = false;  // the text does not end as its writer would end it

 private:
  void report_unread();

  bool progress_shown_ = false;
};

}  // namespace flamewright
