#include "analyzer/formats/table.hpp"

#include <array>

#include "analyzer/formats/bpf_tools/bpf_tools.hpp"
#include "analyzer/formats/folded/folded.hpp"
#include "analyzer/formats/json/json_formats.hpp"
#include "analyzer/formats/perf_data/perf_data.hpp"
#include "analyzer/formats/perf_script/perf_script.hpp"
#include "analyzer/formats/pprof/pprof.hpp"
#include "analyzer/formats/strangers.hpp"
#include "analyzer/formats/svg/svg.hpp"

namespace flamewright {
namespace {

// Folded stacks come last, because much else has lines that end in a number.
constexpr std::array kFormats{
    Format{"perf.data", sniff_perf_data, read_perf_data},
    Format{"pprof", sniff_pprof, read_pprof, write_pprof, ".pprof .pb.gz .pprof.gz .prof"},
    Format{"svg", sniff_svg, read_svg},
    Format{"speedscope", sniff_speedscope, read_speedscope, write_speedscope,
           ".speedscope.json .speedscope .json"},
    Format{"cpuprofile", sniff_cpuprofile, read_cpuprofile},
    Format{"bpftrace", sniff_bpftrace, read_bpftrace},
    Format{"bcc", sniff_bcc, read_bcc},
    Format{"perf script", sniff_perf_script, read_perf_script},
    Format{"folded", sniff_folded, read_folded, write_folded, ".folded .collapsed .txt"},
};

}  // namespace

std::span<const Format> formats() { return kFormats; }

const Format& format_of(Input& input) {
  const std::string_view head = input.head();
  refuse_known_stranger(input.name(), head, input.stream().cut_off());
  for (const Format& format : kFormats) {
    if (format.sniff(head)) return format;
  }
  throw unknown_format(input.name(), head);
}

}  // namespace flamewright
