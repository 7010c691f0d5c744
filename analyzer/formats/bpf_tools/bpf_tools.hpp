#pragma once

#include <string_view>

#include "analyzer/formats/reading.hpp"

// The stacks that bpftrace and BCC's profile and offcputime print when they end.
namespace flamewright {

bool sniff_bpftrace(std::string_view head);
void read_bpftrace(Reading& reading);

bool sniff_bcc(std::string_view head);
void read_bcc(Reading& reading);

}  // namespace flamewright
