#include "analyzer/formats/bpf_tools/printed_stack.hpp"

#include <algorithm>
#include <array>

#include "analyzer/base/limits.hpp"
#include "analyzer/formats/input/scan.hpp"
#include "analyzer/formats/kinds.hpp"
#include "analyzer/formats/perf_script/lines.hpp"
#include "analyzer/formats/reading.hpp"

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

}  // namespace

void PrintedStack::add(std::string_view line) {
  if (frames_.size() == limits::kStackDepth) throw stack_too_deep();
  line = scan::trim(line);
  // Some versions of BCC print Python's b'name'.
  if (line.size() > 2 && line.starts_with("b'") && line.ends_with('\''))
    line = line.substr(2, line.size() - 3);
  std::string_view address;
  std::string_view module;
  constexpr std::size_t kShortestAddress = 4;  // "add" is a name
  if (const auto frame = perf_script::parse_frame(line);
      frame && !frame->symbol.empty() && frame->address.size() >= kShortestAddress) {
    address = frame->address;
    module = frame->module;
    line = frame->symbol;
  } else if (const std::size_t open = line.rfind(" (/");
             open != std::string_view::npos && line.ends_with(')')) {
    module = line.substr(open + 2, line.size() - open - 3);
    line = line.substr(0, open);
  }
  line = without_printed_offset(line);
  if (line.starts_with("0x")) address = line.substr(2);
  frames_.push_back(
      {std::string(line), std::string(module),
       is_kernel_entry(line) || is_kernel_address(address) || kind_of_module(module) == FrameKind::kernel});
}

std::size_t PrintedStack::kernel_frames() const {
  const auto outermost = std::find_if(frames_.rbegin(), frames_.rend(),
                                      [](const PrintedFrame& frame) { return frame.surely_kernel; });
  return kernel_frames_.value_or(static_cast<std::size_t>(frames_.rend() - outermost));
}

StackId PrintedStack::append_to(StackId caller, ProfileBuilder& builder) const {
  const std::size_t kernel = kernel_frames();
  for (std::size_t index = frames_.size(); index-- > 0;) {
    const PrintedFrame& frame = frames_[index];
    const FrameKind kind = index < kernel ? FrameKind::kernel : kind_of_module(frame.module);
    caller = builder.stack(caller, builder.frame(frame.name, kind, builder.module(frame.module)));
  }
  return caller;
}

}  // namespace flamewright
