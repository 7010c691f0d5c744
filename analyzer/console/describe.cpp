#include "analyzer/console/describe.hpp"

#include "analyzer/base/json.hpp"

namespace flamewright {

std::string describe_as_json(const Command& command) {
  Json options = Json::array();
  for (const Option& option : command.options) {
    options.push_back({{"names", option.names},
                       {"value", option.value_name},
                       {"help", option.help},
                       {"choices", option.choices},
                       {"default", option.default_text},
                       {"group", option.group},
                       {"repeatable", option.repeatable},
                       {"mandatory", option.mandatory}});
  }
  return to_text({{"summary", command.summary},
                  {"description", command.description},
                  {"examples", command.examples},
                  {"options", options},
                  {"runs_command", command.trailing_command != nullptr}});
}

}  // namespace flamewright
