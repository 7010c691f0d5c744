#include "collector/capture/own_frames.hpp"

#include "analyzer/query/pattern.hpp"

namespace flamewright {

bool is_tracing_frame(std::string_view function, std::string_view /*module_path*/) {
  static const Pattern kTracing(
      "^(bpf_prog_|bpf_trace_run|bpf_get_stack|__bpf_trace_|__traceiter_|perf_trace_|trace_call_bpf$|perf_"
      "call_bpf_)");
  return kTracing.matches(function);
}

bool is_allocator_frame(std::string_view function, std::string_view module_path) {
  static const Pattern kWrapper(
      "^(operator "
      "new|reallocarray$|allocate$|(std|__gnu_cxx)::(__1::)?(__new_|new_)?allocator(_traits)?<.*>::allocate$|"
      "std::__1::__libcpp_(allocate|operator_new)|(__rustc::)?__(rust|rdl|rg)_(alloc|realloc)|alloc::alloc::|"
      "<.* as core::alloc::(global::GlobalAlloc|Allocator)>::|std::sys::.*alloc::)");
  return module_path.ends_with("/libflamewright-heap.so") || kWrapper.matches(function);
}

}  // namespace flamewright
