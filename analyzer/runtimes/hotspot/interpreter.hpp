#pragma once

#include "analyzer/runtimes/hotspot/layout.hpp"

namespace flamewright::hotspot {

// The parts of the template interpreter in which the frame pointer is not that of a whole frame of its own.
class InterpreterMap {
 public:
  struct Part {
    enum class Kind : std::uint8_t {
      entry,      // of a method, up to and with the push of the frame pointer
      set_up,     // the rest of that codelet
      exit,       // after the frame is taken down
      intrinsic,  // a method that runs without a frame
    };
    Kind kind = Kind::entry;
    AddressSpan span;
    std::string name;  // of an intrinsic
  };

  static std::optional<InterpreterMap> read(Target& target, const Layout& layout);
  // Null elsewhere.
  const Part* part_at(std::uint64_t pc) const;

 private:
  void add_exits(std::string_view code, std::uint64_t start);
  void add_codelet(std::string_view description, std::string_view code, std::uint64_t start);

  std::vector<Part> parts_;  // the first that holds an address counts
};

}  // namespace flamewright::hotspot
