#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace flamewright {

// One line of a stack that bpftrace or BCC printed, taken apart.
struct PrintedFrame {
  std::string name;
  std::string module;
  std::string file;
  std::uint32_t line = 0;
  bool inlined = false;
  bool surely_kernel = false;
};

// A name, with any of the decorations that these tools add:
//   vfs_read+12                       read+0x1a [libc.so.6]
//   [inlined] square@/src/a.c:3       7f3c10 spin+37 (/usr/bin/app)
//   0x7f3c10                          #4  0x00007f3c10 read+0x1a (/usr/lib/libc.so.6+0x9ed14)
PrintedFrame parse_printed_frame(std::string_view line);

}  // namespace flamewright
