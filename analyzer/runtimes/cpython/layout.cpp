#include "analyzer/runtimes/cpython/layout.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "analyzer/resolve/byte_cursor.hpp"

namespace flamewright::cpython {
namespace {

constexpr int kOldestMinor = 9, kFirstWithDebugOffsets = 13, kNewestMinor = 15;
constexpr std::uint64_t kReleaseCandidate = 0xC;

// In the order of cpython_offsets, a row for each minor version. From 3.13 _Py_DebugOffsets, at the start of
// _PyRuntime, has the offsets, and a row says where in that structure they are.
using OffsetRow = std::array<std::uint16_t, sizeof(cpython_offsets) / 2>;
constexpr std::array<OffsetRow, kNewestMinor - kOldestMinor + 1> kOffsets{{
    {32, 0, 8, 8, 176, 24, 24, 32, 104, 48, 104, 112, 0, 120, 40, 0, 8, 24, 16, 32, 32, 16, 48},
    {32, 0, 8, 8, 176, 24, 24, 32, 96, 48, 104, 112, 0, 120, 40, 0, 8, 24, 16, 32, 32, 16, 48},
    {40, 0, 16, 8, 152, 56, 48, 32, 56, 68, 112, 120, 128, 136, 72, 184, 8, 24, 16, 32, 32, 16, 48},
    {40, 0, 72, 8, 136, 56, 8, 0, 56, 70, 112, 120, 128, 136, 68, 192, 8, 24, 16, 32, 32, 16, 40},
    {40,  64,  72,  168, 192, 184, 232, 240, 248, 264, 280, 288,
     296, 304, 312, 344, 360, 376, 520, 528, 544, 552, 560},
    {40,  64,  72,  192, 216, 208, 256, 264, 272, 288, 320, 328, 336,
     344, 352, 384, 408, 424, 600, 608, 624, 632, 640, 304, 392},
    {40,  64,  72,  192, 240, 208, 320, 328, 336, 352, 384, 392, 400,
     408, 416, 448, 472, 488, 696, 704, 720, 728, 736, 368, 456},
}};

// 0 when it is not a release of Python 3. Layouts still change during the alphas and betas.
int minor_version(Target& target) {
  if (const auto symbol = target.exported("Py_Version")) {
    const std::uint64_t version = ByteCursor(target.read_file(symbol->start, 8)).u64();
    const bool is_release = version >> 24 == 3 && (version >> 4 & 0xF) >= kReleaseCandidate;
    return is_release ? static_cast<int>(version >> 16 & 0xFF) : 0;
  }
  // Before 3.11 no symbol holds the version, but each one added functions.
  if (target.exported("Py_NewRef")) return 10;
  return target.exported("PyThreadState_GetFrame") ? 9 : 0;
}

}  // namespace

std::optional<Layout> layout_of(Target& target) {
  const int minor = minor_version(target);
  const auto runtime = target.exported("_PyRuntime");
  if (minor < kOldestMinor || minor > kNewestMinor || !runtime) return std::nullopt;
  OffsetRow row = kOffsets.at(minor - kOldestMinor);
  Layout layout{
      .runtime = runtime->start, .minor = static_cast<std::uint16_t>(minor), .string_kind_shift = 2};
  if (minor >= kFirstWithDebugOffsets) {
    const std::string debug_offsets = target.read_file(runtime->start, 1024);
    if (!debug_offsets.starts_with("xdebugpy")) return std::nullopt;
    for (std::uint16_t& offset : row) offset = offset == 0 ? 0 : ByteCursor(debug_offsets, offset).u16();
    const bool is_free_threaded = ByteCursor(debug_offsets, 16).u64() != 0;
    if (is_free_threaded && minor >= 14) layout.string_kind_shift = 8;
  } else if (target.exported("_Py_ForgetReference")) {
    return std::nullopt;  // Py_TRACE_REFS, which moves every field of every object
  }
  const auto& at = layout.offsets = std::bit_cast<cpython_offsets>(row);
  const auto bytes_through = [](std::initializer_list<int> offsets) { return std::max(offsets) / 8 * 8 + 8; };
  const int frame_bytes = bytes_through({at.previous, at.code, at.instruction, at.owner, at.bytecode_index});
  const int code_bytes = bytes_through(
      {at.file, at.name, at.qualified_name, at.line_table, at.first_line + CPYTHON_VERSION_AFTER_LINE});
  if (std::max(frame_bytes, code_bytes) > CPYTHON_MOST_READ_WORDS * 8) return std::nullopt;
  layout.frame_bytes = static_cast<std::uint16_t>(frame_bytes);
  layout.code_bytes = static_cast<std::uint16_t>(code_bytes);
  return layout;
}

}  // namespace flamewright::cpython
