#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace flamewright::target {

// Closes a file descriptor when it goes.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept { std::swap(number_, other.number_); }
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (valid()) ::close(number_);
  }

  int number() const { return number_; }
  bool valid() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

// Passes on the result of a system call, or throws "cannot `action`: reason" when it failed.
inline int checked(long result, const char* action) {
  const int code = errno;
  if (result < 0) throw std::system_error(code, std::generic_category(), std::string("cannot ") + action);
  return static_cast<int>(result);
}

}  // namespace flamewright::target
