#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace flamewright {

// Something the user should know: what happened, where, and the way out.
struct Problem {
  std::string where;   // "a.folded:12", "pid 40"; may be empty
  std::string what;    // lower case, no full stop
  std::string remedy;  // may be empty

  // "where: what", then the remedy on a line of its own.
  std::string describe() const;
};

// The one exception that Flamewright throws for a failure. `main` prints it and exits with 2.
class Error : public std::runtime_error {
 public:
  explicit Error(Problem problem);
  Error(std::string where, std::string what, std::string remedy = {});

  const Problem& problem() const { return problem_; }

 private:
  Problem problem_;
};

// An Error for a failed system call, with the system's words for `code` after `what`.
Error system_error(int code, std::string where, std::string_view what, std::string remedy = {});

std::string file_line(std::string_view file, std::uint64_t line);

// Runs `work`, giving an Error that has no place the place `where`.
template <class Work>
auto placing_errors(std::string_view where, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (!error.problem().where.empty()) throw;
    throw Error(std::string(where), error.problem().what, error.problem().remedy);
  }
}

}  // namespace flamewright
