#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/query/wait_causes.hpp"

// Known costs, as data. docs/advice.md describes the files that they come from.
namespace flamewright {

// Whole function names, in which '*' stands for any text.
using NameList = std::vector<std::string>;

// Which samples are a rule's cost.
struct CostMatch {
  NameList frames;  // these count with all that they call
  NameList self;    // these count without it
  NameList except;  // callees that would run anyway, where counting stops
  NameList under;   // when given, counting happens only in or above one of these
  // When given, each subtree of `under` counts only by the share of its work that reaches one of these.
  NameList leading_to;
};

enum class HeapPattern : std::uint8_t { growth, churn };

struct Rule {
  std::string name;  // "netfilter"
  std::string title;
  std::string explanation;
  std::vector<std::string> suggestions;
  std::string risk;
  bool weakens_security = false;
  bool spreads = false;               // it also slows other code, so the gain may exceed the share
  bool waiting = false;               // it judges time off the CPU, not on it
  double least_share = 0;             // from 0 to 1; less is not worth a finding
  std::vector<std::string> settings;  // files that tell how a machine is set; may hold '*'
  std::vector<CostMatch> matches;
  std::vector<WaitCause> waits_on;  // these count too, where the application waited
  std::optional<HeapPattern> heap;  // it judges a heap profile for this, and needs no matches
};

struct RuleSet {
  std::vector<Rule> rules;
  NameList idle;           // a sample that ends in one of these is of a CPU with nothing to do
  NameList switches;       // a profile whose samples all end in these is of time off the CPU
  NameList interruptions;  // work that borrows a stack, and is no cost of the frames below it

  // Adds the rules of one TOML file, each replacing any of its name. Throws Error, with the line.
  void add_file(const std::string& path);
};

// The bundled rules, then the user's from $XDG_CONFIG_HOME/flamewright/rules, then those of `more_files`.
RuleSet load_rules(const std::vector<std::string>& more_files = {});

}  // namespace flamewright
