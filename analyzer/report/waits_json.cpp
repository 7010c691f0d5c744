#include "analyzer/report/waits_json.hpp"

#include "analyzer/base/text.hpp"

namespace flamewright {
namespace {

Json path_json(const std::vector<std::string>& path) {
  Json names = Json::array();
  for (const std::string& name : path) names.push_back(valid_utf8(name));
  return names;
}

Json parties_json(const std::vector<WaitParty>& parties) {
  Json list = Json::array();
  for (const WaitParty& party : parties) {
    Json& entry = list.emplace_back(Json{{"path", path_json(party.path)}, {"blocked_ns", party.blocked}});
    if (!party.thread.empty()) entry["thread"] = valid_utf8(party.thread);
  }
  return list;
}

Json with_total(Json entry, const WaitTotal& total) {
  entry["blocked_ns"] = total.blocked;
  entry["waits"] = total.waits > 0 ? Json(total.waits) : Json();
  entry["longest_ns"] = total.longest > 0 ? Json(total.longest) : Json();
  return entry;
}

}  // namespace

Json waits_json(const WaitSummary& summary) {
  Json causes = Json::object(), places = Json::array(), locks = Json::array();
  for (const auto& [cause, nanos] : summary.causes)
    causes[std::string(kWaitCauseNames.at(index_of(cause)))] = nanos;
  for (const WaitPlace& place : summary.places) {
    places.push_back(with_total({{"on", kWaitCauseNames.at(index_of(place.cause))},
                                 {"path", path_json(place.path)},
                                 {"wakers", parties_json(place.wakers)}},
                                place.total));
  }
  for (const ContendedLock& lock : summary.locks) {
    locks.push_back(with_total({{"name", valid_utf8(lock.name)},
                                {"waiters", parties_json(lock.waiters)},
                                {"releasers", parties_json(lock.releasers)}},
                               lock.total));
  }
  return {{"running_ns", summary.running ? Json(*summary.running) : Json()},
          {"ready_ns", summary.ready ? Json(*summary.ready) : Json()},
          {"blocked_ns", summary.blocked},
          {"blocked_ns_on", std::move(causes)},
          {"places", std::move(places)},
          {"locks", std::move(locks)},
          {"idle_threads", summary.idle_threads},
          {"idle_ns", summary.idle}};
}

}  // namespace flamewright
