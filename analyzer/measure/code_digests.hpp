#pragma once

#include <map>
#include <memory>

#include "analyzer/model/profile.hpp"

namespace flamewright {

// Hashes the machine code of sampled functions, so that a later diff can tell which of them changed.
class CodeDigests {
 public:
  CodeDigests();
  CodeDigests(const CodeDigests&) = delete;
  CodeDigests& operator=(const CodeDigests&) = delete;
  ~CodeDigests();

  // By stable name, for the functions of `run` that are in binaries which `other_side` did not use. A binary
  // that is gone or has been rebuilt gives none.
  std::map<std::string, std::string> of(const Profile& run, const Profile& other_side);

 private:
  class Binary;

  std::map<std::string, std::unique_ptr<Binary>, std::less<>> binaries_;  // by build id
};

}  // namespace flamewright
