#include "analyzer/report/info_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analyzer/base/time.hpp"
#include "analyzer/query/costs.hpp"
#include "analyzer/report/metric_json.hpp"
#include "analyzer/report/text_table.hpp"

namespace flamewright {
namespace {

constexpr int kInfoJsonVersion = 1;

std::string describe_threads(const Profile& profile, const Summary& summary) {
  constexpr std::size_t kNamed = 4;
  std::vector<std::string> parts;
  for (const auto& [id, weight] :
       std::span(summary.threads).first(std::min(kNamed, summary.threads.size()))) {
    const Thread& thread = profile.thread(id);
    parts.push_back(fmt::format("{}{} {}", profile.string(thread.name),
                                thread.tid == 0 ? "" : fmt::format(" ({})", thread.tid),
                                format_percent(share_of(weight, summary.total))));
  }
  if (summary.threads.size() > kNamed)
    parts.push_back(fmt::format("{} more", summary.threads.size() - kNamed));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string describe_counters(const SampleCounters& counters) {
  if (counters.kept == 0) return fmt::format("0 kept, {} lost", with_commas(counters.lost));
  return fmt::format("{} kept, {} lost; {:.2f}% complete stacks ({} truncated, {} incomplete)",
                     with_commas(counters.kept), with_commas(counters.lost), 100 * counters.complete_share(),
                     with_commas(counters.truncated), with_commas(counters.incomplete));
}

Json metadata_json(const Metadata& metadata) {
  Json known = Json::object();
  for (const auto& [key, text] :
       std::initializer_list<std::pair<const char*, std::string_view>>{{"command", metadata.command},
                                                                       {"host", metadata.host},
                                                                       {"kernel", metadata.kernel},
                                                                       {"cpu_model", metadata.cpu_model},
                                                                       {"commit", metadata.commit},
                                                                       {"event", metadata.event},
                                                                       {"mode", metadata.mode},
                                                                       {"work_unit", metadata.work_unit}}) {
    if (!text.empty()) known[key] = valid_utf8(text);
  }
  for (const auto& [key, number] : {std::pair("frequency_hz", metadata.frequency_hz),
                                    {"start_time_ns", metadata.start_time},
                                    {"duration_ns", metadata.duration},
                                    {"work_done", metadata.work_done}}) {
    if (number != 0) known[key] = number;
  }
  for (const auto& [key, text] : metadata.labels) known["labels"][valid_utf8(key)] = valid_utf8(text);
  return known;
}

Json counters_json(const std::optional<SampleCounters>& counters) {
  if (!counters) return nullptr;
  return {{"kept", counters->kept},
          {"lost", counters->lost},
          {"truncated", counters->truncated},
          {"incomplete", counters->incomplete},
          {"whole_share", counters->complete_share()}};
}

Json threads_json(const Profile& profile, const Summary& summary) {
  Json threads = Json::array();
  for (const auto& [id, weight] : summary.threads) {
    const Thread& thread = profile.thread(id);
    threads.push_back({{"name", valid_utf8(profile.string(thread.name))},
                       {"pid", thread.pid},
                       {"tid", thread.tid},
                       {"share", share_of(weight, summary.total)}});
  }
  return threads;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> info_lines(const Profile& profile, const Summary& summary) {
  const Metadata& metadata = profile.metadata();
  const auto percent = [&](std::int64_t weight) { return format_percent(share_of(weight, summary.total)); };
  std::vector<std::pair<std::string, std::string>> lines;
  const auto add = [&](std::string label, std::string value) {
    if (!value.empty()) lines.emplace_back(std::move(label), std::move(value));
  };
  add("Command", metadata.command);
  add("Total", describe_total(profile, profile.default_metric()));
  for (std::size_t index = 0; index < profile.metrics().size(); ++index) {
    const auto id = static_cast<MetricId>(index);
    const bool told = id == profile.default_metric() || profile.metric(id).sample_count == id;
    if (!told) add("Also holds", describe_total(profile, id));
  }
  if (metadata.counters) add("Samples", describe_counters(*metadata.counters));
  if (summary.total > 0)
    add("Where",
        fmt::format("{} user, {} kernel", percent(summary.total - summary.kernel), percent(summary.kernel)));
  if (summary.off_cpu > 0)
    add("State", fmt::format("{} on CPU, {} waiting", percent(summary.total - summary.off_cpu),
                             percent(summary.off_cpu)));
  add("Stacks",
      fmt::format("{} distinct, up to {} deep",
                  with_commas(static_cast<std::int64_t>(summary.distinct_stacks)), summary.deepest_stack));
  add("Threads", describe_threads(profile, summary));
  add("Mode", metadata.mode);
  add("Event", metadata.event);
  if (metadata.frequency_hz != 0) add("Rate", with_commas(metadata.frequency_hz) + " Hz");
  if (metadata.start_time != 0) add("Started", format_timestamp(metadata.start_time));
  if (metadata.duration != 0) add("Duration", format_duration(static_cast<double>(metadata.duration)));
  if (metadata.work_done != 0)
    add("Work done", counted(metadata.work_done, metadata.work_unit.empty() ? "unit" : metadata.work_unit));
  add("Commit", metadata.commit);
  add("Host", metadata.host);
  add("Kernel", metadata.kernel);
  add("Processor", metadata.cpu_model);
  for (const auto& [key, value] : metadata.labels) add("Label", fmt::format("{}={}", key, value));
  return lines;
}

std::string info_text(const Profile& profile, const std::string& format) {
  const Summary summary = summarise(profile);
  TextTable table({{}, {}});
  table.add_row({"Format", format});
  for (const auto& [label, value] : info_lines(profile, summary)) table.add_row({label, value});
  std::string text = table.render();
  const std::vector<std::string> sentences = caveats(profile, summary);
  if (!sentences.empty()) text += "\nHow far to trust it:\n";
  for (const std::string& sentence : sentences) text += fmt::format("- {}\n", printable(sentence));
  return text;
}

std::string info_json(const Profile& profile, const std::string& format) {
  const Summary summary = summarise(profile);
  const auto share = [&](std::int64_t weight) { return share_of(weight, summary.total); };
  Json metrics = Json::array();
  for (std::size_t index = 0; index < profile.metrics().size(); ++index) {
    metrics.push_back(metric_json(profile, static_cast<MetricId>(index)));
  }
  Json sentences = Json::array();
  for (const std::string& sentence : caveats(profile, summary)) sentences.push_back(valid_utf8(sentence));
  return to_text({{"version", kInfoJsonVersion},
                  {"format", format},
                  {"metric", metric_json(profile, profile.default_metric())},
                  {"metrics", std::move(metrics)},
                  {"samples", counters_json(profile.metadata().counters)},
                  {"run", metadata_json(profile.metadata())},
                  {"kernel_share", share(summary.kernel)},
                  {"off_cpu_share", share(summary.off_cpu)},
                  {"truncated_share", share(summary.truncated)},
                  {"incomplete_share", share(summary.incomplete)},
                  {"unnamed_share", share(summary.unnamed)},
                  {"distinct_stacks", summary.distinct_stacks},
                  {"deepest_stack", summary.deepest_stack},
                  {"threads", threads_json(profile, summary)},
                  {"caveats", std::move(sentences)}});
}

}  // namespace flamewright
