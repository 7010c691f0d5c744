#include "analyzer/formats/bpf_tools/printed_frame.hpp"

#include <algorithm>
#include <array>

#include "analyzer/formats/input/scan.hpp"
#include "analyzer/formats/kinds.hpp"

namespace flamewright {
namespace {

bool is_kernel_entry(std::string_view name) {
  constexpr std::array kStarts{"entry_SYSCALL",
                               "entry_SYSENTER",
                               "entry_INT80",
                               "do_syscall_64",
                               "system_call_fastpath",
                               "ret_from_fork",
                               "ret_from_intr",
                               "secondary_startup_64",
                               "common_startup_64",
                               "start_secondary",
                               "secondary_start_kernel",
                               "start_kernel",
                               "cpu_startup_entry",
                               "x86_64_start_",
                               "asm_exc_",
                               "asm_sysvec_",
                               "asm_common_interrupt",
                               "apic_timer_interrupt",
                               "async_page_fault",
                               "el0_",
                               "el0t_",
                               "el1h_",
                               "__secondary_switched",
                               "__primary_switched",
                               "[Missed Kernel Stack]"};
  return name == "page_fault" || name == "kthread" ||
         std::ranges::any_of(kStarts, [&](const char* start) { return name.starts_with(start); });
}

bool is_kernel_address(std::string_view hex) {
  return hex.size() == 16 && hex.starts_with("ffff") && scan::all_hex_digits(hex);
}

std::string_view without_printed_offset(std::string_view name) {
  const std::size_t plus = name.rfind('+');
  if (plus == std::string_view::npos || plus == 0) return name;
  std::string_view offset = name.substr(plus + 1);
  const bool number =
      scan::take_prefix(offset, "0x") ? scan::all_hex_digits(offset) : scan::all_digits(offset);
  return number ? name.substr(0, plus) : name;
}

// Each take_ function removes one decoration from `text`, if it is there.

// "#4  0x00007f3c10 ", "0x7f3c10 " or "7f3c10 ". An address that stands alone stays, as the frame's name.
std::string_view take_printed_address(std::string_view& text) {
  constexpr std::size_t kShortestAddress = 4;  // "add" is a name
  std::string_view rest = text;
  std::string_view word = scan::take_word(rest);
  if (word.starts_with('#') && scan::all_digits(word.substr(1)) && rest.starts_with("0x")) {
    text = rest;
    word = scan::take_word(rest);
  }
  const bool marked = scan::take_prefix(word, "0x");
  if (!scan::all_hex_digits(word)) return {};
  // So is "feed", as in "feed [libfarm.so]".
  const bool could_be_name = word.size() < kShortestAddress || std::ranges::none_of(word, scan::is_digit);
  if (!marked && could_be_name) return {};
  if (!rest.empty()) text = rest;
  return word;
}

// " (/usr/lib/libc.so.6)", " (libc.so.6+0x9ed14)", " ([vdso])" or " [libc.so.6]". A C++ name may end in
// brackets too, as "f(int) [clone .cold]" and "std::function<void (int)>::operator() (int)" do.
std::string_view take_printed_module(std::string_view& text, bool after_address) {
  if (!text.ends_with(')') && !text.ends_with(']')) return {};
  const bool square = text.ends_with(']');
  std::size_t open = text.rfind(square ? " [" : " (/");
  if (!square && open == std::string_view::npos) open = text.rfind(" (");
  // With no name before it, as after an address that has no symbol.
  const bool alone = open == std::string_view::npos && after_address && text.starts_with('(');
  if (open == std::string_view::npos && !alone) return {};
  const std::size_t start = alone ? 1 : open + 2;
  const std::string_view inside = text.substr(start, text.size() - start - 1);
  std::string_view module = without_printed_offset(inside);
  const bool is_module =
      square ? !inside.starts_with("clone ")
             : after_address || module != inside || inside.starts_with('/') || inside.starts_with('[');
  if (!is_module) return {};
  text = scan::trim_end(text.substr(0, start - 1));
  scan::take_suffix(module, " (deleted)");
  return module == "[unknown]" || module == "unknown" ? std::string_view() : module;
}

// "@/src/a.c:14". A symbol may have a version, as "read@GLIBC_2.2.5" has, and so may a Go module's path.
void take_printed_source(std::string_view& text, PrintedFrame& frame) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return;
  const auto line = scan::integer<std::uint32_t>(text.substr(colon + 1));
  std::size_t at = text.find('@');
  if (!line || at == 0 || at > colon) return;
  for (std::size_t later = at; later < colon; later = text.find('@', later + 1)) {
    const std::string_view before = text.substr(0, later);
    if (without_printed_offset(before) == before) continue;
    at = later;
    break;
  }
  frame.file = text.substr(at + 1, colon - at - 1);
  frame.line = *line;
  text = text.substr(0, at);
}

}  // namespace

PrintedFrame parse_printed_frame(std::string_view line) {
  PrintedFrame frame;
  line = scan::trim(line);
  // Some versions of BCC print Python's b'name'.
  if (line.size() > 2 && line.starts_with("b'") && line.ends_with('\''))
    line = line.substr(2, line.size() - 3);
  const std::string_view address = take_printed_address(line);
  frame.inlined = scan::take_prefix(line, "[inlined] ") || scan::take_suffix(line, " (inlined)");
  bool annotated = scan::take_suffix(line, kind_suffix(FrameKind::kernel));
  frame.module = take_printed_module(line, !address.empty());
  annotated = annotated || frame.module == "kernel";
  take_printed_source(line, frame);
  line = without_printed_offset(line);
  frame.name = line.empty() || line == "[unknown]" ? placeholder_name(frame.module) : std::string(line);
  frame.surely_kernel = annotated || is_kernel_entry(line) || is_kernel_address(address) ||
                        kind_of_module(frame.module) == FrameKind::kernel;
  return frame;
}

}  // namespace flamewright
