#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/builder.hpp"

namespace flamewright {

// Frames printed one to a line, innermost first, with nothing to say which are the kernel's.
class PrintedStack {
 public:
  // "vfs_read+12", "read+0x1a (/usr/lib/libc.so.6)", "0x7f3c10", "ffffffff8120 vfs_read+12". Throws Error
  // when the stack gets too deep.
  void add(std::string_view line);
  // Says that the frames so far are the kernel's, and no others.
  void end_kernel_part() { kernel_frames_ = frames_.size(); }

  bool empty() const { return frames_.empty(); }
  // Unless it was said, the kernel's part reaches to the outermost frame that is one of the ways into it.
  std::size_t kernel_frames() const;

  StackId append_to(StackId caller, ProfileBuilder& builder) const;

 private:
  struct PrintedFrame {
    std::string name;
    std::string module;
    bool surely_kernel;
  };

  std::vector<PrintedFrame> frames_;
  std::optional<std::size_t> kernel_frames_;
};

}  // namespace flamewright
