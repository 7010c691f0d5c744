#include "tests/fuzz/read_profile.hpp"

#include <cstdio>
#include <cstdlib>
#include <optional>

#include "analyzer/base/text.hpp"
#include "analyzer/diff/comparer.hpp"
#include "analyzer/formats/load.hpp"
#include "analyzer/formats/save.hpp"
#include "analyzer/formats/table.hpp"
#include "analyzer/query/timeline.hpp"
#include "analyzer/render/flame_graph.hpp"
#include "analyzer/report/diff_report.hpp"
#include "analyzer/report/info_report.hpp"
#include "analyzer/report/top_report.hpp"

namespace flamewright::test {
namespace {

void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken: %s\n", promise);
  std::abort();
}

void require_printable(const std::string& text) {
  require(printable_lines(text) == text, "no control character reaches a terminal");
}

void write_and_read_back(const Profile& profile, const ReadOptions& options) {
  MuteObserver observer;
  for (const std::string& format : writable_formats()) {
    StringSink sink;
    save_profile(profile, format, sink);
    if (format != "pprof") continue;
    const Profile copy = load_bytes("copy", sink.text, options, observer).profile;
    const MetricId metric = profile.default_metric();
    require(copy.total(metric) == profile.total(metric), "pprof keeps the total");
  }
}

void show(const Profile& profile) {
  require_printable(
      TopReport(profile, {.grouping = Grouping::line, .short_names = true, .width = 80}).table());
  require_printable(info_text(profile, "fuzz"));
  if (profile.total(profile.default_metric()) == 0) return;
  StringSink picture;
  write_flame_graph(profile,
                    {.svg = {.script = false},
                     .arrangement = profile.has_times() ? Arrangement::in_time : Arrangement::by_name},
                    picture);
  if (!profile.has_times()) return;
  thread_tracks(profile, time_span(profile), 8, 2);
  heat_map(profile);
}

void filter(const Profile& profile) {
  const Profile kept =
      apply_filter(profile, {.space = Space::user, .fold_recursion = true}, RowDetail::summed);
  const MetricId metric = profile.default_metric();
  require(kept.total(metric) == profile.total(metric), "hiding frames keeps the weight");
  if (profile.has_times()) apply_filter(profile, {.time = TimeRange{.begin = 1}}, RowDetail::summed);
}

void compare_with_itself(const Profile& profile) {
  if (profile.total(profile.default_metric()) == 0) return;
  Comparer comparer;
  for (const Side side : {Side::base, Side::head}) comparer.add(side, profile, "run");
  const Comparison comparison = std::move(comparer).finish();
  require(comparison.causes.empty(), "nothing differs from itself");
  require_printable(diff_text(comparison));
  diff_markdown(comparison);
}

}  // namespace

int fuzz_reader(std::string_view name, const std::uint8_t* data, std::size_t size) {
  MuteObserver observer;
  const ReadOptions options{size % 2 == 0 ? RowDetail::summed : RowDetail::per_sample, 1};
  std::optional<Profile> profile;
  try {
    Input input = Input::from_memory("fuzz", {reinterpret_cast<const char*>(data), size});
    Reading reading(input, options, observer);
    for (const Format& format : formats()) format.sniff(input.head());
    for (const Format& format : formats()) {
      if (format.name == name) format.read(reading);
    }
    profile = std::move(reading).finish(name).profile;
  } catch (const Error&) {
    return 0;
  }
  // One use for each input, so that the reader gets most of the time.
  switch (size / 2 % 4) {
    case 0:
      write_and_read_back(*profile, options);
      break;
    case 1:
      show(*profile);
      break;
    case 2:
      filter(*profile);
      break;
    default:
      compare_with_itself(*profile);
  }
  return 0;
}

}  // namespace flamewright::test
