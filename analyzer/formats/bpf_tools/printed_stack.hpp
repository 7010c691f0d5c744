#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analyzer/formats/bpf_tools/printed_frame.hpp"
#include "analyzer/formats/reading.hpp"

namespace flamewright {

// Frames printed one to a line, innermost first, with nothing to say which are the kernel's.
class PrintedStack {
 public:
  // Throws Error when the stack gets too deep.
  void add(std::string_view line);
  // Says that the frames so far are the kernel's, and no others.
  void end_kernel_part() { kernel_frames_ = frames_.size(); }

  std::size_t size() const { return frames_.size(); }
  // Unless it was said, the kernel's part reaches to the outermost frame that is one of the ways into it.
  std::size_t kernel_frames() const;

  StackId append_to(StackId caller, Reading& reading) const;

 private:
  std::vector<PrintedFrame> frames_;
  std::optional<std::size_t> kernel_frames_;
};

}  // namespace flamewright
