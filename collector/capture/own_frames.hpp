#pragma once

#include <string_view>

// InnermostFilters, so that a stack ends in the code that caused its event.
namespace flamewright {

// The BPF program, and the kernel's calls of it.
bool is_tracing_frame(std::string_view function, std::string_view module_path);

// The preloaded library, and the wrappers that languages put around malloc.
bool is_allocator_frame(std::string_view function, std::string_view module_path);

}  // namespace flamewright
