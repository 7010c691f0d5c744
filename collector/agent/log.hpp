#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include "analyzer/base/observer.hpp"

namespace flamewright {

// One line for each event, on standard error, from any thread. The journal gets each line's priority, and
// keeps the time itself; anywhere else a line starts with the time.
class Log final : public Observer {
 public:
  Log();

  void info(const std::string& text);
  void warn(const Problem& problem) override;
  // For trouble that may come with every slice: one line a minute on each topic, which counts the rest.
  void warn_sparingly(const std::string& topic, Problem problem);

 private:
  struct Topic {
    std::chrono::steady_clock::time_point quiet_until;
    std::int64_t held_back = 0;
  };

  void write(int priority, const std::string& text) const;

  bool to_journal_;
  std::mutex mutex_;
  std::map<std::string, Topic> topics_;
};

}  // namespace flamewright
