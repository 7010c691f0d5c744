#include "collector/experiment/plan/knobs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <functional>

#include "analyzer/base/error.hpp"

namespace flamewright::lab {
namespace {

struct ConditionSyntax {
  const char* name;
  const char* pattern;
  const char* wanted;
};

constexpr const char* kTruth = "true|false";
constexpr const char* kCpuList = R"(first-half|second-half|\d{1,3}(-\d{1,3})?(,\d{1,3}(-\d{1,3})?)*)";
constexpr const char* kCpuListExample = R"(CPUs such as "0-2,5", "first-half" or "second-half")";

constexpr ConditionSyntax kConditionSyntax[] = {
    {"net.conntrack", kTruth, "true or false"},
    {"net.nat", kTruth, "true or false"},
    {"net.packet_socket", kTruth, "true or false"},
    {"net.qdisc", R"(\w+( \S+)*)", R"(a discipline such as "pfifo" or ["pfifo", "limit", "100"])"},
    {"net.congestion_control", R"(\w+)", R"(an algorithm such as "reno")"},
    {"net.gro", kTruth, "true or false"},
    {"net.rps", kCpuList, kCpuListExample},
    {"net.xps", kTruth, "true or false"},
    {"process.seccomp", kTruth, "true or false"},
    {"process.cpus", kCpuList, kCpuListExample},
    {"process.load_cpus", kCpuList, kCpuListExample},
    {"process.speculation", "mitigated|unmitigated", R"("mitigated" or "unmitigated")"},
    {"host.audit", kTruth, "true or false"},
    {"host.busy_poll", R"(\d{1,7})", "a number of microseconds"},
    {"host.irq_affinity", R"(\w[\w.-]*)", R"(a network device such as "eth0")"},
    {"host.interrupt_moderation", R"(\w[\w.-]*( [a-z-]+ \w+)+)",
     R"(a list such as ["eth0", "adaptive-rx", "on"])"},
};

std::string replace_placeholders(std::string_view text,
                                 const std::function<std::string(const std::string&)>& value) {
  static const RE2 placeholder(R"(\{(\{[a-z]\w*\}|[a-z]\w*)\})", RE2::Latin1);
  std::string filled;
  re2::StringPiece rest(text.data(), text.size()), name;
  for (const char* from = rest.data(); RE2::FindAndConsume(&rest, placeholder, &name); from = rest.data()) {
    filled.append(from, name.data() - 1);
    filled += name[0] == '{' ? std::string(name) : value(std::string(name));
  }
  return filled.append(rest.data(), rest.size());
}

}  // namespace

std::string knob_text(const Knobs& knobs, const std::string& name) {
  const auto found = knobs.find(name);
  return found == knobs.end() ? "" : fmt::to_string(fmt::join(found->second, " "));
}

Knobs with_changes(Knobs knobs, const Knobs& changes) {
  for (const auto& [name, value] : changes) knobs[name] = value;
  return knobs;
}

Strings placeholders_in(std::string_view text) {
  Strings names;
  replace_placeholders(text, [&](const std::string& name) { return names.emplace_back(name); });
  return names;
}

std::string fill_in(std::string_view text, const Knobs& knobs) {
  return replace_placeholders(text, [&](const std::string& name) { return knob_text(knobs, name); });
}

Strings fill_in(const Strings& command, const Knobs& knobs) {
  Strings filled;
  for (const std::string& word : command) {
    const Strings names = placeholders_in(word);
    const auto whole =
        names.size() == 1 && names[0].size() + 2 == word.size() ? knobs.find(names[0]) : knobs.end();
    if (whole == knobs.end()) {
      filled.push_back(fill_in(word, knobs));
    } else {
      filled.insert(filled.end(), whole->second.begin(), whole->second.end());
    }
  }
  return filled;
}

const Strings& built_in_names() {
  static const Strings names = {"host", "port", "seconds", "cpus", "half_cpus", "folder", "plan_folder"};
  return names;
}

const Strings& condition_names() {
  static const Strings names = [] {
    Strings all;
    for (const ConditionSyntax& syntax : kConditionSyntax) all.emplace_back(syntax.name);
    return all;
  }();
  return names;
}

void check_condition(const std::string& name, const Strings& value) {
  const ConditionSyntax& syntax = *std::ranges::find(kConditionSyntax, name, &ConditionSyntax::name);
  const std::string text = fmt::to_string(fmt::join(value, " "));
  if (!text.empty() && !RE2::FullMatch(text, syntax.pattern)) {
    throw Error({}, fmt::format("{} cannot be '{}'", name, text),
                fmt::format("Give it {}, or \"\" to leave it alone.", syntax.wanted));
  }
}

}  // namespace flamewright::lab
