#include "collector/cli/record_output.hpp"

#include <absl/strings/match.h>
#include <fmt/format.h>
#include <unistd.h>

#include <span>

#include "analyzer/base/error.hpp"
#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/console/terminal.hpp"
#include "analyzer/formats/save.hpp"
#include "analyzer/query/filter.hpp"
#include "analyzer/query/heap.hpp"
#include "analyzer/render/flame_graph.hpp"
#include "analyzer/report/waits_report.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kWaitsInSummary = 6;

std::string output_format(const std::string& path) {
  if (absl::EndsWithIgnoreCase(path, ".svg")) return "svg";
  try {
    return std::string(format_for_path(path));
  } catch (const Error& error) {
    if (path == "-" || path.starts_with("/dev/")) return "pprof";
    throw Error(path, error.problem().what, error.problem().remedy + " .svg");
  }
}

}  // namespace

RecordOutputs::RecordOutputs(const std::vector<std::string>& paths, const std::vector<std::string>& inputs) {
  for (const std::string& path : paths) {
    refuse_to_overwrite(path, inputs);
    if (outputs_.emplace_back(output_format(path), path).file.is_terminal())
      throw Error("-o " + path, "a profile is binary, and this is a terminal",
                  "Redirect it, or name a file.");
  }
}

void RecordOutputs::Output::save(const Profile& recorded) {
  const std::optional<Profile> folded =
      format != "pprof" && has_interpreter_frames(recorded)
          ? std::optional(apply_filter(recorded, {.fold_interpreter = true}, RowDetail::per_sample))
          : std::nullopt;
  const Profile& profile = folded ? *folded : recorded;
  if (format == "svg") {
    write_flame_graph(profile, {}, file);
  } else {
    save_profile(profile, format, file);
  }
  file.commit();
}

void RecordOutputs::save(const Profile& profile) {
  const AsUser user;
  std::optional<Problem> failure;
  for (; !outputs_.empty(); outputs_.pop_front()) {
    try {
      outputs_.front().save(profile);
    } catch (const ClosedPipe&) {
      continue;
    } catch (const Error& error) {
      if (!failure) failure = error.problem();
    }
  }
  if (failure) throw Error(*failure);
}

std::string recording_summary(const Profile& profile, std::size_t notes_told,
                              const std::vector<std::string>& paths) {
  const Metadata& metadata = profile.metadata();
  const SampleCounters& counters = *metadata.counters;
  const Metric& metric = profile.metric(profile.default_metric());
  std::string text = fmt::format("Recorded {} in {}: {}{}, {} lost.\n", counted(counters.kept, "sample"),
                                 format_duration(static_cast<double>(metadata.duration)),
                                 format_value(profile.total(profile.default_metric()), metric),
                                 metric.unit == kNanosecondsUnit    ? fmt::format(" of {} time", metric.name)
                                 : metric.name == kInuseSpaceMetric ? " live at the end"
                                                                    : "",
                                 with_commas(counters.lost));
  if (counters.kept > 0) {
    // Rounded down, so that 100% means all.
    const std::int64_t hundredths = counters.complete() * 10'000 / counters.kept;
    text += fmt::format("Complete stacks: {:.2f}% ({} truncated, {} incomplete).\n",
                        static_cast<double>(hundredths) / 100, with_commas(counters.truncated),
                        with_commas(counters.incomplete));
  }
  for (const Note& note : std::span(metadata.notes).subspan(notes_told))
    text += fmt::format("- {}\n", printable(note.text));
  if (const std::string heap = describe_heap(profile); !heap.empty()) text += heap + "\n";
  if (const auto waits = summarise_waits(profile); waits && waits->blocked > 0)
    text += "\n" + waits_text(*waits, kWaitsInSummary, terminal_columns(STDERR_FILENO)) + "\n";
  for (const std::string& path : paths) {
    if (path != "-") text += fmt::format("Wrote {}\n", printable(path));
  }
  return text;
}

}  // namespace flamewright
