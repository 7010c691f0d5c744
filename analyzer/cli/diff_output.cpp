#include "analyzer/cli/diff_output.hpp"

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "analyzer/console/terminal.hpp"

namespace flamewright {

void DiffFlags::add_output_options(Command& command) {
  command.option("-o,--output", "FILE",
                 "A .md, .svg, .html, .json or .txt report, or - for the table; may be repeated", outputs);
  command.flag("--json", "Write JSON instead of the table", json);
}

void DiffFlags::add_gate_options(Command& command) {
  command.option("--fail-above", "PERCENT",
                 "Exit with 1 when time or cost is significantly up, by more than this much of the total",
                 [this](const std::string& text) { compare.fail_above = parse_number(text, 0, 1e6); });
  command.option("--fail-memory-above", "PERCENT",
                 "Exit with 1 when peak memory is significantly up, by more than this much",
                 [this](const std::string& text) { compare.fail_memory_above = parse_number(text, 0, 1e6); });
  command.flag("--require-decision",
               "Exit with 3 when a regression above the limit is neither shown nor ruled out",
               require_decision);
  command.integer("-n,--limit", "N", "Rows of each table in the terminal, or 0 for all", rows, 0, INT32_MAX);
  command.option("--pictures-url", "URL", "The URL under which the Markdown report links to its pictures",
                 pictures_url);
}

void DiffFlags::add_options(Command& command, std::string default_basis) {
  add_output_options(command);
  add_gate_options(command);
  command.flag("--gate-single-runs",
               "Apply --fail-above to a single run of each side, though its noise is unknown",
               compare.gate_single_runs);

  const auto choose_basis = [this](const std::string& name) {
    for (const Basis basis : {Basis::share, Basis::second, Basis::run, Basis::work}) {
      if (name_of(basis) == name) compare.basis = basis;
    }
  };
  command.option("--by", "WHAT", "Compare costs by", choose_basis)
      .one_of({"share", "second", "run", "work"})
      .default_text = std::move(default_basis);
}

DiffOutput::DiffOutput(const DiffFlags& flags, const std::vector<std::string>& inputs) : flags_(flags) {
  if (flags.require_decision && !flags.compare.gated())
    throw Error("--require-decision", "there is no limit to decide", "Give --fail-above too.");
  for (const std::string& path : flags.outputs) reports_.emplace_back(path, format_of(path));
  const auto is_json = [](const Report& report) { return report.format == DiffFormat::json; };
  if (reports_.empty() || (flags.json && std::ranges::none_of(reports_, is_json)))
    reports_.emplace_back("-", format_of("-"));
  for (const Report& report : reports_) refuse_to_overwrite(report.path, inputs);
}

DiffFormat DiffOutput::format_of(const std::string& path) const {
  if (const auto named = diff_format_for(path)) return *named;
  if (flags_.json) return DiffFormat::json;
  if (path == "-" || path.starts_with("/dev/")) return DiffFormat::text;
  throw unknown_report_name(path);
}

std::vector<std::pair<std::string, std::string>> DiffOutput::links_from(const Report& markdown) const {
  if (!flags_.pictures_url.empty()) return {{"Flame graphs and the full report", flags_.pictures_url}};
  std::vector<std::pair<std::string, std::string>> links;
  const auto directory = std::filesystem::absolute(markdown.path).lexically_normal().parent_path();
  for (const Report& report : reports_) {
    const std::string path =
        std::filesystem::absolute(report.path).lexically_normal().lexically_relative(directory);
    if (report.format == DiffFormat::html) links.emplace_back("Full report", path);
    if (report.format == DiffFormat::svg) links.emplace_back("Flame graph of the change", path);
  }
  return links;
}

int DiffOutput::write(const Comparison& comparison) {
  return write(std::bind_front(write_diff_report, std::cref(comparison)), diff_verdict_text(comparison),
               comparison.gate ? comparison.gate->outcome : Outcome::passed);
}

int DiffOutput::write(const Writer& writer, const std::string& summary, Outcome outcome) {
  for (Report& report : reports_) {
    try {
      writer(report.format,
             {.rows = static_cast<std::size_t>(flags_.rows),
              .width = terminal_columns(report.file.descriptor()),
              .links = links_from(report)},
             report.file);
      report.file.commit();
    } catch (const ClosedPipe&) {
      // `| head` must not cost the other reports, nor turn a failed gate into a success.
      continue;
    }
  }
  if (std::ranges::none_of(reports_, [](const Report& report) { return report.path == "-"; }))
    std::fputs(summary.c_str(), stderr);
  if (outcome == Outcome::failed) return kExitGateFailed;
  return outcome == Outcome::undecided && flags_.require_decision ? kExitUndecided : kExitSuccess;
}

}  // namespace flamewright
