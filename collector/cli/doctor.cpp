#include "collector/cli/doctor.hpp"

#include <algorithm>
#include <memory>

#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/json.hpp"
#include "analyzer/base/output.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/report/text_table.hpp"
#include "collector/capture/checkup.hpp"

namespace flamewright {
namespace {

std::string health_name(Health health) {
  return health == Health::ok ? "ok" : health == Health::limited ? "limited" : "broken";
}

std::string checks_text(const std::vector<Check>& checks) {
  TextTable table({{}, {}, {}});
  for (const Check& check : checks) {
    table.add_row({health_name(check.health), check.name, check.finding});
    if (!check.fix.empty()) table.add_row({"", "", check.fix});
  }
  return table.render();
}

std::string checks_json(const std::vector<Check>& checks, bool can_record) {
  Json rows = Json::array();
  for (const Check& check : checks) {
    rows.push_back({{"name", check.name},
                    {"status", health_name(check.health)},
                    {"finding", valid_utf8(check.finding)},
                    {"fix", valid_utf8(check.fix)}});
  }
  return to_text({{"version", 1}, {"can_record", can_record}, {"checks", std::move(rows)}});
}

int run_doctor(bool json) {
  const AsRoot root;  // as the recorder would be
  const std::vector<Check> checks = check_machine();
  const bool can_record = std::ranges::count(checks, Health::broken, &Check::health) == 0;
  write_file("-", json ? checks_json(checks, can_record) : checks_text(checks));
  return can_record ? kExitSuccess : kExitGateFailed;
}

}  // namespace

Command doctor_command() {
  const auto json = std::make_shared<bool>(false);
  Command command{.name = "doctor",
                  .summary = "Show what can be recorded on this machine, and how to fix what can't",
                  .description =
                      "Exits with 1 when nothing can be recorded. It judges its own privileges, so run it as "
                      "you would run the recorder.",
                  .examples = {"flamewright doctor", "sudo flamewright doctor --json"},
                  .run = [json](Observer&) { return run_doctor(*json); }};
  command.flag("--json", "Write JSON", *json);
  return command;
}

}  // namespace flamewright
