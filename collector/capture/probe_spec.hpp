#pragma once

#include <string>

namespace flamewright {

// An --event such as "uprobe:libc:write,weight=arg2" or "kprobe:vfs_fsync,timed".
struct ProbeSpec {
  std::string family;  // "uprobe", "usdt", "kprobe" or "tracepoint"
  std::string probe;   // the event without its ending
  std::string weight;  // an argument or a tracepoint's field; may be empty
  bool timed = false;
};

bool is_probe(const std::string& event);
// Throws Error for an ending that the family does not take.
ProbeSpec parse_probe(const std::string& event);

}  // namespace flamewright
