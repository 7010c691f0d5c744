#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <vector>

#include "analyzer/runtimes/cpython/objects.hpp"

namespace flamewright::cpython {

// Up to 3.10 a code object has only its bare name. The qualified one is in the function that runs it, and
// among the constants of the function that defines it, so they are looked for from the module's globals.
class QualifiedNames {
 public:
  // All three must outlive it.
  QualifiedNames(Target& target, const Layout& layout, ObjectReader& objects)
      : target_(target), layout_(layout), objects_(objects) {}

  // `name` itself when no function that can be reached from `globals` has the code.
  std::string of(const cpython_frame& frame, const std::string& name);
  std::size_t bytes_held() const { return 128 * names_.size() + 16 * module_sizes_.size(); }

 private:
  void search(std::uint64_t globals);
  void visit(std::uint64_t object);
  void add_code(std::uint64_t code, std::uint64_t qualified_name, int depth);
  std::vector<std::uint64_t> words(std::uint64_t address, std::uint64_t count);
  std::vector<std::uint64_t> tuple_items(std::uint64_t tuple);
  void queue_values(std::uint64_t dictionary);

  Target& target_;
  const Layout& layout_;
  ObjectReader& objects_;
  absl::flat_hash_map<std::pair<std::uint64_t, std::uint32_t>, std::string> names_;  // by code and cookie
  absl::flat_hash_map<std::uint64_t, std::uint64_t> module_sizes_;  // by globals, when they were searched
  absl::flat_hash_set<std::uint64_t> seen_;                         // in this search, as are the next two
  std::vector<std::uint64_t> queue_;
  std::uint64_t globals_ = 0;
};

}  // namespace flamewright::cpython
