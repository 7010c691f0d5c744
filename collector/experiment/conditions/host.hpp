#pragma once

#include <string>
#include <vector>

#include "analyzer/base/observer.hpp"
#include "analyzer/base/unique_fd.hpp"
#include "collector/experiment/plan/knobs.hpp"

namespace flamewright::lab {

// Changes to the whole machine: the host.* conditions. How to undo each is on disk before it is made, in a
// journal under /run, which a reboot clears along with the changes.
class Host {
 public:
  // `root` stands before every path, the tools' included; it is empty for the real machine.
  // When changes are allowed, this locks out other labs and undoes whatever one of them left.
  Host(std::string root, bool allowed, Observer& observer);

  // Throws Unavailable. What it changed by then stays until restore().
  void apply(const Knobs& knobs) const;
  // Undoes what the journal holds, last first. What can't be undone is warned about and stays in it.
  void restore() const noexcept;

 private:
  // {"write", PATH, VALUE} or {"run", PROGRAM, ARGUMENT...}
  using Action = Strings;

  // A made-up tree is the user's, tools included, so it gets only their rights.
  bool is_real() const { return root_.empty(); }
  // Returns whether the journal is now empty. Throws Error when it can't be read or written.
  bool undo_journal() const;
  std::vector<Action> read_journal() const;
  void write_journal(const std::vector<Action>& undo) const;
  void change(const Action& action, Action undo) const;
  void change_file(const std::string& path, const std::string& value) const;
  std::string tool(const std::string& name) const { return is_real() ? name : root_ + "/usr/sbin/" + name; }
  void set_audit(const std::string& truth) const;
  void spread_interrupts(const std::string& device) const;
  void set_moderation(const Strings& settings) const;

  const std::string root_;
  const std::string journal_;
  Observer& observer_;
  UniqueFd lock_;
};

}  // namespace flamewright::lab
