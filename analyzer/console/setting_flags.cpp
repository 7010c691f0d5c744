#include "analyzer/console/setting_flags.hpp"

#include <algorithm>
#include <array>

namespace flamewright {
namespace {

constexpr auto kSettingFlags = std::to_array<SettingFlag>({
    {Setting::stay_root, "record", "--stay-root"},
    {Setting::format, "convert", "--format"},
    {Setting::metric, "top", "--metric"},
    {Setting::module, "top", "--module"},
    {Setting::focus, "top", "--focus"},
    {Setting::time_range, "top", "--time"},
    {Setting::merge_threads, "diff", "--merge-threads"},
    {Setting::all_rows, "top", "-n 0"},
    {Setting::rows_by_line, "top", "--by line"},
    {Setting::folded_output, "convert", "--to folded"},
    {Setting::symbol_paths, "symbolize", "--symbols"},
    {Setting::collapsed_event, "collapse", "--event-filter"},
    {Setting::equal_totals, "diff-folded", "--normalize"},
    {Setting::by_run, "diff", "--by run"},
    {Setting::by_share, "diff", "--by share"},
    {Setting::interleave, "compare", "--interleave"},
    {Setting::kept_runs, "compare", "--keep"},
    {Setting::pid, "record", "-p"},
    {Setting::children, "record", "--children"},
    {Setting::process_name, "agent", "--name"},
    {Setting::cgroup, "record", "--cgroup"},
    {Setting::whole_machine, "record", "-a"},
    {Setting::frequency, "record", "-F"},
    {Setting::buffer, "record", "--buffer"},
    {Setting::max_stack, "record", "--max-stack"},
    {Setting::unwind_by_tables, "record", "--unwind dwarf"},
    {Setting::mode, "record", "--mode"},
    {Setting::event, "record", "--event"},
    {Setting::list_events, "record", "--list-events"},
    {Setting::list_probes, "record", "--list-probes"},
    {Setting::wakers, "record", "--wakers"},
    {Setting::heap_interval, "record", "--heap-interval"},
    {Setting::work, "record", "--work"},
    {Setting::work_file, "record", "--work-file"},
    {Setting::no_bpf, "record", "--no-bpf"},
    {Setting::no_cgroup, "record", "--no-cgroup"},
    {Setting::no_runtimes, "record", "--no-runtimes"},
    {Setting::source_lines, "agent", "--lines"},
    {Setting::store, "agent", "--store"},
    {Setting::retention_age, "agent", "--keep"},
    {Setting::retention_size, "agent", "--keep-size"},
    {Setting::metrics_port, "agent", "--metrics-port"},
    {Setting::push_url, "agent", "--push"},
    {Setting::push_server, "agent", "--push-server"},
    {Setting::push_user, "agent", "--push-user"},
    {Setting::push_tenant, "agent", "--push-tenant"},
    {Setting::push_token_file, "agent", "--push-token-file"},
    {Setting::push_ca_file, "agent", "--push-ca-file"},
    {Setting::push_max_age, "agent", "--push-max-age"},
    {Setting::knob, "tune", "--set"},
    {Setting::skipped_step, "tune", "--skip"},
    {Setting::confirmed_step, "tune", "--confirm"},
    {Setting::restart, "tune", "--restart"},
    {Setting::restore_host, "tune", "--restore-host"},
    {Setting::recorder_through_sudo, "tune", "--sudo"},
    {Setting::allow_host_changes, "tune", "--allow-host-changes"},
    {Setting::allow_security_changes, "tune", "--allow-security-changes"},
});
static_assert(kSettingFlags.size() == static_cast<std::size_t>(Setting::allow_security_changes) + 1);

}  // namespace

std::span<const SettingFlag> setting_flags() { return kSettingFlags; }

std::string flag_for(Setting setting, const Command& running) {
  const SettingFlag& known = *std::ranges::find(kSettingFlags, setting, &SettingFlag::setting);
  const std::string flag = fmt::format(",{},", known.words.substr(0, known.words.find(' ')));
  const bool has_it = std::ranges::any_of(running.options, [&](const Option& option) {
    return fmt::format(",{},", option.names).find(flag) != std::string::npos;
  });
  return has_it ? std::string(known.words) : fmt::format("'flamewright {} {}'", known.command, known.words);
}

}  // namespace flamewright
