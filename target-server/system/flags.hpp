#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace flamewright::target {

// The command line of the server or the load generator. A variable's value is shown as its default.
class Flags {
 public:
  using Setter = std::function<void(const std::string&)>;

  Flags(std::string program, std::string summary, std::string footer);

  // `set` is called for each use, and throws to refuse a value. A name without a dash is a needed argument.
  void add(std::string names, std::string value_name, std::string help, Setter set);
  void toggle(std::string names, std::string help, bool& target);
  void integer(std::string names, const std::string& help, std::int64_t& target, std::int64_t least,
               std::int64_t most);
  void duration(std::string names, const std::string& help, std::chrono::milliseconds& target);
  void choice(std::string names, const std::string& help, std::string& target,
              const std::vector<std::string>& allowed);

  // Parses, runs `work` and returns the exit status: 2, after a message, when either throws.
  int run(int argc, char** argv, const std::function<void()>& work) const;

 private:
  struct Flag {
    std::string names, value_name, help;
    Setter set;
  };
  bool parse(int argc, char** argv) const;

  std::string program_, summary_, footer_;
  std::vector<Flag> flags_;
};

// Throws std::runtime_error unless `text` is a whole number in the range.
std::int64_t integer_between(std::string_view text, std::int64_t least, std::int64_t most);

}  // namespace flamewright::target
