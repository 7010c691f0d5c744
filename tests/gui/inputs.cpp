#include "tests/gui/inputs.hpp"

#include <fmt/format.h>

#include "analyzer/base/time.hpp"
#include "analyzer/formats/save.hpp"
#include "analyzer/model/builder.hpp"
#include "analyzer/store/layout.hpp"
#include "analyzer/tuning/results.hpp"

namespace flamewright::gui {

std::string write_runs(const test::ScratchDir& scratch, const std::string& directory,
                       const std::string& program, bool validates) {
  std::filesystem::create_directory(scratch / directory);
  for (int run = 0; run < 5; ++run) {
    std::string stacks =
        fmt::format("{0};main;parse {1}\n{0};main;send {2}\n", program, 4000 + 11 * run, 6003 - 7 * run);
    if (validates) stacks += fmt::format("{};main;validate {}\n", program, 2000 + 5 * run);
    scratch.write(fmt::format("{}/{}.folded", directory, run), stacks);
  }
  return scratch / directory;
}

std::string write_store(const test::ScratchDir& scratch, const std::string& directory,
                        std::int64_t parse_samples) {
  std::filesystem::create_directory(scratch / directory);
  scratch.write(fmt::format("{}/{}", directory, kStoreStampName), kStoreStamp);
  for (std::int64_t number = 1; number <= 5; ++number) {
    const Slice slice{(1000 + number) * kNanosPerSecond, (1001 + number) * kNanosPerSecond, number};
    ProfileBuilder builder(RowDetail::per_sample);
    builder.add_metric({.name = "samples", .unit = std::string(kCountUnit), .sample_count = MetricId{0}});
    builder.metadata().start_time = slice.begin;
    builder.metadata().duration = kNanosPerSecond;
    for (const auto& [name, samples] :
         {std::pair<const char*, std::int64_t>("parse", parse_samples + 11 * number),
          {"send", 6000 - 7 * number}})
      builder.add_row(builder.stack(StackId::root, builder.frame(name)), ThreadId::none, std::array{samples},
                      0);
    StringSink bytes;
    save_profile(std::move(builder).build(), "pprof", bytes);
    write_file(slice_path(scratch / directory, slice), bytes.text);
  }
  return scratch / directory;
}

std::string write_phases(const test::ScratchDir& scratch) {
  std::string script;
  for (int sample = 0; sample < 400; ++sample) {
    script += fmt::format("app 7/7 {:.6f}: 10000000 cpu-clock:\n\t1 {} (/app)\n\t2 main (/app)\n\n",
                          100 + sample / 100.0, sample < 200 ? "early" : "late");
  }
  return scratch.write("phases.perf", script);
}

std::string write_tuning_results(const test::ScratchDir& scratch) {
  const auto step = [&](int position, const std::string& name, const std::string& before, double rate) {
    write_runs(scratch, name, "app", name == "checked");
    return tuning::Step{.position = position,
                        .name = name,
                        .status = "measured",
                        .directory = name,
                        .runs = {{}},
                        .requests_per_second = rate,
                        .cpu_us_per_request = 1e6 / rate,
                        .compared_with = before};
  };
  scratch.write("results.json", tuning::results_as_json({.steps = {step(0, "plain", "", 50'000),
                                                                   step(1, "checked", "plain", 40'000),
                                                                   step(2, "again", "checked", 50'000)}}));
  return scratch.path();
}

}  // namespace flamewright::gui
