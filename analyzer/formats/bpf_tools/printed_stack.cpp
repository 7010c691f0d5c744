#include "analyzer/formats/bpf_tools/printed_stack.hpp"

#include <algorithm>

#include "analyzer/base/limits.hpp"
#include "analyzer/formats/kinds.hpp"

namespace flamewright {

void PrintedStack::add(std::string_view line) {
  if (frames_.size() == limits::kStackDepth) throw stack_too_deep();
  frames_.push_back(parse_printed_frame(line));
}

std::size_t PrintedStack::kernel_frames() const {
  const auto outermost = std::find_if(frames_.rbegin(), frames_.rend(),
                                      [](const PrintedFrame& frame) { return frame.surely_kernel; });
  return kernel_frames_.value_or(static_cast<std::size_t>(frames_.rend() - outermost));
}

StackId PrintedStack::append_to(StackId caller, Reading& reading) const {
  ProfileBuilder& builder = reading.builder;
  const std::size_t kernel = kernel_frames();
  for (std::size_t index = frames_.size(); index-- > 0;) {
    const PrintedFrame& frame = frames_[index];
    FrameType type = FrameType::of(index < kernel ? FrameKind::kernel : kind_of_module(frame.module));
    type.inlined = frame.inlined;
    caller = builder.stack(caller,
                           builder.frame({.function = reading.function_name(frame.name),
                                          .module = builder.module(frame.module),
                                          .file = builder.string(frame.file),
                                          .line = frame.line,
                                          .type = type,
                                          .unsymbolized = looks_like_placeholder(frame.name, frame.module)}));
  }
  return caller;
}

}  // namespace flamewright
