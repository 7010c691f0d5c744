#include "collector/experiment/plan/read_plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "analyzer/advise/rules.hpp"
#include "analyzer/base/setting.hpp"
#include "analyzer/base/spelling.hpp"
#include "analyzer/base/text_file.hpp"
#include "collector/experiment/plan/selector.hpp"
#include "collector/experiment/plan/tables.hpp"

namespace flamewright::lab {
namespace {

constexpr std::int64_t kPlanVersion = 1;
constexpr std::size_t kMostSteps = 1000;

bool is_among(const std::string& name, const Strings& names) {
  return std::ranges::find(names, name) != names.end();
}

class PlanReader {
 public:
  PlanReader(Plan& plan, const toml::table& root)
      : plan_(plan),
        top_(root, "the plan",
             {"version", "name", "description", "duration", "warm_up", "repeats", "frequency", "network",
              "interleave", "pairs", "objective", "server", "load", "ceiling", "knobs", "steps", "sweep",
              "search"}) {}

  void read(const Strings& overrides, bool for_auto) {
    read_heading();
    const toml::node* sweep = top_.find("sweep");
    if (const toml::node* knobs = top_.find("knobs")) declare(knob_entries(*knobs, "[knobs]"));
    if (sweep != nullptr) declare(knob_entries(*sweep, "[sweep]"));
    if (const toml::node* search = top_.find("search")) declare(searched_entries(*search));
    read_server(top_.require("server"));
    read_load(top_.require("load"));
    if (const toml::node* ceiling = top_.find("ceiling")) read_ceiling(*ceiling);
    if (const toml::node* knobs = top_.find("knobs")) plan_.knobs = read_knobs(*knobs, "[knobs]");
    read_what_to_try(for_auto);
    for (const std::string& text : overrides) apply_override(text);
    choose_network();
  }

 private:
  void read_what_to_try(bool for_auto) {
    const toml::node *steps = top_.find("steps"), *sweep = top_.find("sweep"), *search = top_.find("search");
    if (std::ranges::count(std::array{steps, sweep, search}, nullptr) < 2) {
      throw error_at(search != nullptr ? *search : *sweep,
                     "a plan has either [[steps]] or a [sweep] or a [search]", "Make two plans of it.");
    }
    if (search != nullptr) {
      read_search_table(
          *search, [this](const std::string& name, const Strings& value) { check_knob(name, value); }, plan_);
    } else if (sweep != nullptr) {
      read_sweep(*sweep);
    } else if (steps != nullptr || !for_auto) {
      read_steps(top_.require("steps"));
    }
  }

  void read_heading() {
    std::int64_t version = kPlanVersion;
    top_.read("version", version, 1, 1 << 20);
    if (version > kPlanVersion) throw Error(plan_.path, "is for a later Flamewright", "Upgrade to run it.");
    top_.read("name", plan_.name);
    top_.read("description", plan_.description);
    top_.read("interleave", plan_.interleave);
    // Many short pairs tell more than a few long ones.
    if (plan_.interleave) plan_.timing = {.duration = kNanosPerSecond, .warm_up = kNanosPerSecond / 4};
    if (top_.find("pairs") != nullptr) top_.read("pairs", plan_.timing.pairs.emplace(), 1, kMostRepeats);
    read_objective(top_, plan_.objective);
    top_.read_duration("duration", plan_.timing.duration);
    if (plan_.timing.duration <= 0) throw error_at(top_.require("duration"), "the duration must be above 0");
    top_.read_duration("warm_up", plan_.timing.warm_up);
    top_.read("repeats", plan_.timing.repeats, 1, kMostRepeats);
    top_.read("frequency", plan_.timing.frequency, 0, kHighestFrequency);
  }

  void declare(const std::vector<KnobEntry>& entries) {
    for (const KnobEntry& entry : entries) {
      if (is_among(entry.name, built_in_names())) {
        throw error_at(*entry.node, fmt::format("the lab fills in {{{}}} itself", entry.name),
                       "Rename the knob.");
      }
      if (entry.name.find('.') == std::string::npos) declared_.push_back(entry.name);
    }
  }

  static void check_placeholders(const Strings& words, const Strings& known) {
    for (const std::string& word : words) {
      for (const std::string& name : placeholders_in(word)) {
        if (is_among(name, known)) continue;
        throw Error({}, fmt::format("nothing fills in {{{}}}", name),
                    fmt::format("{}Known here: {}.", did_you_mean(name, known), fmt::join(known, ", ")));
      }
    }
  }

  // For a value that may hold placeholders. A knob has an effect only if a `reaching` one names it.
  void check_template(const toml::node* node, bool reaching = false) {
    if (node == nullptr) return;
    Strings known = declared_;
    known.insert(known.end(), built_in_names().begin(), built_in_names().end());
    at_line_of(*node, [&] { check_placeholders(value_words(*node), known); });
    for (const std::string& word : reaching ? value_words(*node) : Strings{}) {
      for (const std::string& name : placeholders_in(word)) used_.insert(name);
    }
  }

  void note_selector(const toml::node& node, const std::string& selector) const {
    if (plan_.server.stats_url.empty()) {
      throw error_at(node, "this needs a page to read from", "Give its URL as 'stats' in [server].");
    }
    at_line_of(node, [&] { check_selector(selector); });
  }

  void read_selector(const Section& section, std::string_view key, std::string& target) const {
    section.read(key, target);
    if (!target.empty()) note_selector(section.require(key), target);
  }

  void read_server(const toml::node& node) {
    const Section section(
        node, "[server]",
        {"command", "host", "port", "ready", "ready_timeout", "files", "stats", "requests", "expect"});
    ServerPlan& server = plan_.server;
    section.read("command", server.command);
    check_template(&section.require("command"), true);
    section.read("host", server.host);
    section.read("port", server.port, 0, 65535);
    const toml::node* ready = section.find("ready");
    ready != nullptr && ready->is_array() ? section.read("ready", server.ready_command)
                                          : section.read("ready", server.ready_url);
    if (!server.ready_url.empty() && !server.ready_url.starts_with("http")) {
      throw error_at(*ready, "'ready' must be a URL, or a command as a list of words");
    }
    check_template(ready);
    section.read_duration("ready_timeout", server.ready_timeout);
    section.read("stats", server.stats_url);
    check_template(section.find("stats"));
    read_selector(section, "requests", server.requests_selector);
    if (const toml::node* files = section.find("files")) read_files(*files);
    if (const toml::node* expect = section.find("expect")) {
      for (const auto& [selector, value] : as_table(*expect, "[server.expect]")) {
        note_selector(value, std::string(selector.str()));
        check_template(&value);
        server.expected[std::string(selector.str())] = scalar_text(value);
      }
    }
  }

  void read_files(const toml::node& node) {
    for (const auto& [name, text] : as_table(node, "[server.files]")) {
      if (name.str().find('/') != std::string_view::npos)
        throw error_at(text, "a file's name cannot hold a '/'");
      check_template(&text, true);
      plan_.server.files[std::string(name.str())] = scalar_text(text);
    }
  }

  void read_load(const toml::node& node) {
    plan_.load = read_load_table(node);
    check_template(node.at_path("command").node(), true);
    check_template(node.at_path("pipeline").node());
  }

  void read_ceiling(const toml::node& node) {
    const Section section(node, "[ceiling]", {"workers", "service_time", "busy_seconds"});
    plan_.ceiling.workers = scalar_text(section.require("workers"));
    check_template(section.find("workers"));
    read_selector(section, "busy_seconds", plan_.ceiling.busy_seconds_selector);
    if (plan_.ceiling.busy_seconds_selector.empty()) section.require("service_time");
    section.read("service_time", plan_.ceiling.service_time);
    check_template(section.find("service_time"));
  }

  void check_knob(const std::string& name, const Strings& value) {
    uses_namespace_ |= name.starts_with("net.");
    if (is_among(name, condition_names())) return check_condition(name, value);
    if (!is_among(name, declared_)) {
      Strings known = declared_;
      known.insert(known.end(), condition_names().begin(), condition_names().end());
      throw Error({}, fmt::format("'{}' is neither a knob of [knobs] nor a condition", name),
                  fmt::format("{}Known: {}.", did_you_mean(name, known), fmt::join(known, ", ")));
    }
    if (!used_.contains(name)) {
      throw Error({}, fmt::format("the knob '{}' reaches no command or file, so it can have no effect", name),
                  fmt::format("Put {{{}}} where it belongs.", name));
    }
    check_placeholders(value, built_in_names());
  }

  Knobs read_knobs(const toml::node& node, std::string_view table_name) {
    Knobs knobs;
    for (const KnobEntry& entry : knob_entries(node, table_name)) {
      at_line_of(*entry.node, [&] { check_knob(entry.name, knobs[entry.name] = value_words(*entry.node)); });
    }
    return knobs;
  }

  void add_step(PlannedStep step, const toml::node& node) {
    if (step.name.empty() || std::ranges::count(plan_.steps, step.name, &PlannedStep::name) > 0) {
      throw error_at(node, fmt::format("each step needs a name of its own, and '{}' is not one", step.name));
    }
    if (plan_.steps.size() == kMostSteps)
      throw error_at(node, fmt::format("there are over {} steps", kMostSteps));
    plan_.steps.push_back(std::move(step));
  }

  void check_rules(const Section& section, const Strings& rules) {
    if (!rules.empty() && rule_names_.empty()) {
      for (const Rule& rule : load_rules().rules) rule_names_.push_back(rule.name);
    }
    for (const std::string& rule : rules) {
      if (is_among(rule, rule_names_)) continue;
      throw error_at(
          section.require("rules"), fmt::format("'advise' has no rule '{}'", rule),
          fmt::format("{}Its rules are {}.", did_you_mean(rule, rule_names_), fmt::join(rule_names_, ", ")));
    }
  }

  void read_steps(const toml::node& node) {
    if (!node.is_array_of_tables()) throw error_at(node, "each step must stand under a [[steps]] of its own");
    for (const toml::node& element : *node.as_array()) {
      const Section section(element, "a step",
                            {"name", "description", "set", "manual", "rules", "weakens_security"});
      PlannedStep step{.name = scalar_text(section.require("name"))};
      section.read("description", step.description);
      section.read("manual", step.manual);
      section.read("rules", step.rules);
      section.read("weakens_security", step.weakens_security);
      check_rules(section, step.rules);
      if (const toml::node* set = section.find("set")) step.changes = read_knobs(*set, "'set'");
      add_step(std::move(step), element);
    }
  }

  // Every combination, with the first knob changing fastest.
  void read_sweep(const toml::node& node) {
    plan_.steps = {{}};
    for (const KnobEntry& entry : knob_entries(node, "[sweep]")) {
      if (!entry.node->is_array() || entry.node->as_array()->empty()) {
        throw error_at(*entry.node, fmt::format("'{}' needs a list of values to try", entry.name));
      }
      plan_.swept.push_back(entry.name);
      const std::vector<PlannedStep> so_far = std::exchange(plan_.steps, {});
      for (const toml::node& value : *entry.node->as_array()) {
        at_line_of(value, [&] { check_knob(entry.name, value_words(value)); });
        for (PlannedStep step : so_far) {
          step.changes[entry.name] = value_words(value);
          step.name += fmt::format("{}{}={}", step.name.empty() ? "" : ",", entry.name,
                                   knob_text(step.changes, entry.name));
          add_step(std::move(step), value);
        }
      }
    }
    if (plan_.swept.empty())
      throw error_at(node, "[sweep] names no knob", "Add one, as in pool = [4, 10, 20].");
  }

  void apply_override(const std::string& text) {
    const std::size_t equals = text.find('=');
    const std::string name = text.substr(0, equals);
    try {
      if (equals == std::string::npos) throw Error({}, fmt::format("'{}' is not KNOB=VALUE", text));
      if (is_among(name, plan_.swept))
        throw Error({}, fmt::format("the plan sweeps '{}'", name), "Edit a copy of it.");
      check_knob(name, plan_.knobs[name] = {text.substr(equals + 1)});
    } catch (const Error& error) {
      throw Error(fmt::to_string(Setting::knob), error.problem().what, error.problem().remedy);
    }
  }

  void choose_network() {
    plan_.network = uses_namespace_ ? "loopback" : "host";
    top_.read_choice("network", plan_.network, {"host", "loopback", "veth"});
    if (plan_.network == "host" && uses_namespace_) {
      throw error_at(top_.require("network"),
                     "net.* conditions are made only in the network namespaces that 'tune' creates",
                     R"(Use "loopback" or "veth".)");
    }
  }

  Plan& plan_;
  const Section top_;
  Strings declared_, rule_names_;
  std::set<std::string> used_;
  bool uses_namespace_ = false;
};

}  // namespace

Plan read_plan(const std::string& path, const Strings& overrides, bool for_auto) {
  Plan plan{.path = path, .text = read_text_file(path), .name = std::filesystem::path(path).stem()};
  const toml::table root = parse_toml(plan.text, path);
  PlanReader(plan, root).read(overrides, for_auto);
  return plan;
}

}  // namespace flamewright::lab
