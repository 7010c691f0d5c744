#include "collector/experiment/conditions/host.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cerrno>

#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/json.hpp"
#include "analyzer/base/output.hpp"
#include "analyzer/base/setting.hpp"
#include "analyzer/base/text_file.hpp"
#include "collector/experiment/conditions/condition.hpp"
#include "collector/experiment/tools.hpp"
#include "collector/machine/files.hpp"
#include "collector/machine/processes.hpp"

namespace flamewright::lab {
namespace {

constexpr int kJournalVersion = 1;

void perform(const Strings& action) {
  if (action.at(0) == "write") return write_kernel_file(action.at(1), action.at(2));
  run_tool({action.begin() + 1, action.end()});
}

// Where `ethtool -c` shows what `ethtool -C` calls `name`.
std::string moderation_pattern(const std::string& name) {
  if (name == "adaptive-rx") return R"(^Adaptive RX: (on|off))";
  if (name == "adaptive-tx") return R"(^Adaptive RX: \S+\s+TX: (on|off))";
  return fmt::format(R"(^{}:\s*(\d+))", name);
}

}  // namespace

Host::Host(std::string root, bool allowed, Observer& observer)
    : root_(std::move(root)), journal_(root_ + "/run/flamewright-tune.journal"), observer_(observer) {
  const AsRoot rights(is_real());
  const bool left_over = ::access(journal_.c_str(), F_OK) == 0;
  if (!allowed) {
    if (left_over) {
      observer.warn({journal_, "a plan has changed this machine's settings",
                     fmt::format("If none is running, undo that as root with {}.", Setting::restore_host)});
    }
    return;
  }
  const std::string lock = root_ + "/run/flamewright-tune.lock";
  lock_.reset(::open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock_) throw system_error(errno, lock, "cannot be made", "Changing the host needs sudo.");
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) {
    throw Error(lock, "another plan is changing this machine", "Wait for it to end.");
  }
  if (::access(journal_.c_str(), F_OK) == 0)
    observer.warn({journal_, "undoing changes that an earlier plan left"});
  if (!undo_journal())
    throw Error(journal_, "some changes are not undone", "Undo them by hand, then remove this file.");
}

std::vector<Host::Action> Host::read_journal() const {
  if (::access(journal_.c_str(), F_OK) != 0) return {};
  try {
    const Json journal = Json::parse(read_text_file(journal_));
    if (journal.at("version") != kJournalVersion)
      throw Error(journal_, "is from another version of Flamewright");
    return journal.at("undo").get<std::vector<Action>>();
  } catch (const Json::exception&) {
    throw Error(journal_, "is damaged", "Undo what it lists by hand, then remove it.");
  }
}

void Host::write_journal(const std::vector<Action>& undo) const {
  if (undo.empty()) {
    ::unlink(journal_.c_str());
  } else {
    write_file(journal_, to_text({{"version", kJournalVersion}, {"undo", undo}}));
  }
}

void Host::restore() const noexcept {
  const AsRoot rights(is_real());
  try {
    if (lock_) undo_journal();
  } catch (const std::exception& error) {
    observer_.warn({{}, "the host's settings could not be restored", error.what()});
  }
}

bool Host::undo_journal() const {
  std::vector<Action> undo = read_journal();
  for (std::size_t index = undo.size(); index-- > 0;) {
    try {
      perform(undo[index]);
      undo.erase(undo.begin() + static_cast<std::ptrdiff_t>(index));
    } catch (const Error& error) {
      observer_.warn(
          {error.problem().where, error.problem().what, "It is still changed, and listed in " + journal_});
    }
  }
  write_journal(undo);
  return undo.empty();
}

void Host::change(const Action& action, Action undo) const {
  std::vector<Action> journal = read_journal();
  journal.push_back(std::move(undo));
  write_journal(journal);
  try {
    perform(action);
  } catch (const Error&) {
    journal.pop_back();  // refused, as its undoing would be
    write_journal(journal);
    throw;
  }
}

void Host::change_file(const std::string& path, const std::string& value) const {
  const std::string before = read_kernel_file(root_ + path);
  if (before.empty()) throw Error(root_ + path, "cannot be read");
  change({"write", root_ + path, value}, {"write", root_ + path, before});
}

void Host::set_audit(const std::string& truth) const {
  const std::string before = first_match(run_tool({tool("auditctl"), "-s"}), "^enabled ([01])");
  if (before.empty()) throw Error({}, "auditing is locked until the next boot");
  change({"run", tool("auditctl"), "-e", truth == "true" ? "1" : "0"},
         {"run", tool("auditctl"), "-e", before});
  // Once auditing has been on, a new task enters its hooks at each system call unless a rule exempts it.
  constexpr const char* kExemption = "never,task";
  if (truth == "false" && first_match(run_tool({tool("auditctl"), "-l"}), "^-a (never,task)$").empty())
    change({"run", tool("auditctl"), "-A", kExemption}, {"run", tool("auditctl"), "-d", kExemption});
}

void Host::spread_interrupts(const std::string& device) const {
  const std::string directory = fmt::format("{}/sys/class/net/{}/device/", root_, device);
  std::vector<std::int32_t> interrupts = numbered_entries(directory + "msi_irqs");
  // virtio's belong to its PCI parent.
  if (interrupts.empty()) interrupts = numbered_entries(directory + "../msi_irqs");
  if (interrupts.empty()) throw Error(device, "is not a device with interrupts of its own");
  const std::vector<int> cpus = cpus_of(0);
  for (std::size_t index = 0; index < interrupts.size(); ++index) {
    change_file(fmt::format("/proc/irq/{}/smp_affinity_list", interrupts[index]),
                std::to_string(cpus[index % cpus.size()]));
  }
}

void Host::set_moderation(const Strings& settings) const {
  const std::string& device = settings[0];
  const std::string shown = run_tool({tool("ethtool"), "-c", device});
  for (std::size_t index = 1; index + 1 < settings.size(); index += 2) {
    const std::string& name = settings[index];
    const std::string before = first_match(shown, moderation_pattern(name));
    if (before.empty()) throw Error(device, fmt::format("has no setting '{}'", name));
    if (before == settings[index + 1]) continue;
    change({"run", tool("ethtool"), "-C", device, name, settings[index + 1]},
           {"run", tool("ethtool"), "-C", device, name, before});
  }
}

void Host::apply(const Knobs& knobs) const {
  for (const std::string& name : condition_names()) {
    if (lock_ || !name.starts_with("host.") || knob_text(knobs, name).empty()) continue;
    throw Unavailable(name, "it would change the whole machine",
                      fmt::format("Allow that with {}.", Setting::allow_host_changes));
  }
  const AsRoot rights(is_real());
  if_set(knobs, "host.audit", [&](const std::string& truth) { set_audit(truth); });
  if_set(knobs, "host.busy_poll", [&](const std::string& microseconds) {
    change_file("/proc/sys/net/core/busy_poll", microseconds);
    change_file("/proc/sys/net/core/busy_read", microseconds);
  });
  if_set(knobs, "host.irq_affinity", [&](const std::string& device) { spread_interrupts(device); });
  if_set(knobs, "host.interrupt_moderation",
         [&](const std::string& text) { set_moderation(split_words(text)); });
}

}  // namespace flamewright::lab
