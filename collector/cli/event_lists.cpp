#include "collector/cli/event_lists.hpp"

#include "analyzer/base/json.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/report/text_table.hpp"
#include "collector/capture/probes.hpp"
#include "collector/capture/sources/counter.hpp"

namespace flamewright {

std::string named_event_list(bool json) {
  Json rows = Json::array();
  TextTable table({{"Event"}, {"Here"}, {"Counts"}});
  for (const NamedEvent& event : named_events()) {
    const bool supported = is_supported(event);
    rows.push_back({{"name", event.name}, {"available", supported}, {"description", event.description}});
    table.add_row({std::string(event.name), supported ? "yes" : "no", std::string(event.description)});
  }
  if (json) return to_text({{"version", 1}, {"events", std::move(rows)}});
  return table.render() +
         "\n--list-probes BINARY shows the functions and USDT probes whose calls can be sampled.\n";
}

std::string probe_list(const std::string& binary, std::int32_t pid, bool json) {
  Json rows = Json::array();
  std::string text;
  for (const std::string& event : list_probes(binary, pid)) {
    rows.push_back({{"name", valid_utf8(event)}});
    text += printable(event) + "\n";
  }
  return json ? to_text({{"version", 1}, {"events", std::move(rows)}}) : text;
}

}  // namespace flamewright
