#include "analyzer/formats/perf_script/lines.hpp"

#include <algorithm>
#include <array>

#include "analyzer/base/time.hpp"
#include "analyzer/formats/input/scan.hpp"
#include "analyzer/formats/kinds.hpp"

namespace flamewright::perf_script {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

// perf pads numbers to these widths, the space before them included. That tells them apart.
constexpr std::size_t kTidWidth = 6;
constexpr std::size_t kPeriodWidth = 11;
constexpr std::size_t kAddressWidth = 17;
constexpr std::size_t kTimeDecimals = 6;

std::string_view without_offset(std::string_view name) {
  std::string_view rest = name;
  while (!rest.empty() && scan::is_hex_digit(rest.back())) rest.remove_suffix(1);
  return rest.size() < name.size() && scan::take_suffix(rest, "+0x") ? rest : name;
}

// Where "(module)" starts in "symbol (module)". Both may hold spaces and brackets, balanced or not.
std::size_t module_start(std::string_view text) {
  if (!text.ends_with(')')) return kNowhere;
  for (std::size_t open = text.find(" ("); open != kNowhere; open = text.find(" (", open + 1)) {
    const std::string_view symbol = text.substr(0, open);
    if (symbol == "[unknown]" || without_offset(symbol).size() < symbol.size()) return open + 1;
  }
  int depth = 0;
  for (std::size_t index = text.size(); index-- > 0;) {
    depth += text[index] == ')' ? 1 : text[index] == '(' ? -1 : 0;
    if (depth > 0) continue;
    if (index == 0 || scan::is_blank(text[index - 1])) return index;
    break;
  }
  const std::size_t path = text.rfind(" (/");
  return path == kNowhere ? kNowhere : path + 1;
}

// Such as "[nf_conntrack]". Some user memory has its name in brackets too.
bool is_kernel_module_name(std::string_view module) {
  constexpr std::array kUserMemory{"[vdso", "[vsyscall", "[vvar", "[heap",    "[stack",
                                   "[anon", "[uprobes",  "[JIT",  "[vectors", "[sigpage"};
  return module.starts_with('[') &&
         std::ranges::none_of(kUserMemory, [&](const char* name) { return module.starts_with(name); });
}

// "812.001000:" in nanoseconds
std::optional<std::int64_t> parse_time(std::string_view word, std::size_t least_decimals) {
  constexpr std::size_t kNanosecondDigits = 9;
  if (!scan::take_suffix(word, ":")) return std::nullopt;
  const auto seconds = scan::integer<std::uint32_t>(scan::take_until(word, '.'));
  auto fraction = scan::integer<std::uint32_t>(word);
  if (!seconds || !fraction || word.size() < least_decimals || word.size() > kNanosecondDigits)
    return std::nullopt;
  for (std::size_t digits = word.size(); digits < kNanosecondDigits; ++digits) *fraction *= 10;
  return *seconds * kNanosPerSecond + *fraction;
}

bool is_cpu(std::string_view word) {
  return scan::take_prefix(word, "[") && scan::take_suffix(word, "]") && word.size() >= 2 &&
         scan::integer<int>(word);
}

bool parse_ids(std::string_view word, Header& header) {
  const std::size_t slash = word.find('/');
  const auto tid = scan::integer<std::int32_t>(word.substr(slash + 1));
  const auto pid = slash == kNowhere ? std::nullopt : scan::integer<std::int32_t>(word.substr(0, slash));
  if (!tid || (slash != kNowhere && !pid)) return false;
  header.pid = pid;
  header.tid = tid;
  return true;
}

bool is_ids(std::string_view word) {
  Header unused;
  return parse_ids(word, unused);
}

// The fields "tod" and "misc": "2026-03-01 14:00:00.123456" and "K".
std::string_view without_date_and_mode(std::string_view text) {
  std::string_view rest = text;
  std::string_view word = scan::take_last_word(rest);
  if (word.size() > 8 && word[2] == ':' && word[5] == ':' && scan::is_digit(word[0])) {
    const std::string_view date = scan::take_last_word(rest);
    if (date.size() != 10 || date[4] != '-') return text;
    text = rest;
    word = scan::take_last_word(rest);
  }
  if (word.size() > 3 || word.find_first_not_of("KUHGgMESp") != kNowhere) return text;
  std::string_view earlier = rest;
  const std::string_view before = scan::take_last_word(earlier);
  return is_cpu(before) || (is_ids(before) && !scan::trim_start(earlier).empty()) ? rest : text;
}

// `text` is all that stands before the time, period or event, with the blanks after it.
void parse_thread(std::string_view text, Header& header) {
  const bool padded = text.ends_with("  ");
  text = without_date_and_mode(scan::trim_end(text));
  std::string_view rest = text;
  std::string_view word = scan::take_last_word(rest);
  const bool has_cpu = is_cpu(word);
  if (has_cpu) {
    text = rest;
    word = scan::take_last_word(rest);
  }
  header.thread_text = text;
  // Where perf's padding is intact, a number without any is the end of a name such as "Worker 1".
  const bool in_name = padded && !has_cpu && !rest.empty() && text.size() - rest.size() < kTidWidth - 2;
  header.thread = scan::trim_start(!in_name && parse_ids(word, header) ? rest : text);
}

// Without a time between them, only its width tells a period from a thread id.
void parse_thread_and_period(std::string_view text, Header& header) {
  const std::string_view trimmed = scan::trim_end(text);
  std::string_view rest = trimmed;
  const std::string_view word = scan::take_last_word(rest);
  if (scan::all_digits(word) && trimmed.size() - rest.size() + (rest.empty() ? 1 : 0) >= kPeriodWidth) {
    header.period = scan::integer<std::int64_t>(word);
    text = rest;
  }
  parse_thread(text, header);
}

// Where the last padded address in `text` starts. With the field "addr" there are two.
std::size_t address_start(std::string_view text) {
  for (std::string_view rest = scan::trim_end(text); !rest.empty();) {
    const std::size_t end = rest.size();
    const std::string_view word = scan::take_last_word(rest);
    if (end - rest.size() >= kAddressWidth && word.size() < kAddressWidth && scan::all_hex_digits(word)) {
      return end - word.size();
    }
  }
  return kNowhere;
}

// `text` may be a tracepoint's arguments, a frame, both or neither.
void find_frame(std::string_view text, Header& header) {
  text = scan::trim_end(text);
  if (text.empty()) return;
  for (const std::string_view trailer : {" ABI:", " insn:", " ilen:"})
    text = text.substr(0, text.find(trailer));
  if (const std::size_t start = address_start(text); start != kNowhere) {
    header.frame = text.substr(start);
  } else if (const auto frame = parse_frame(text); frame && frame->has_module_field) {
    header.frame = text;
  }
}

// `text` follows the time.
bool parse_period_and_event(std::string_view text, Header& header) {
  std::string_view rest = scan::trim_start(text);
  std::string_view word = scan::take_word(rest);
  const auto after = [&] { return text.substr(static_cast<std::size_t>(word.end() - text.begin())); };
  if (word.starts_with("PERF_RECORD_")) {
    header.record = scan::trim(text);
    return true;
  }
  std::string_view later = rest;
  const bool before_event = scan::take_word(later).ends_with(':');
  if (scan::all_digits(word) && (before_event || text.size() - after().size() < kAddressWidth)) {
    header.period = scan::integer<std::int64_t>(word);
    if (!header.period) return false;
    text = after();
    word = scan::take_word(rest);
  }
  if (word.ends_with(':')) {
    header.event = word.substr(0, word.size() - 1);
    text = after();
  }
  find_frame(text, header);
  return true;
}

// Calls `found` with what stands before, in and after each word that ends in a colon, until it returns true.
template <class Found>
bool find_colon_word(std::string_view line, const Found& found) {
  constexpr std::size_t kLatestEvent = 400;
  for (std::size_t colon = line.find(':'); colon < kLatestEvent; colon = line.find(':', colon + 1)) {
    if (colon + 1 < line.size() && !scan::is_blank(line[colon + 1])) continue;
    std::size_t start = colon;
    while (start > 0 && !scan::is_blank(line[start - 1])) --start;
    if (found(line.substr(0, start), line.substr(start, colon + 1 - start), line.substr(colon + 1)))
      return true;
  }
  return false;
}

}  // namespace

FrameKind FrameLine::kind() const {
  // The upper half of the address space, short of the vsyscall page and of small negative garbage.
  const std::uint64_t value = scan::integer<std::uint64_t>(address, 16).value_or(0);
  const bool high = value >= 0xffff'0000'0000'0000 && value < 0xffff'ffff'ff60'0000;
  return high || is_kernel_module_name(module) ? FrameKind::kernel : kind_of_module(module);
}

std::optional<FrameLine> parse_frame(std::string_view line) {
  const std::string_view whole = line = scan::trim(line);
  FrameLine frame{.address = scan::take_word(line)};
  if (frame.address.size() >= kAddressWidth || !scan::all_hex_digits(frame.address)) return std::nullopt;
  if (const std::size_t open = module_start(line); open != kNowhere) {
    frame.has_module_field = true;
    frame.blank_symbol = open == 0 && whole.size() - line.size() > frame.address.size() + 1;
    frame.module = without_offset(line.substr(open + 1, line.size() - open - 2));
    scan::take_suffix(frame.module, " (deleted)");
    frame.inlined = frame.module == "inlined";
    if (frame.inlined || frame.module == "[unknown]") frame.module = {};
    line = scan::trim_end(line.substr(0, open));
  }
  frame.symbol = without_offset(line);
  return frame;
}

std::optional<SourceLine> parse_source(std::string_view line) {
  if (!line.starts_with("  ") || line.size() == 2 || scan::is_blank(line[2])) return std::nullopt;
  line = scan::trim(line);
  SourceLine source{.inlined = scan::take_suffix(line, " (inlined)")};
  line = line.substr(0, line.find(" (discriminator "));
  if (line.ends_with(']') || line.ends_with(":?")) return source;
  const std::size_t colon = line.rfind(':');
  const auto number = scan::integer<std::uint32_t>(line.substr(colon + 1));
  if (colon == kNowhere || !number) return std::nullopt;
  if (!line.starts_with("??:")) source.file = line.substr(0, colon);
  source.line = *number;
  return source;
}

std::optional<Header> parse_sure_header(std::string_view line) {
  Header header;
  bool readable = true;
  const auto find_time = [&](std::size_t least_decimals) {
    return find_colon_word(line, [&](std::string_view before, std::string_view word, std::string_view after) {
      header.time = parse_time(word, least_decimals);
      if (!header.time) return false;
      parse_thread(before, header);
      readable = parse_period_and_event(after, header);
      return true;
    });
  };
  const auto follows_number = [&](std::string_view before, std::string_view word, std::string_view after) {
    std::string_view rest = scan::trim_end(before);
    const std::string_view last = scan::take_last_word(rest);
    // A lone number may be the address of a frame such as "401000 Stub: enter (a.out)".
    if (!(is_ids(last) || is_cpu(last)) ||
        (rest.empty() && address_start(after) == kNowhere && !scan::trim(after).empty())) {
      return false;
    }
    parse_thread_and_period(before, header);
    header.event = word.substr(0, word.size() - 1);
    find_frame(after, header);
    return true;
  };
  // perf prints at least microseconds. Looking for those first lets a thread be called "v1 2.0: io".
  const bool found = find_time(kTimeDecimals) || find_time(1) || find_colon_word(line, follows_number);
  return found && readable ? std::optional(header) : std::nullopt;
}

std::optional<Header> SureHeaders::parse(std::string_view line) {
  if (std::string_view word = line;
      !after_time_.empty() && scan::take_prefix(word, before_time_) && scan::take_suffix(word, after_time_)) {
    last_.time = parse_time(word, kTimeDecimals);
    if (last_.time) return last_;
  }
  const std::optional<Header> header = parse_sure_header(line);
  before_time_ = after_time_ = {};
  if (!header) return std::nullopt;
  last_ = *header;
  find_colon_word(line, [&](std::string_view before, std::string_view word, std::string_view after) {
    if (!parse_time(word, kTimeDecimals)) return false;
    before_time_ = before;
    after_time_ = after;
    return true;
  });
  return header;
}

Header parse_bare_header(std::string_view line) {
  Header header;
  const std::size_t frame = address_start(line);
  if (frame != kNowhere) header.frame = scan::trim_end(line.substr(frame));
  std::string_view rest = scan::trim_end(line.substr(0, frame));
  if (rest.ends_with(':')) {
    const std::string_view event = scan::take_last_word(rest);
    header.event = event.substr(0, event.size() - 1);
  }
  parse_thread_and_period(rest, header);
  return header;
}

}  // namespace flamewright::perf_script
