#pragma once

#include <cstdint>

// Field numbers of pprof's profile.proto. Those from 1000 up are ours, and other readers skip them.
namespace flamewright::pprof {

enum class ProfileField : std::uint32_t {
  sample_type = 1,
  sample = 2,
  mapping = 3,
  location = 4,
  function = 5,
  string_table = 6,
  time_nanos = 9,
  duration_nanos = 10,
  period_type = 11,
  period = 12,
  comment = 13,
  default_sample_type = 14,
  last_standard = 15,
  raw_string = 1000,  // the true bytes of the string before it, when they are not UTF-8
};

enum class ValueTypeField : std::uint32_t { type = 1, unit = 2 };

enum class SampleField : std::uint32_t {
  location_id = 1,
  value = 2,
  label = 3,
  times = 1000,       // packed sint64: each row's time, less that of the row before
  row_values = 1001,  // packed: a metric's index, then its value in each row. Absent when they are all equal
  no_thread_frame = 1002,
};

enum class LabelField : std::uint32_t { key = 1, text = 2, number = 3, unit = 4 };

enum class MappingField : std::uint32_t {
  id = 1,
  memory_start = 2,
  memory_limit = 3,
  file_offset = 4,
  filename = 5,
  build_id = 6,
  has_functions = 7,
  has_filenames = 8,
  has_line_numbers = 9,
  has_inline_frames = 10,
};

enum class LocationField : std::uint32_t {
  id = 1,
  mapping_id = 2,
  address = 3,
  line = 4,
  function_start = 1000,  // of a function that has no symbol
};

enum class LineField : std::uint32_t {
  function_id = 1,
  line = 2,
  kind = 1000,        // a FrameKind, where the module, or the line that it is inlined into, suggests another
  mapping_id = 1001,  // where it is not the location's
  inlined = 1002,     // on a first line whose kind does not say so
  in_interpreter = 1003,
  kernel_waker = 1004,
};

enum class FunctionField : std::uint32_t { id = 1, name = 2, system_name = 3, filename = 4 };

}  // namespace flamewright::pprof
