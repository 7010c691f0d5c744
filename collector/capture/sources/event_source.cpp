#include "collector/capture/sources/event_source.hpp"

#include <sampler.skel.h>

#include <algorithm>

#include "analyzer/base/time.hpp"
#include "collector/bpf/records.h"

namespace flamewright {

void EventSource::start(ProfileAssembler& assembler, sampler_bpf* programs, std::function<void()> catch_up) {
  assembler_ = &assembler;
  programs_ = programs;
  catch_up_ = std::move(catch_up);
  metric_ = assembler.metric(
      {traits_.metric, std::string(traits_.unit)},
      index_ == 0 ? ProfileAssembler::SampleCount::shared : ProfileAssembler::SampleCount::own);
}

bool EventSource::take(const fw_header& record) {
  if (record.kind != FW_RECORD_SAMPLE || record.source != index_) return false;
  SampleEvent sample = decode_sample(record);
  if (sample.pid == 0) assembler_->on_name(name_without_pid(record));
  assembler_->add_sample(sample, metric_, sample.time, static_cast<std::int64_t>(record.weight));
  return true;
}

void EventSource::thin_events(sampler_bpf& programs) const {
  programs.rodata->thinned_sources |= 1U << index_;
  programs.rodata->window_nanos = kNanosPerSecond;
  programs.rodata->cpu_budget = 20 * options_.frequency_hz;
}

std::unique_ptr<BpfSampler> load_programs(const EventSources& sources, const CaptureOptions& options) {
  auto bpf = std::make_unique<BpfSampler>(options);
  std::int64_t rate = 0;
  for (const auto& source : sources) {
    source->configure(bpf->programs());
    rate = std::max(rate, source->traits().expected_rate);
  }
  bpf->load(options, rate);
  for (const auto& source : sources) source->attach(bpf->programs());
  return bpf;
}

}  // namespace flamewright
