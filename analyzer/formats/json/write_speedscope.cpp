#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <numeric>
#include <vector>

#include "analyzer/base/installation.hpp"
#include "analyzer/base/json.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/formats/json/json_formats.hpp"
#include "analyzer/formats/weights.hpp"

namespace flamewright {
namespace {

// Writes "shared", and returns each frame's index in it. speedscope would draw each line of a function apart,
// so frames that differ only in their line share an entry.
std::vector<std::size_t> write_speedscope_frames(const Profile& profile, Sink& sink) {
  absl::flat_hash_map<Frame, std::size_t> entries;
  std::vector<std::size_t> indexes;
  sink.write(R"("shared":{"frames":[)");
  for (Frame frame : profile.frames()) {
    frame.line = 0;
    frame.location = LocationId::none;
    frame.type = FrameType::of(frame.kind());
    const auto [entry, is_new] = entries.try_emplace(frame, entries.size());
    indexes.push_back(entry->second);
    if (!is_new) continue;
    Json value{{"name", valid_utf8(profile.string(frame.function))}};
    if (frame.file != StringId::empty) value["file"] = valid_utf8(profile.string(frame.file));
    if (frame.module != ModuleId::none)
      value["module"] = valid_utf8(profile.string(profile.module(frame.module).path));
    if (frame.kind() != FrameKind::user) value["kind"] = kind_name(frame.kind());
    sink.write((entry->second == 0 ? "\n" : ",\n") + value.dump());
  }
  sink.write("]}");
  return indexes;
}

// Thread after thread, so that the time-ordered view shows runs rather than stripes.
std::vector<std::size_t> speedscope_rows(const Profile& profile) {
  std::vector<std::size_t> rows(profile.row_count());
  std::iota(rows.begin(), rows.end(), 0);
  std::erase_if(rows,
                [&](std::size_t row) { return profile.row_values(profile.default_metric())[row] == 0; });
  std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return profile.row_threads()[row]; });
  return rows;
}

std::string speedscope_heading(const Profile& profile) {
  const Metric& metric = profile.metric(profile.default_metric());
  const std::string unit = metric_for_noun(metric.unit).unit;
  const std::string& command = profile.metadata().command;
  const Json heading{{"type", "sampled"},
                     {"name", valid_utf8(command.empty() ? metric.name : command)},
                     {"unit", unit == kCountUnit ? "none" : unit},
                     {"metric", {{"name", valid_utf8(metric.name)}, {"unit", valid_utf8(metric.unit)}}}};
  std::string text = heading.dump();
  text.pop_back();
  return fmt::format(R"({},"startValue":0,"endValue":{})", text,
                     format_decimal(profile.total(profile.default_metric()), metric.scale));
}

}  // namespace

void write_speedscope(const Profile& profile, Sink& sink) {
  sink.write(fmt::format(
      R"({{"$schema":"https://www.speedscope.app/file-format-schema.json","exporter":"flamewright@{}",)",
      version()));
  const std::vector<std::size_t> indexes = write_speedscope_frames(profile, sink);
  const std::vector<std::size_t> rows = speedscope_rows(profile);
  sink.write(",\n\"profiles\":[" + speedscope_heading(profile) + ",\"samples\":[");
  std::vector<FrameId> frames;
  std::string text;
  for (const std::size_t& row : rows) {
    profile.stacks().frames_of(profile.row_stacks()[row], frames);
    text = &row == rows.data() ? "\n[" : ",\n[";
    for (const FrameId frame : frames)
      fmt::format_to(std::back_inserter(text), "{},", indexes[index_of(frame)]);
    if (!frames.empty()) text.pop_back();
    sink.write(text += ']');
  }
  sink.write("],\n\"weights\":[");
  const MetricId metric = profile.default_metric();
  for (const std::size_t& row : rows) {
    if (&row != rows.data()) sink.write(",");
    sink.write(format_decimal(profile.row_values(metric)[row], profile.metric(metric).scale));
  }
  sink.write("]}]}\n");
}

}  // namespace flamewright
