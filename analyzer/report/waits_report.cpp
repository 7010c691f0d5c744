#include "analyzer/report/waits_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/query/costs.hpp"
#include "analyzer/report/text_table.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kPartiesShown = 3;
constexpr double kLeastPartyShare = 0.1;
constexpr double kLeastLockShare = 0.01;
constexpr double kLeastCauseShare = 0.001;

std::string time_text(std::int64_t nanos) { return format_duration(static_cast<double>(nanos)); }

class WaitTable {
 public:
  WaitTable(const WaitSummary& summary, const char* kind, const char* subject)
      : total_(summary.total()),
        table_({{"share", kRight},
                {"blocked", kRight},
                {"waits", kRight},
                {"longest", kRight},
                {kind},
                {subject}}) {}

  void add(const WaitTotal& total, std::string_view kind, const std::string& subject) {
    table_.add_row({format_percent(share_of(total.blocked, total_)), time_text(total.blocked),
                    total.waits > 0 ? with_commas(total.waits) : "",
                    total.longest > 0 ? time_text(total.longest) : "", std::string(kind), subject});
  }

  void add_parties(const char* verb, const std::vector<WaitParty>& parties, const WaitTotal& total) {
    for (std::size_t place = 0; place < std::min(kPartiesShown, parties.size()); ++place) {
      const WaitParty& party = parties[place];
      const double share = share_of(party.blocked, total.blocked);
      if (place > 0 && share < kLeastPartyShare) return;
      table_.add_row(
          {"", "", "", "", "",
           fmt::format("  {:.0f}% {} {}{}", 100 * share, verb,
                       party.thread.empty() ? "" : party.thread + ": ", describe_path(party.path))});
    }
  }

  std::string render(std::size_t left_out, std::size_t width) const {
    return "\n" + table_.render(width) +
           (left_out == 0 ? ""
                          : fmt::format("… and {} more\n", with_commas(static_cast<std::int64_t>(left_out))));
  }

 private:
  static constexpr auto kRight = TextTable::Align::right;
  std::int64_t total_;
  TextTable table_;
};

}  // namespace

std::string describe_path(const std::vector<std::string>& path) {
  return fmt::to_string(fmt::join(path, " ← "));
}

std::vector<std::string> split_sentences(const WaitSummary& summary) {
  const auto part = [&](std::int64_t nanos, std::string_view what) {
    return fmt::format("{} {}", format_percent(share_of(nanos, summary.total())), what);
  };
  std::vector<std::string> states, causes;
  if (summary.running) states.push_back(part(*summary.running, "running"));
  if (summary.ready) states.push_back(part(*summary.ready, "ready to run"));
  states.push_back(part(summary.blocked, summary.ready ? "blocked" : "blocked or ready to run"));
  for (const auto& [cause, nanos] : summary.causes) {
    if (share_of(nanos, summary.total()) >= kLeastCauseShare)
      causes.push_back(part(nanos, kWaitCauseNames.at(index_of(cause))));
  }
  std::vector<std::string> sentences{fmt::format("{} {}: {}.",
                                                 summary.running ? "Thread time" : "Time off the CPU",
                                                 time_text(summary.total()), fmt::join(states, ", "))};
  if (!causes.empty()) sentences.push_back(fmt::format("Blocked on: {}.", fmt::join(causes, ", ")));
  return sentences;
}

std::string idle_sentence(const WaitSummary& summary) {
  if (summary.idle_places.empty()) return {};
  return fmt::format("Set aside: {} of {} that stayed idle throughout, mostly in {}.",
                     time_text(summary.idle), counted(summary.idle_threads, "thread"),
                     describe_path(summary.idle_places.front().path));
}

std::string waits_text(const WaitSummary& summary, std::size_t limit, std::size_t width) {
  const auto first_of = [limit](const auto& list) {
    return std::span(list).first(limit == 0 ? list.size() : std::min(limit, list.size()));
  };
  std::string text = fmt::format("{}\n", fmt::join(split_sentences(summary), "\n"));
  WaitTable places(summary, "on", "in"), locks(summary, "", "lock");
  for (const WaitPlace& place : first_of(summary.places)) {
    places.add(place.total, kWaitCauseNames.at(index_of(place.cause)), describe_path(place.path));
    places.add_parties("woken by", place.wakers, place.total);
  }
  std::size_t locks_shown = 0;
  for (const ContendedLock& lock : first_of(summary.locks)) {
    if (limit != 0 && share_of(lock.total.blocked, summary.total()) < kLeastLockShare) break;
    ++locks_shown;
    locks.add(lock.total, "", lock.name);
    locks.add_parties("waited for in", lock.waiters, lock.total);
    locks.add_parties("released by", lock.releasers, lock.total);
  }
  if (!summary.places.empty())
    text += places.render(summary.places.size() - first_of(summary.places).size(), width);
  if (locks_shown > 0) text += locks.render(summary.locks.size() - locks_shown, width);
  if (const std::string idle = idle_sentence(summary); !idle.empty()) text += "\n" + printable(idle) + "\n";
  return text;
}

}  // namespace flamewright
