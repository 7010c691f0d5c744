#include "analyzer/query/wait_summary.hpp"

#include <algorithm>
#include <map>

#include "analyzer/query/short_name.hpp"
#include "analyzer/query/waits.hpp"

namespace flamewright {
namespace {

constexpr double kIdleShareOfProfile = 0.95;

// Goes through the waits of a profile, and joins the parts of one that a store's slices have divided.
class WaitRows {
 public:
  struct Wait {
    std::int64_t ready = 0;
    WaitTotal total;
  };

  explicit WaitRows(const Profile& profile)
      : profile_(profile),
        counts_(profile.find_metric(kWaitsMetric)),
        ready_(profile.find_metric(kReadyMetric)),
        so_far_(profile.threads().size()) {
    const Metric& metric = profile.metric(profile.default_metric());
    nanos_per_value_ = to_real(1, metric) * static_cast<double>(nanoseconds_per(metric.unit).value_or(1));
    // So that no sum overflows, whatever the unit.
    nanos_per_value_ =
        std::min(nanos_per_value_, 0x1p62 / static_cast<double>(profile.total(profile.default_metric())));
  }

  bool knows_ready() const { return ready_.has_value(); }
  std::int64_t nanos(std::size_t row) const {
    return static_cast<std::int64_t>(
        static_cast<double>(profile_.row_values(profile_.default_metric())[row]) * nanos_per_value_);
  }

  // Rows must come in order.
  Wait next(std::size_t row) {
    Wait wait{.ready = ready_ ? std::min(nanos(row), profile_.row_values(*ready_)[row]) : 0};
    wait.total.blocked = nanos(row) - wait.ready;
    if (!counts_) return wait;
    wait.total.waits = profile_.row_values(*counts_)[row];
    if (!profile_.has_times()) return wait;
    std::int64_t& length = so_far_[index_of(profile_.row_threads()[row])];
    wait.total.longest = length =
        wait.total.waits == 0 ? length + wait.total.blocked : wait.total.blocked / wait.total.waits;
    return wait;
  }

 private:
  const Profile& profile_;
  std::optional<MetricId> counts_, ready_;
  double nanos_per_value_ = 1;
  std::vector<std::int64_t> so_far_;  // of each thread's latest wait
};

using Path = std::vector<std::string>;
using Parties = std::map<std::pair<std::string, Path>, std::int64_t>;

struct WaitGroup {
  WaitTotal total;
  Parties waiters, wakers;
};

// The waits of one stack and label set.
struct StackWaits {
  WaitTotal total;
  std::int64_t idle = 0;
};

void add_wait(WaitTotal& sum, const WaitTotal& added) {
  sum = {sum.blocked + added.blocked, sum.waits + added.waits, std::max(sum.longest, added.longest)};
}

Path names_of(const Profile& profile, const std::vector<FrameId>& frames) {
  Path names;
  for (const FrameId id : frames) names.push_back(short_name(profile.function_name(id)));
  return names;
}

std::vector<WaitParty> ranked_parties(const Parties& parties) {
  std::vector<WaitParty> ranked;
  for (const auto& [who, blocked] : parties) ranked.push_back({who.first, who.second, blocked});
  std::ranges::stable_sort(ranked, std::greater(), &WaitParty::blocked);
  return ranked;
}

std::string futex_in(const Profile& profile, LabelSetId labels) {
  for (const Label& label : profile.labels(labels)) {
    if (profile.string(label.key) == kFutexLabel) return std::string(profile.string(label.text));
  }
  return {};
}

void group_waits(const Profile& profile, const std::map<std::pair<StackId, LabelSetId>, StackWaits>& stacks,
                 WaitClassifier& classifier, WaitSummary& summary) {
  std::map<WaitCause, std::int64_t> causes;
  std::map<std::pair<WaitCause, Path>, WaitGroup> places;
  std::map<std::string, WaitGroup> locks;
  Parties idle;
  for (const auto& [key, waits] : stacks) {
    const WaitStack& stack = classifier.of(key.first);
    const Path waiter = names_of(profile, stack.waiter);
    if (waits.idle > 0) idle[{"", waiter}] += waits.idle;
    if (waits.total.blocked == 0) continue;
    const auto add_to = [&, &total = waits.total](WaitGroup& group) {
      add_wait(group.total, total);
      group.waiters[{"", waiter}] += total.blocked;
      if (stack.waker_thread)
        group.wakers[{std::string(profile.function_name(*stack.waker_thread)),
                      names_of(profile, stack.waker)}] += total.blocked;
    };
    causes[stack.cause] += waits.total.blocked;
    add_to(places[{stack.cause, waiter}]);
    if (const std::string futex = futex_in(profile, key.second);
        stack.cause == WaitCause::lock && !futex.empty())
      add_to(locks[futex]);
  }
  summary.causes.assign(causes.begin(), causes.end());
  for (const auto& [key, group] : places)
    summary.places.push_back({key.first, key.second, group.total, ranked_parties(group.wakers)});
  for (const auto& [name, group] : locks)
    summary.locks.push_back({name, group.total, ranked_parties(group.waiters), ranked_parties(group.wakers)});
  summary.idle_places = ranked_parties(idle);
  const auto blocked_in = [](const auto& entry) { return entry.total.blocked; };
  std::ranges::stable_sort(summary.causes, std::greater(), [](const auto& entry) { return entry.second; });
  std::ranges::stable_sort(summary.places, std::greater(), blocked_in);
  std::ranges::stable_sort(summary.locks, std::greater(), blocked_in);
}

}  // namespace

bool measures_waits(const Profile& profile) {
  const Metric& metric = profile.metric(profile.default_metric());
  return nanoseconds_per(metric.unit) && metric.name != kReadyMetric &&
         (profile.metadata().mode == "off-cpu" || profile.strings().find(kOffCpuMarker));
}

std::vector<bool> idle_threads(const Profile& profile, WaitClassifier& classifier) {
  std::vector<bool> idle(profile.threads().size());
  const std::int64_t duration = profile.metadata().duration;
  if (!profile.has_times() || duration == 0) return idle;
  const Waits waits(profile);
  WaitRows rows(profile);
  for (std::size_t row = 0; row < profile.row_count(); ++row) {
    if (!waits.holds(row) || static_cast<double>(rows.next(row).total.longest) <
                                 kIdleShareOfProfile * static_cast<double>(duration))
      continue;
    // A stall or a deadlock is what the user is looking for, and so is a sleep that ended.
    const WaitCause cause = classifier.of(profile.row_stacks()[row]).cause;
    const bool ended = profile.row_times()[row] < duration - rows.nanos(row);
    if (cause != WaitCause::lock && cause != WaitCause::disk && !(cause == WaitCause::sleep && ended))
      idle[index_of(profile.row_threads()[row])] = true;
  }
  if (std::ranges::all_of(profile.row_threads(), [&](ThreadId id) -> bool { return idle[index_of(id)]; }))
    idle.assign(idle.size(), false);
  return idle;
}

std::optional<WaitSummary> summarise_waits(const Profile& profile) {
  if (!measures_waits(profile)) return std::nullopt;
  const Waits waits(profile);
  WaitClassifier classifier(profile);
  const std::vector<bool> idle = idle_threads(profile, classifier);
  WaitRows rows(profile);
  WaitSummary summary{.idle_threads = std::ranges::count(idle, true)};
  std::int64_t running = 0, ready = 0;
  std::map<std::pair<StackId, LabelSetId>, StackWaits> stacks;
  for (std::size_t row = 0; row < profile.row_count(); ++row) {
    const bool is_idle = idle[index_of(profile.row_threads()[row])];
    if (!waits.holds(row)) {
      (is_idle ? summary.idle : running) += rows.nanos(row);
      continue;
    }
    const WaitRows::Wait wait = rows.next(row);
    StackWaits& of_stack = stacks[{profile.row_stacks()[row], profile.row_labels(row)}];
    if (is_idle) {
      summary.idle += rows.nanos(row);
      of_stack.idle += wait.total.blocked;
      continue;
    }
    ready += wait.ready;
    summary.blocked += wait.total.blocked;
    if (wait.total.blocked > 0) add_wait(of_stack.total, wait.total);
  }
  if (profile.metadata().mode != "off-cpu") summary.running = running;
  if (rows.knows_ready()) summary.ready = ready;
  group_waits(profile, stacks, classifier, summary);
  return summary;
}

}  // namespace flamewright
