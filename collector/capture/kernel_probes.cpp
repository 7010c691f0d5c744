#include "collector/capture/kernel_probes.hpp"

#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>
#include <sys/mount.h>

#include <cerrno>
#include <fstream>

#include "analyzer/base/error.hpp"
#include "analyzer/base/setting.hpp"
#include "analyzer/base/text_file.hpp"
#include "analyzer/base/unique_fd.hpp"
#include "collector/machine/files.hpp"

namespace flamewright {
namespace {

// Where it is not mounted, a mount that is attached nowhere leaves the machine as it was.
UniqueFd open_tracefs_events(const std::string& event) {
  constexpr int kDirectory = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
  if (UniqueFd mounted(::open("/sys/kernel/tracing/events", kDirectory)); mounted) return mounted;
  const UniqueFd context(::fsopen("tracefs", FSOPEN_CLOEXEC));
  if (context && ::fsconfig(context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) == 0) {
    const UniqueFd root(::fsmount(context.get(), FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY));
    if (UniqueFd events(::openat(root.get(), "events", kDirectory)); events) return events;
  }
  throw system_error(errno, event, "tracefs, which describes tracepoints, can't be read",
                     "Run it with sudo.");
}

// A line is "ADDRESS TYPE NAME", and then a module's name after a tab.
bool kernel_has_function(const std::string& function) {
  std::ifstream symbols("/proc/kallsyms");
  for (std::string line; std::getline(symbols, line);) {
    if (std::string_view(line).substr(0, line.find('\t')).ends_with(' ' + function)) return true;
  }
  return false;
}

}  // namespace

perf_event_attr dynamic_probe_event(const std::string& family, bool on_return) {
  perf_event_attr attributes{.size = sizeof attributes, .config = on_return ? 1U : 0U};
  if (!absl::SimpleAtoi(read_kernel_file("/sys/bus/event_source/devices/" + family + "/type"),
                        &attributes.type)) {
    throw Error(fmt::to_string(Setting::event), fmt::format("this kernel has no {}s", family),
                family == "uprobe"
                    ? "It must be built with CONFIG_UPROBE_EVENTS."
                    : "It must be built with CONFIG_KPROBE_EVENTS. A tracepoint may do instead.");
  }
  return attributes;
}

perf_event_attr kprobe_event(const std::string& function, bool on_return) {
  perf_event_attr attributes = dynamic_probe_event("kprobe", on_return);
  if (!on_return && !kernel_has_function(function))
    throw Error("kprobe:" + function, "the kernel has no such function",
                "/proc/kallsyms lists those that it has.");
  attributes.kprobe_func = reinterpret_cast<std::uintptr_t>(function.c_str());
  return attributes;
}

Tracepoint::Tracepoint(std::string event) : event_(std::move(event)) {
  std::string group, name;
  if (!RE2::FullMatch(event_, R"(tracepoint:([\w-]+):(\w+))", &group, &name))
    throw Error(event_, "is not a whole tracepoint", "Write tracepoint:GROUP:NAME.");
  const UniqueFd file(::openat(open_tracefs_events(event_).get(),
                               fmt::format("{}/{}/format", group, name).c_str(), O_RDONLY | O_CLOEXEC));
  if (file) format_ = read_to_end(file.get());
  if (!RE2::PartialMatch(format_, R"(ID: (\d+))", &id_))
    throw Error(event_, "this kernel has no such tracepoint",
                "'sudo perf list tracepoint' shows those that it has.");
}

perf_event_attr Tracepoint::event() const {
  return {.type = PERF_TYPE_TRACEPOINT, .size = sizeof(perf_event_attr), .config = id_};
}

TracepointField Tracepoint::field(const std::string& name) const {
  // Arrays, strings and pointers don't match. The common fields are not filled in when a program runs.
  const RE2 number(R"(field:[\w ]+ (\w+);\toffset:(\d+);\tsize:([1248]);\tsigned:(\d))");
  std::vector<std::string> names;
  std::string found;
  int offset = 0, bytes = 0, is_signed = 0;
  for (re2::StringPiece rest = format_;
       RE2::FindAndConsume(&rest, number, &found, &offset, &bytes, &is_signed);) {
    if (found.starts_with("common_")) continue;
    if (found == name)
      return {static_cast<std::uint32_t>(offset), static_cast<std::uint8_t>(bytes), is_signed != 0};
    names.push_back(found);
  }
  throw Error(event_, fmt::format("has no number called '{}'", name),
              names.empty() ? "It has none." : fmt::format("It has: {}.", fmt::join(names, ", ")));
}

}  // namespace flamewright
