#include "collector/experiment/measure/slot.hpp"

#include <fmt/format.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/output.hpp"
#include "analyzer/base/setting.hpp"
#include "analyzer/formats/save.hpp"
#include "analyzer/measure/standing_recorder.hpp"
#include "analyzer/model/importer.hpp"
#include "collector/experiment/measure/job.hpp"

namespace flamewright::lab {
namespace {

template <class Work>
auto or_cannot_record(const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw_if_interrupted();
    throw CannotMeasure(
        {}, "the server could not be recorded",
        error.problem().remedy +
            fmt::format("\n{} runs the recorder alone through sudo; {} 0 measures without recording.",
                        Setting::recorder_through_sudo, Setting::frequency));
  }
}

}  // namespace

Slot::Slot(std::string folder, RecorderCommand recorder)
    : folder_(std::move(folder)), command_(std::move(recorder)) {
  {
    const AsRoot root;
    cgroup_ = OwnedCgroup::create();
  }
  try {
    // A cgroup may allow directories and still refuse processes, as in a threaded subtree.
    run_captured({"true"}, {.prepare = [this] { return enter(); }});
  } catch (const Error&) {
    const AsRoot root;
    cgroup_.reset();
  }
  may_record_cgroup_ = cgroup_ != nullptr;
}

Slot::~Slot() {
  const AsRoot root;
  recorder_.reset();
  cgroup_.reset();
}

int Slot::enter() const {
  const AsRoot root;
  return cgroup_ ? cgroup_->join() : 0;
}

void Slot::vacate() {
  constexpr int kAttempts = 200;
  for (int attempt = 0; cgroup_ && attempt < kAttempts && !cgroup_->processes().empty(); ++attempt) {
    for (const pid_t left : cgroup_->processes()) ::kill(left, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  const AsRoot root;
  if (!may_record_cgroup_) recorder_.reset();
}

void Slot::record(pid_t server) {
  if (recorder_) return;
  std::vector<Strings> targets;
  if (may_record_cgroup_) targets.push_back({"--cgroup=" + cgroup_->path().string()});
  targets.push_back({fmt::format("--pid={}", server), "--children"});
  recorder_ = or_cannot_record([&] { return std::make_unique<StandingRecorder>(command_, targets); });
  may_record_cgroup_ = recorder_->target() + 1 < targets.size();
}

pid_t Slot::recorder_pid() const { return recorder_ ? recorder_->pid() : 0; }

void Slot::discard_samples() {
  or_cannot_record([this] { recorder_->discard(); });
}

void Slot::save_samples(const std::string& path, const Metadata& run) {
  const Profile recorded = or_cannot_record([this] { return recorder_->cut(); });
  ProfileBuilder builder = ProfileBuilder::like(recorded, RowDetail::per_sample);
  ProfileImporter importer(recorded, builder);
  for (std::size_t row = 0; row < recorded.row_count(); ++row)
    importer.add_row(row, importer.stack(recorded.row_stacks()[row]));
  Metadata& metadata = builder.metadata();
  metadata.command = run.command;
  metadata.work_done = run.work_done;
  metadata.work_unit = run.work_unit;
  metadata.pairing = run.pairing;
  metadata.labels.insert(run.labels.begin(), run.labels.end());
  metadata.usage = run.usage;
  metadata.usage->sampled = recorded.total(recorded.default_metric());

  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  OutputFile file(path);
  save_profile(std::move(builder).build(), "pprof", file);
  file.commit();
}

}  // namespace flamewright::lab
