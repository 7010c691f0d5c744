#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <string>

namespace flamewright {

// What a user can choose, for messages that give a way out: fmt::format("Raise {}.", Setting::buffer).
// A library does not know which program runs it, so the program says what each is called there.
enum class Setting : std::uint8_t {
  stay_root,
  format,
  metric,
  module,
  focus,
  time_range,
  merge_threads,
  all_rows,
  rows_by_line,
  folded_output,
  symbol_paths,
  collapsed_event,
  equal_totals,
  by_run,
  by_share,
  interleave,
  kept_runs,
  pid,
  children,
  process_name,
  cgroup,
  whole_machine,
  frequency,
  buffer,
  max_stack,
  unwind_by_tables,
  mode,
  event,
  list_events,
  list_probes,
  wakers,
  heap_interval,
  work,
  work_file,
  no_bpf,
  no_cgroup,
  no_runtimes,
  source_lines,
  store,
  retention_age,
  retention_size,
  metrics_port,
  push_url,
  push_server,
  push_user,
  push_tenant,
  push_token_file,
  push_ca_file,
  push_max_age,
  knob,
  skipped_step,
  confirmed_step,
  restart,
  restore_host,
  recorder_through_sudo,
  allow_host_changes,
  allow_security_changes,
};

// For a program to call before it starts threads.
void name_settings(std::function<std::string(Setting)> namer);
std::string setting_name(Setting setting);

}  // namespace flamewright

template <>
struct fmt::formatter<flamewright::Setting> : fmt::formatter<std::string_view> {
  auto format(flamewright::Setting setting, auto& context) const {
    return formatter<std::string_view>::format(flamewright::setting_name(setting), context);
  }
};
