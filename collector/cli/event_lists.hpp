#pragma once

#include <cstdint>
#include <string>

// What --event can be given, as text or JSON.
namespace flamewright {

std::string named_event_list(bool json);
std::string probe_list(const std::string& binary, std::int32_t pid, bool json);

}  // namespace flamewright
