#include <absl/strings/numbers.h>
#include <sampler.skel.h>

#include "collector/capture/probes.hpp"
#include "collector/capture/sources/modes.hpp"
#include "collector/machine/files.hpp"

namespace flamewright {
namespace {

class ProbeSource final : public EventSource {
 public:
  ProbeSource(const CaptureOptions& options, std::int32_t pid)
      : EventSource(options, {.event = options.event,
                              .metric = "calls",
                              .needs_bpf = options.event,
                              .probes_each_process = true}),
        probe_(find_probe(options.event, pid)) {
    if (!probe_.caveat.empty()) traits_.caveat = {.what = probe_.caveat};
  }

  void configure(sampler_bpf& programs) const override {
    bpf_program__set_autoload(programs.progs.on_probe, true);
    thin_events(programs);
  }

  void plan(EventPlan& plan, const sampler_bpf* programs) const override {
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    if (!absl::SimpleAtoi(read_kernel_file("/sys/bus/event_source/devices/uprobe/type"), &attributes.type))
      throw Error(traits_.event, "this kernel has no uprobes", "It must be built with CONFIG_UPROBE_EVENTS.");
    attributes.uprobe_path = reinterpret_cast<std::uintptr_t>(probe_.path.c_str());
    for (const ProbeSite& site : probe_.sites) {
      attributes.config = site.semaphore << 32;
      attributes.probe_offset = site.offset;
      plan.probes.push_back({attributes, bpf_program__fd(programs->progs.on_probe)});
    }
  }

 private:
  ProbeSites probe_;
};

}  // namespace

std::unique_ptr<EventSource> probe_source(const CaptureOptions& options, std::int32_t pid) {
  return std::make_unique<ProbeSource>(options, pid);
}

}  // namespace flamewright
