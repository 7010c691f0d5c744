#include "collector/agent/push/pusher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/setting.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/formats/load.hpp"
#include "analyzer/query/filter.hpp"
#include "collector/agent/push/parts.hpp"

namespace flamewright {
namespace {

constexpr std::chrono::milliseconds kFirstBackOff{250};
constexpr std::chrono::milliseconds kLongestBackOff{30'000};
constexpr std::chrono::seconds kLongestRetryAfter{3600};

}  // namespace

Pusher::Pusher(const PushSettings& settings, Store& store, AgentCounters& counters, Log& log)
    : protocol_(protocol_for(settings)),
      url_(protocol_.url_for(settings.url)),
      most_age_(settings.most_age.value_or(protocol_.most_age)),
      most_bytes_(settings.most_bytes),
      client_(settings, url_),
      store_(store),
      counters_(counters),
      log_(log) {
  log_.info(fmt::format("pushing to {} at {}, with {} waiting", protocol_.name, url_,
                        counted(store_.usage().unpushed, "slice")));
  if (client_.exposes_token())
    log_.warn({url_, "the token will cross the network unencrypted", "Use https."});
  thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
}

void Pusher::wake() {
  const std::lock_guard lock(mutex_);
  woken_.notify_one();
}

void Pusher::finish(std::chrono::seconds grace) {
  grace_end_ = Clock::now() + grace;
  thread_.request_stop();
  thread_.join();
  if (const std::int64_t left = store_.usage().unpushed; left > 0) {
    log_.info(fmt::format("the next agent on this store has {} to push", counted(left, "slice")));
  }
}

bool Pusher::out_of_time(const std::stop_token& stop) const {
  return stop.stop_requested() && Clock::now() >= grace_end_.load();
}

void Pusher::work(const std::stop_token& stop) {
  const AsUser user;
  while (!out_of_time(stop)) {
    std::optional<Slice> slice;
    {
      const auto find_next = [&] {
        return (slice = store_.first_from(store_.push_mark().slice)).has_value();
      };
      std::unique_lock lock(mutex_);
      if (!woken_.wait(lock, stop, find_next)) return;
    }
    const std::optional<Setback> setback = push(*slice, stop);
    if (!setback) {
      mark({.slice = slice->number + 1});
    } else if (stop.stop_requested()) {
      return;
    } else {
      back_off(*setback, stop);
    }
  }
}

void Pusher::back_off(const Setback& setback, const std::stop_token& stop) {
  ++counters_.push_failures;
  const Problem& problem = setback.problem;
  log_.warn_sparingly("push", {problem.where.empty() ? url_ : problem.where,
                               "pushing failed, and will be tried again: " + problem.what, problem.remedy});
  // At random, so that a fleet does not come back all at once.
  const auto most = std::min(kFirstBackOff * (1 << std::min(failures_in_a_row_++, 10)), kLongestBackOff);
  const std::chrono::milliseconds pause(
      std::uniform_int_distribution(most.count() / 2, most.count())(jitter_));
  const auto asked = std::clamp(setback.retry_after, {}, kLongestRetryAfter);
  std::unique_lock lock(mutex_);
  woken_.wait_for(lock, stop, asked + pause, [] { return false; });
  // Even the last attempt before we exit must not come sooner than the server asked.
  if (stop.stop_requested() && asked.count() > 0) grace_end_ = Clock::time_point{};
}

std::optional<Pusher::Setback> Pusher::push(const Slice& slice, const std::stop_token& stop) {
  if (const std::int64_t missing = slice.number - store_.push_mark().slice; missing > 0) {
    skip(missing, "deleted",
         {store_.directory(), counted(missing, "slice") + " left the store before being pushed",
          fmt::format("Raise {} and {} to outlast an outage.", Setting::retention_age,
                      Setting::retention_size)});
    mark({.slice = slice.number});
  }
  const std::string path = slice_path(store_.directory(), slice);
  if (most_age_ > 0 && store_.age_of(slice) > most_age_) {
    skip(1, "old",
         {path, "is too old to be pushed, and stays only in the store",
          fmt::format("If the server takes older profiles, raise {}.", Setting::push_max_age)});
    return std::nullopt;
  }
  std::optional<Profile> prepared;
  try {
    prepared = prepare_for_push(fold_interpreter(load_profile(path, {.threads = 1}, log_).profile));
    return send_parts(slice, *prepared, stop);
  } catch (const Error& error) {
    if (prepared) return Setback{error.problem()};
    skip(1, "unreadable", {path, "is not pushed: " + error.problem().what});
    return std::nullopt;
  }
}

std::optional<Pusher::Setback> Pusher::send_parts(const Slice& slice, const Profile& prepared,
                                                  const std::stop_token& stop) {
  std::int64_t most_rows = kMostPushedRows;
  for (PushMark at = store_.push_mark(); std::cmp_less(at.rows, prepared.row_count());) {
    if (out_of_time(stop)) return Setback{};
    const Part part = part_after(prepared, at, most_rows, most_bytes_, protocol_.keeps_sample_labels);
    const HttpReply reply = client_.post(protocol_.content_type, protocol_.request(prepared, part.series),
                                         [&] { return out_of_time(stop); });
    const PushVerdict verdict = verdict_of(reply);
    if (verdict == PushVerdict::try_again) return Setback{problem_of(reply), reply.retry_after};
    if (std::exchange(failures_in_a_row_, 0) > 0) log_.info(fmt::format("{} answers again", url_));
    if (verdict == PushVerdict::accepted) {
      at.rows += part.rows;
      ++at.parts;
      mark(at);
    } else if (verdict == PushVerdict::too_large && part.rows > 1) {
      most_rows = part.rows / 2;
    } else {
      ++counters_.slices_refused;
      log_.warn_sparingly("refused",
                          {slice_path(store_.directory(), slice),
                           "is refused for good, and stays only in the store: " + problem_of(reply).what});
      return std::nullopt;
    }
  }
  ++counters_.slices_pushed;
  return std::nullopt;
}

void Pusher::skip(std::int64_t slices, const std::string& topic, const Problem& problem) {
  counters_.slices_skipped += slices;
  log_.warn_sparingly(topic, problem);
}

void Pusher::mark(const PushMark& reached) {
  try {
    store_.set_push_mark(reached);
  } catch (const Error& error) {
    log_.warn_sparingly("mark", {error.problem().where, error.problem().what,
                                 "After a restart, some slices may be pushed twice."});
  }
}

}  // namespace flamewright
