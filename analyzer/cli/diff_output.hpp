#pragma once

#include <deque>
#include <string>
#include <vector>

#include "analyzer/base/output.hpp"
#include "analyzer/console/command.hpp"
#include "analyzer/diff/comparer.hpp"
#include "analyzer/report/diff_report.hpp"

// What `diff`, `compare`, `check` and `trend` share: how to compare, and where the reports go.
namespace flamewright {

inline constexpr int kExitUndecided = 3;

struct DiffFlags {
  CompareOptions compare;
  std::vector<std::string> outputs;
  std::string pictures_url;
  std::int64_t rows = 10;
  bool json = false;
  bool require_decision = false;

  void add_output_options(Command& command);
  void add_gate_options(Command& command);
  // Both, and those for choosing the basis. `default_basis` tells --help what is used without --by.
  void add_options(Command& command, std::string default_basis);
};

// The files are opened at once, so that a bad name is reported before the long work.
class DiffOutput {
 public:
  DiffOutput(const DiffFlags& flags, const std::vector<std::string>& inputs);

  // Returns the exit status.
  int write(const Comparison& comparison);
  using Writer = std::function<void(DiffFormat, const DiffReportOptions&, Sink&)>;
  // `summary` goes to standard error, unless a report goes to standard output.
  int write(const Writer& writer, const std::string& summary, Outcome outcome);

 private:
  struct Report {
    Report(std::string name, DiffFormat chosen) : path(std::move(name)), format(chosen), file(path) {}

    std::string path;
    DiffFormat format;
    OutputFile file;
  };

  DiffFormat format_of(const std::string& path) const;
  std::vector<std::pair<std::string, std::string>> links_from(const Report& markdown) const;

  const DiffFlags& flags_;
  std::deque<Report> reports_;
};

}  // namespace flamewright
