#include "analyzer/formats/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analyzer/formats/bpf_tools/bpf_tools.hpp"
#include "analyzer/formats/folded/folded.hpp"
#include "analyzer/formats/jfr/jfr.hpp"
#include "analyzer/formats/json/json_formats.hpp"
#include "analyzer/formats/perf_data/perf_data.hpp"
#include "analyzer/formats/perf_script/perf_script.hpp"
#include "analyzer/formats/pprof/pprof.hpp"
#include "analyzer/formats/svg/svg.hpp"
#include "analyzer/formats/unsupported_formats.hpp"

namespace flamewright {
namespace {

// For a sniffer that answers yes or no.
template <bool (*Matches)(std::string_view), Confidence Level = Confidence::certain>
Confidence sniff_as(std::string_view head) {
  return Matches(head) ? Level : Confidence::none;
}

// Folded stacks come last, because much else has lines that end in a number.
constexpr std::array kFormats{
    Format{"perf.data", sniff_as<sniff_perf_data>, read_perf_data},
    Format{"jfr", sniff_as<sniff_jfr>, read_jfr},
    Format{"pprof", sniff_as<sniff_pprof>, read_pprof, write_pprof, ".pprof .pb.gz .pprof.gz .prof"},
    Format{"svg", sniff_as<sniff_svg>, read_svg},
    Format{"speedscope", sniff_as<sniff_speedscope>, read_speedscope, write_speedscope,
           ".speedscope.json .speedscope .json"},
    Format{"chrome trace", sniff_as<sniff_chrome_trace>, read_chrome_trace},
    Format{"firefox", sniff_as<sniff_firefox>, read_firefox},
    Format{"cpuprofile", sniff_as<sniff_cpuprofile>, read_cpuprofile},
    Format{"bpftrace", sniff_as<sniff_bpftrace, Confidence::likely>, read_bpftrace},
    Format{"bcc", sniff_as<sniff_bcc, Confidence::likely>, read_bcc},
    Format{"perf script", sniff_perf_script, read_perf_script},
    Format{"folded", sniff_folded, read_folded, write_folded, ".folded .collapsed .txt"},
};

}  // namespace

std::span<const Format> formats() { return kFormats; }

const Format& format_named(std::string_view flag_value) {
  for (const Format& format : kFormats) {
    if (format_flag_value(format.name) == flag_value) return format;
  }
  throw Error({}, fmt::format("'{}' is not a format", flag_value));
}

const Format& format_of(Input& input, Confidence least) {
  const std::string_view head = input.head();
  refuse_unsupported_format(input.name(), head, input.stream().cut_off());
  const Format* best = nullptr;
  Confidence most = Confidence::none;
  for (const Format& format : kFormats) {
    const Confidence confidence = format.sniff(head);
    if (confidence == Confidence::certain) return format;
    if (confidence <= most) continue;
    best = &format;
    most = confidence;
  }
  // What is left are guesses at lines of text.
  if (best == nullptr || most < least || is_binary_data(head) ||
      (most == Confidence::doubtful && has_unsupported_content(head))) {
    throw unknown_format(input.name(), head);
  }
  return *best;
}

}  // namespace flamewright
