#include "analyzer/formats/unsupported_formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analyzer/base/setting.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/formats/input/input.hpp"
#include "analyzer/formats/input/scan.hpp"

namespace flamewright {
namespace {

struct UnsupportedFormat {
  std::string_view sign;
  std::string_view what;
  std::string_view remedy;
};

constexpr std::string_view kGiveAProfile =
    "Give folded stacks, perf.data, 'perf script' output, pprof, speedscope, a .cpuprofile, JFR, a Firefox "
    "profile, a Chrome trace, the output of "
    "bpftrace or BCC, or a flame-graph SVG.";
constexpr std::string_view kUnpack = "Unpack it first. Only gzip and zstd are read directly.";
constexpr std::string_view kGiveTheSvg = "Give the SVG or the profile that it was made from.";
constexpr std::string_view kRunPerfScript = "Give perf.data itself, or the output of 'perf script'.";
constexpr std::string_view kConvertWithPprof = "Convert it with 'go tool pprof -proto PROGRAM FILE'.";
constexpr std::string_view kFetchWithoutDebug = "Fetch the profile without '?debug='.";
constexpr std::string_view kGoText = "a Go profile in text form";
constexpr std::string_view kCallgrind = "a Callgrind profile, which has calls but no stacks";
constexpr std::string_view kRecordInstead = "Record with 'flamewright record'.";

// Told by their first bytes.
constexpr std::array kUnsupportedByMagic{
    UnsupportedFormat{"\177ELF", "a program or a library",
                      "To profile it, run 'flamewright record -- PROGRAM'."},
    UnsupportedFormat{"PK\x03\x04", "a zip archive", kUnpack},
    UnsupportedFormat{"\3757zXZ", "xz data", kUnpack},
    UnsupportedFormat{"BZh91AY", "bzip2 data", kUnpack},
    UnsupportedFormat{"\x04\x22\x4d\x18", "lz4 data", kUnpack},
    UnsupportedFormat{"\x89PNG", "a PNG picture", kGiveTheSvg},
    UnsupportedFormat{"\xff\xd8\xff", "a JPEG picture", kGiveTheSvg},
    UnsupportedFormat{"%PDF-", "a PDF document", kGiveTheSvg},
    UnsupportedFormat{"# callgrind format", kCallgrind, "Open it in KCachegrind."},
    UnsupportedFormat{"version https://git-lfs", "a Git LFS pointer",
                      "Run 'git lfs pull' to get the file itself."},
    UnsupportedFormat{"heap profile: ", "a heap profile in pprof's old text form",
                      "Convert it with 'go tool pprof -proto'."},
    UnsupportedFormat{"goroutine profile: total ", kGoText, kFetchWithoutDebug},
    UnsupportedFormat{"threadcreate profile: total ", kGoText, kFetchWithoutDebug},
    UnsupportedFormat{"--- contention:", kGoText, kFetchWithoutDebug},
    UnsupportedFormat{"--- mutex:", kGoText, kFetchWithoutDebug},
    // The words 0 and 3, of 64 or 32 bits.
    UnsupportedFormat{
        {"\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0", 16}, "a CPU profile from gperftools", kConvertWithPprof},
    UnsupportedFormat{{"\0\0\0\0\3\0\0\0\0\0\0\0", 12}, "a CPU profile from gperftools", kConvertWithPprof},
    UnsupportedFormat{"heap_v2/", "a heap profile from jemalloc", "Convert it with 'jeprof --collapsed'."},
    UnsupportedFormat{{"gmon\1\0", 6}, "gprof's data, which has calls but no stacks", kRecordInstead},
    UnsupportedFormat{"# tracer: ", "the output of ftrace", kRecordInstead},
    UnsupportedFormat{"# HELP ", "metrics for Prometheus", kGiveAProfile},
    UnsupportedFormat{"# TYPE ", "metrics for Prometheus", kGiveAProfile},
    UnsupportedFormat{"v8-version,", "a log of 'node --prof'", "Record with 'node --cpu-prof'."},
};

// Told by something in them, unless a format is likely.
constexpr std::array kUnsupportedByContent{
    UnsupportedFormat{"# Overhead", "the output of 'perf report'", kRunPerfScript},
    UnsupportedFormat{"# Children", "the output of 'perf report'", kRunPerfScript},
    UnsupportedFormat{"Performance counter stats", "the output of 'perf stat', which has no stacks",
                      "Record with 'flamewright record'."},
    UnsupportedFormat{"\nfn=", kCallgrind, "Open it in KCachegrind."},
    UnsupportedFormat{"Flat profile:", "the output of gprof, which has no stacks", kRecordInstead},
    UnsupportedFormat{"ncalls  tottime", "the output of Python's cProfile, which has no stacks",
                      kGiveAProfile},
    UnsupportedFormat{"\nmem_heap_B=", "a Massif profile", "Open it with ms_print."},
    UnsupportedFormat{"Full thread dump", "a Java thread dump", "Convert it with stackcollapse-jstack.pl."},
    UnsupportedFormat{" [running]:\n", "a dump of goroutines", kFetchWithoutDebug},
    UnsupportedFormat{"FUNCTION:NAME", "the output of DTrace", "Convert it with stackcollapse.pl."},
    UnsupportedFormat{"<html", "a web page", "If it was meant to be a download, fetch the raw file."},
    UnsupportedFormat{"<svg", "an SVG picture, but not a flame graph", kGiveAProfile},
    UnsupportedFormat{"<?xml", "XML", kGiveAProfile},
};

Error unsupported_format_error(const std::string& name, const UnsupportedFormat& format) {
  return {name, fmt::format("seems to be {}", format.what), std::string(format.remedy)};
}

}  // namespace

void refuse_unsupported_format(const std::string& name, std::string_view head, bool cut_off) {
  if (head.size() < Input::kHeadBytes && head.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    throw Error(name, cut_off ? "is cut off before its first sample" : "is empty",
                "Check that the command that wrote it ran to its end and took samples.");
  }
  for (const UnsupportedFormat& format : kUnsupportedByMagic) {
    if (head.starts_with(format.sign)) throw unsupported_format_error(name, format);
  }
  constexpr std::size_t kTarMagicOffset = 257;
  if (head.size() > kTarMagicOffset && head.substr(kTarMagicOffset).starts_with("ustar") &&
      head[99] == '\0') {
    throw unsupported_format_error(name, {{}, "a tar archive", kUnpack});
  }
}

bool is_binary_data(std::string_view head) {
  constexpr std::ptrdiff_t kMostStrayNuls = 8;
  constexpr std::ptrdiff_t kBytesPerStrayNul = 200;
  if (head.find('\0') == std::string_view::npos) return false;
  head = head.substr(0, head.find_last_not_of('\0') + 1);
  const std::ptrdiff_t nuls = std::ranges::count(head, '\0');
  return head.empty() || nuls > kMostStrayNuls + std::ssize(head) / kBytesPerStrayNul;
}

bool has_unsupported_content(std::string_view head) {
  return std::ranges::any_of(kUnsupportedByContent, [head](const UnsupportedFormat& format) {
    return scan::contains(head, format.sign);
  });
}

Error unknown_format(const std::string& name, std::string_view head) {
  if (head.find('\0') != std::string_view::npos) {
    return unsupported_format_error(name, {{}, "binary data of an unknown kind", kGiveAProfile});
  }
  for (const UnsupportedFormat& format : kUnsupportedByContent) {
    if (scan::contains(head, format.sign)) return unsupported_format_error(name, format);
  }
  head.remove_prefix(std::min(head.find_first_not_of(" \t\r\n"), head.size()));
  if (head.starts_with('{') || head.starts_with("[{")) {
    return unsupported_format_error(name, {{}, "JSON, but not a profile of a known kind", kGiveAProfile});
  }
  const std::string start = elide(printable(scan::trim(scan::take_line(head)).substr(0, 300)), 60);
  return {name, fmt::format("seems to be text, but not a profile; it starts with: {}", start),
          fmt::format("A line of folded stacks reads 'main;parse 12'. {} If it is one of these, "
                      "say which to {}.",
                      kGiveAProfile, Setting::format)};
}

}  // namespace flamewright
