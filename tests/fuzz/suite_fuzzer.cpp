// What `check` and `trend` read: a suite file, each harness's result, and a history.
#include <filesystem>
#include <fstream>

#include "analyzer/base/scratch_directory.hpp"
#include "analyzer/report/trend_report.hpp"
#include "analyzer/suite/checkout.hpp"
#include "analyzer/trend/commit_trend.hpp"

namespace flamewright {
namespace {

void read_as_each(std::string_view bytes) {
  static const ScratchDirectory scratch;
  const std::filesystem::path results = scratch.path() / "base.results";
  std::filesystem::create_directories(results / "new");
  for (const char* name : {suite::kOutputFile, "result.json", "new/sample.json", "1.check.json"})
    std::ofstream(results / name) << bytes;
  const auto refusing = [](const auto& work) {
    try {
      work();
    } catch (const Error&) {
      return;
    }
  };
  refusing([&] { suite::parse_suite_file(bytes, "flamewright.toml"); });
  for (const std::string& name : suite::harness_names()) {
    const suite::Benchmark benchmark{{}, suite::find_harness(name)};
    refusing([&] { suite::plan_for(benchmark, benchmark, scratch.path()).loop->read(0, {}); });
  }
  refusing([&] {
    const std::vector<HistoryEntry> history = read_history(results);
    StringSink page;
    write_trend_report(trends_of_history(history), DiffFormat::html, page);
  });
}

}  // namespace
}  // namespace flamewright

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  flamewright::read_as_each({reinterpret_cast<const char*>(data), size});
  return 0;
}
