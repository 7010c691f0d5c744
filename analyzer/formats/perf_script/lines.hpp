#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "analyzer/model/frame.hpp"

// The lines that `perf script` prints. Any field may be missing, as its -F option allows.
namespace flamewright::perf_script {

// "    7f2a10 read+0x10 (/usr/lib/libc.so.6)"
struct FrameLine {
  std::string_view address;
  std::string_view symbol;  // without its offset; may be "[unknown]"
  std::string_view module;  // empty when unknown
  bool has_module_field = false;
  bool inlined = false;
  bool blank_symbol = false;  // perf left room for one, but printed nothing

  // Of the code, whether inlined or not.
  FrameKind kind() const;
};

// "  parser.c:88", after the frame that it belongs to
struct SourceLine {
  std::string_view file;  // empty when perf gives only an address
  std::uint32_t line = 0;
  bool inlined = false;
};

// "nginx 40/41 [002] 812.001000: 250000 cpu-clock:", and without call graphs a frame after it
struct Header {
  std::string_view thread_text;  // the part that holds the next three
  std::string_view thread;
  std::optional<std::int32_t> pid;
  std::optional<std::int32_t> tid;
  std::optional<std::int64_t> time;
  std::optional<std::int64_t> period;
  std::string_view event;
  std::string_view frame;   // for parse_frame()
  std::string_view record;  // "PERF_RECORD_LOST lost 5", when the line is no sample
};

std::optional<FrameLine> parse_frame(std::string_view line);
std::optional<SourceLine> parse_source(std::string_view line);

// A header with a time, or with a number before its event. Nothing else looks like one.
std::optional<Header> parse_sure_header(std::string_view line);

// The same for line after line, which must outlive it. Mostly just the time differs from the line before, and
// then only that is parsed.
class SureHeaders {
 public:
  std::optional<Header> parse(std::string_view line);

 private:
  Header last_;
  std::string_view before_time_, after_time_;  // in its line; empty when there is none
};

// A header that has neither. Any line can be read as one.
Header parse_bare_header(std::string_view line);

}  // namespace flamewright::perf_script
