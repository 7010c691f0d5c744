#include "analyzer/formats/pprof/comments.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "analyzer/base/error.hpp"
#include "analyzer/formats/input/scan.hpp"

namespace flamewright::pprof {
namespace {

// A new minor version only adds what older readers can skip.
constexpr int kMajorVersion = 1;
constexpr int kMinorVersion = 1;
constexpr std::string_view kCommentPrefix = "flamewright.";

template <class Member>
using Keyed = std::pair<std::string_view, Member>;

constexpr std::array<Keyed<std::string Metadata::*>, 8> kTextFields{{
    {"command", &Metadata::command},
    {"host", &Metadata::host},
    {"kernel", &Metadata::kernel},
    {"cpu_model", &Metadata::cpu_model},
    {"commit", &Metadata::commit},
    {"event", &Metadata::event},
    {"mode", &Metadata::mode},
    {"work_unit", &Metadata::work_unit},
}};

constexpr std::array<Keyed<std::int64_t Metadata::*>, 2> kNumberFields{{
    {"frequency_hz", &Metadata::frequency_hz},
    {"work_done", &Metadata::work_done},
}};

constexpr std::array<Keyed<std::int64_t SampleCounters::*>, 4> kCounterFields{{
    {"samples_kept", &SampleCounters::kept},
    {"samples_truncated", &SampleCounters::truncated},
    {"samples_incomplete", &SampleCounters::incomplete},
    {"samples_lost", &SampleCounters::lost},
}};

constexpr std::array<Keyed<std::int64_t ResourceUsage::*>, 6> kUsageFields{{
    {"usage.cpu_time", &ResourceUsage::cpu_time},
    {"usage.elapsed", &ResourceUsage::elapsed},
    {"usage.blocked_time", &ResourceUsage::blocked_time},
    {"usage.parallel_time", &ResourceUsage::parallel_time},
    {"usage.peak_memory", &ResourceUsage::peak_memory},
    {"usage.sampled", &ResourceUsage::sampled},
}};

constexpr std::array<std::string_view, 3> kScheduleNames{"plain", "interleaved", "fallback"};
constexpr std::array<std::string_view, 3> kLookNames{"fixed", "interim", "last"};

template <class Group>
Group& made(std::optional<Group>& group) {
  return group ? *group : group.emplace();
}

template <class Enum>
Enum named(const std::array<std::string_view, 3>& names, std::string_view name, Enum otherwise) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? otherwise : static_cast<Enum>(found - names.begin());
}

void apply_pairing(std::string_view key, std::string_view value, std::int64_t number, Pairing& pairing) {
  if (key == "experiment") pairing.experiment = value;
  if (key == "pair") pairing.pair = number;
  if (key == "schedule") pairing.schedule = named(kScheduleNames, value, Schedule::plain);
  // An unknown rule for stopping gets the test that is valid under any.
  if (key == "look") pairing.look = named(kLookNames, value, Look::interim);
}

void check_version(std::string_view version) {
  std::string_view rest = version;
  const auto major = scan::integer<int>(scan::take_until(rest, '.'));
  if (major && *major <= kMajorVersion) return;
  throw Error({},
              fmt::format("was written by a newer Flamewright, in format {}; this one reads format {}",
                          version, kMajorVersion),
              "Upgrade Flamewright.");
}

// "1:0" says that metric 0 counts the samples of metric 1.
void apply_sample_count(std::string_view value, std::vector<Metric>& metrics) {
  const auto metric = scan::integer<std::size_t>(scan::take_until(value, ':'));
  const auto count = scan::integer<std::size_t>(value);
  if (metric && count && *metric < metrics.size() && *count < metrics.size()) {
    metrics[*metric].sample_count = static_cast<MetricId>(*count);
  }
}

// Format 1.0 has only a note's text. Notes that differ only in their figures and plurals are taken to be
// alike.
Note note_from_text(std::string_view text) {
  static const RE2 kCount(R"((?:in ([\d,]+) of [\d,]+|^Lost ([\d,]+)) samples?\b)");
  Note note{.code = "text", .text = std::string(text), .subject = std::string(text)};
  std::erase_if(note.subject, [](char byte) { return scan::contains("0123456789,.s", {&byte, 1}); });
  if (std::string some, lost; RE2::PartialMatch(note.text, kCount, &some, &lost))
    note.samples = scan::integer<std::int64_t>(absl::StrReplaceAll(some + lost, {{",", ""}}));
  return note;
}

// "POSITION CODE SAMPLES SUBJECT". The position only keeps two such comments from being equal.
void apply_note_code(std::string_view value, Note& note) {
  scan::take_until(value, ' ');
  note.code = scan::take_until(value, ' ');
  note.samples = scan::integer<std::int64_t>(scan::take_until(value, ' '));
  note.subject = value;
}

void apply_field(std::string_view key, std::string_view value, Metadata& metadata) {
  // Capped, so that sums and differences of these counts can't overflow.
  const std::int64_t number =
      std::clamp<std::int64_t>(scan::integer<std::int64_t>(value).value_or(0), 0, INT64_MAX / 4);
  for (const auto& [name, member] : kTextFields) {
    if (key == name) metadata.*member = value;
  }
  for (const auto& [name, member] : kNumberFields) {
    if (key == name) metadata.*member = number;
  }
  for (const auto& [name, member] : kCounterFields) {
    if (key == name) made(metadata.counters).*member = number;
  }
  for (const auto& [name, member] : kUsageFields) {
    if (key == name) made(metadata.usage).*member = number;
  }
  if (scan::take_prefix(key, "pairing.")) return apply_pairing(key, value, number, made(metadata.pairing));
  if (key == "code") {
    std::string digest(scan::take_until(value, ' '));
    metadata.code_digests[std::string(value)] = std::move(digest);
  }
  if (key == "note") metadata.notes.push_back(note_from_text(value));
  if (key == "note_code" && !metadata.notes.empty()) apply_note_code(value, metadata.notes.back());
  if (scan::take_prefix(key, "label.")) {
    metadata.labels[absl::StrReplaceAll(std::string(key), {{"%3D", "="}, {"%25", "%"}})] = value;
  }
}

}  // namespace

std::vector<std::string> comments_for(const Profile& profile) {
  std::vector<std::string> comments;
  const auto add = [&](std::string_view key, const auto& value) {
    comments.push_back(fmt::format("{}{}={}", kCommentPrefix, key, value));
  };
  add("format", fmt::format("{}.{}", kMajorVersion, kMinorVersion));
  const Metadata& metadata = profile.metadata();
  for (const auto& [name, member] : kTextFields) {
    if (!(metadata.*member).empty()) add(name, metadata.*member);
  }
  for (const auto& [name, member] : kNumberFields) {
    if (metadata.*member != 0) add(name, metadata.*member);
  }
  for (const auto& [name, member] : kCounterFields) {
    if (metadata.counters) add(name, (*metadata.counters).*member);
  }
  for (const auto& [name, member] : kUsageFields) {
    if (metadata.usage) add(name, (*metadata.usage).*member);
  }
  if (const auto& pairing = metadata.pairing) {
    add("pairing.experiment", pairing->experiment);
    add("pairing.pair", pairing->pair);
    add("pairing.schedule", kScheduleNames.at(index_of(pairing->schedule)));
    add("pairing.look", kLookNames.at(index_of(pairing->look)));
  }
  for (const auto& [function, digest] : metadata.code_digests)
    add("code", fmt::format("{} {}", digest, function));
  for (const auto& [key, value] : metadata.labels) {
    add("label." + absl::StrReplaceAll(key, {{"=", "%3D"}, {"%", "%25"}}), value);
  }
  std::set<std::string_view> texts;
  for (const Note& note : metadata.notes) {
    if (!texts.insert(note.text).second) continue;
    add("note", note.text);
    add("note_code", fmt::format("{} {} {} {}", texts.size(), note.code,
                                 note.samples ? fmt::to_string(*note.samples) : "-", note.subject));
  }
  for (std::size_t metric = 0; metric < profile.metrics().size(); ++metric) {
    const auto count = profile.metrics()[metric].sample_count;
    if (count) add("sample_count", fmt::format("{}:{}", metric, index_of(*count)));
    if (profile.metrics()[metric].is_gauge()) add("gauge", metric);
    if (profile.metrics()[metric].aggregation == Aggregation::peak) add("peak", metric);
  }
  return comments;
}

bool apply_comments(const std::vector<std::string_view>& comments, Metadata& metadata,
                    std::vector<Metric>& metrics) {
  bool ours = false;
  for (std::string_view value : comments) {
    if (!scan::take_prefix(value, kCommentPrefix)) continue;
    const std::string_view key = scan::take_until(value, '=');
    if (key == "format") {
      check_version(value);
      ours = true;
    } else if (key == "sample_count") {
      apply_sample_count(value, metrics);
    } else if (key == "gauge" || key == "peak") {
      const auto metric = scan::integer<std::size_t>(value);
      if (metric && *metric < metrics.size())
        metrics[*metric].aggregation = key == "peak" ? Aggregation::peak : Aggregation::gauge;
    } else {
      apply_field(key, value, metadata);
    }
  }
  return ours;
}

std::string scaled_unit(const Metric& metric) {
  return metric.scale == 0 ? metric.unit : fmt::format("1e-{} {}", metric.scale, metric.unit);
}

Metric metric_from(std::string_view type, std::string_view unit) {
  if (std::string_view rest = unit; scan::take_prefix(rest, "1e-")) {
    const int scale = scan::integer<int>(scan::take_until(rest, ' ')).value_or(0);
    if (scale > 0 && scale <= kMaxScale) return {std::string(type), std::string(rest), scale};
  }
  return {std::string(type), std::string(unit)};
}

}  // namespace flamewright::pprof
