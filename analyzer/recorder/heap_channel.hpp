#pragma once

#include <string>
#include <vector>

#include "analyzer/recorder/heap_protocol.h"

namespace flamewright {

// The library that chooses heap samples inside a program. Throws Error when it is not installed.
std::string heap_library();

// The memory through which a recorder directs that library. It goes with the last process that has it.
class HeapChannel {
 public:
  // A new one, or that of `id`. Both throw Error.
  HeapChannel();
  explicit HeapChannel(int id);
  HeapChannel(const HeapChannel&) = delete;
  HeapChannel& operator=(const HeapChannel&) = delete;
  ~HeapChannel();

  int id() const { return id_; }
  volatile fw_heap_channel& memory() const { return *memory_; }

  // NAME=VALUE pairs that make a command load the library and use this channel. Throws Error.
  std::vector<std::string> environment() const;

 private:
  int id_;
  fw_heap_channel* memory_;
};

}  // namespace flamewright
