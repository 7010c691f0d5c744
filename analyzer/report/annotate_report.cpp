#include "analyzer/report/annotate_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/base/json.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/query/short_name.hpp"
#include "analyzer/query/summary.hpp"
#include "analyzer/report/metric_json.hpp"
#include "analyzer/report/text_table.hpp"

namespace flamewright {
namespace {

constexpr int kAnnotateJsonVersion = 1;
constexpr auto kRight = TextTable::Align::right;

// Which rows to show: all of a short listing, and of a long one those near a row that has samples.
std::vector<bool> rows_to_show(const std::vector<bool>& sampled, bool all) {
  constexpr std::size_t kShortListing = 100;
  constexpr std::size_t kContext = 4;
  std::vector<bool> shown(sampled.size(), all || sampled.size() <= kShortListing);
  for (std::size_t row = 0; row < sampled.size(); ++row) {
    for (std::size_t near = row - std::min(row, kContext);
         sampled[row] && near <= row + kContext && near < shown.size(); ++near)
      shown[near] = true;
  }
  return shown;
}

// "parse.c:40" and, for inlined code, " → square (inlined) util.h:3".
std::string describe_positions(const std::vector<SourcePosition>& positions) {
  std::string text;
  for (const SourcePosition& position : positions) {
    if (&position != positions.data()) text += fmt::format(" → {} (inlined) ", short_name(position.function));
    if (position.line != 0) text += fmt::format("{}:{}", module_basename(position.file), position.line);
  }
  return text;
}

Json place_json(const SourcePosition& position) {
  return {{"file", position.file.empty() ? Json() : Json(valid_utf8(position.file))},
          {"line", position.line == 0 ? Json() : Json(position.line)}};
}

}  // namespace

AnnotateReport::AnnotateReport(const Profile& profile, const Function& function, std::int64_t total,
                               const Annotation& annotation, SourceListing source,
                               const AnnotateReportOptions& options)
    : profile_(profile),
      function_(function),
      total_(total),
      annotation_(annotation),
      options_(options),
      source_(std::move(source)) {}

std::string AnnotateReport::share(std::int64_t weight) const {
  return weight == 0 ? "" : format_percent(share_of(weight, total_));
}

std::vector<std::string> AnnotateReport::all_caveats() const {
  std::vector<std::string> sentences;
  if (!annotation_.instructions.empty()) sentences.emplace_back(kSkidCaveat);
  for (const auto& more :
       {annotation_.caveats, source_.caveats, caveats(profile_, summarise(profile_), Grouping::module)})
    sentences.insert(sentences.end(), more.begin(), more.end());
  return sentences;
}

std::string AnnotateReport::source_table() const {
  std::vector<std::uint32_t> lines;
  for (const auto& [line, cost] : source_.costs) {
    // The lines between those that have code, as far as the file reaches.
    while (!lines.empty() && lines.back() + 1 < line && lines.back() < source_.text.size())
      lines.push_back(lines.back() + 1);
    lines.push_back(line);
  }
  const auto cost_of = [&](std::uint32_t line) {
    return source_.costs.contains(line) ? source_.costs.at(line) : Cost();
  };
  std::vector<bool> sampled;
  sampled.reserve(lines.size());
  for (const std::uint32_t line : lines) sampled.push_back(cost_of(line).total > 0);
  const std::vector<bool> shown = rows_to_show(sampled, options_.all);

  TextTable table({{"self%", kRight}, {"total%", kRight}, {"line", kRight}, {source_.file}});
  for (std::size_t row = 0; row < lines.size(); ++row) {
    const std::uint32_t line = lines[row];
    if (shown[row]) {
      table.add_row({share(cost_of(line).self), share(cost_of(line).total), std::to_string(line),
                     line <= source_.text.size() ? displayed_source(source_.text[line - 1]) : ""});
    } else if (row == 0 || shown[row - 1]) {
      table.add_row({"", "", "…"});
    }
  }
  return lines.empty() ? "" : table.render(options_.width) + "\n";
}

std::string AnnotateReport::instruction_table() const {
  const std::vector<AnnotatedInstruction>& instructions = annotation_.instructions;
  std::set<std::uint64_t> targets;
  std::vector<bool> sampled;
  for (const AnnotatedInstruction& instruction : instructions) {
    sampled.push_back(instruction.cost.total > 0);
    if (instruction.jump_target) targets.insert(*instruction.jump_target);
  }
  const std::vector<bool> shown = rows_to_show(sampled, options_.all);
  std::map<std::string, std::vector<std::string>> files;
  const auto source_text = [&](const SourcePosition& position) {
    const auto [file, is_new] = files.try_emplace(position.file);
    if (is_new) file->second = read_source_file(position.file, options_.source_directories);
    std::string text =
        position.line - 1 < file->second.size() ? displayed_source(file->second[position.line - 1]) : "";
    text.erase(0, text.find_first_not_of(' '));
    return text.empty() ? text : ": " + text;
  };

  TextTable table({{"self%", kRight}, {"total%", kRight}, {"address", kRight}, {"instruction"}});
  for (std::size_t row = 0; row < instructions.size(); ++row) {
    const AnnotatedInstruction& instruction = instructions[row];
    const bool follows_shown = row > 0 && shown[row - 1];
    if (!shown[row]) {
      if (row == 0 || follows_shown) table.add_row({"", "", "…"});
      continue;
    }
    if (instruction.positions.back().line != 0 &&
        (!follows_shown || instructions[row - 1].positions != instruction.positions))
      table.add_row({"", "", "",
                     fmt::format("# {}{}", describe_positions(instruction.positions),
                                 source_text(instruction.positions.back()))});
    table.add_row(
        {share(instruction.cost.self), share(instruction.cost.total),
         fmt::format("{:x}", instruction.address),
         fmt::format("{} {}", targets.contains(instruction.address) ? '>' : ' ', instruction.text)});
  }
  return instructions.empty() ? "" : table.render(options_.width) + "\n";
}

std::string AnnotateReport::text() const {
  const MetricId metric = profile_.default_metric();
  std::string text =
      printable(fmt::format("{} in {}", function_.name,
                            annotation_.binary.empty() ? source_.file : annotation_.binary)) +
      "\n" +
      printable(fmt::format("Total {}, which is {} of {}", format_value(total_, profile_.metric(metric)),
                            format_percent(share_of(total_, profile_.total(metric))),
                            describe_total(profile_, metric))) +
      ". Shares below are of that total.\n\n" + source_table() + instruction_table();
  for (const std::string& sentence : all_caveats()) text += fmt::format("- {}\n", printable(sentence));
  return text;
}

std::string AnnotateReport::json() const {
  const Metric& metric = profile_.metric(profile_.default_metric());
  Json instructions = Json::array();
  for (const AnnotatedInstruction& instruction : annotation_.instructions) {
    Json entry{{"address", instruction.address},
               {"text", valid_utf8(instruction.text)},
               {"self", value_json(instruction.cost.self, metric)},
               {"total", value_json(instruction.cost.total, metric)}};
    entry.update(place_json(instruction.positions.back()));
    if (instruction.jump_target) entry["jump_target"] = *instruction.jump_target;
    for (std::size_t depth = 1; depth < instruction.positions.size(); ++depth) {
      entry["inlined"].push_back({{"function", valid_utf8(instruction.positions[depth].function)},
                                  {"called_at", place_json(instruction.positions[depth - 1])}});
    }
    instructions.push_back(std::move(entry));
  }
  Json lines = Json::array();
  for (const auto& [line, cost] : source_.costs) {
    lines.push_back(
        {{"file", valid_utf8(source_.file)},
         {"line", line},
         {"text", line <= source_.text.size() ? Json(valid_utf8(source_.text[line - 1])) : Json()},
         {"self", value_json(cost.self, metric)},
         {"total", value_json(cost.total, metric)}});
  }
  Json sentences = Json::array();
  for (const std::string& sentence : all_caveats()) sentences.push_back(valid_utf8(sentence));
  return to_text({{"version", kAnnotateJsonVersion},
                  {"metric", metric_json(profile_, profile_.default_metric())},
                  {"function", valid_utf8(function_.name)},
                  {"binary", annotation_.binary.empty() ? Json() : Json(valid_utf8(annotation_.binary))},
                  {"total", value_json(total_, metric)},
                  {"lines", std::move(lines)},
                  {"instructions", std::move(instructions)},
                  {"caveats", std::move(sentences)}});
}

}  // namespace flamewright
