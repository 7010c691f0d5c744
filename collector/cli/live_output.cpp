#include "collector/cli/live_output.hpp"

#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/time.hpp"
#include "collector/cli/record_output.hpp"
#include "collector/machine/machine.hpp"

namespace flamewright {
namespace {

// The pause between updates, as a multiple of the time that the last one took.
constexpr std::int64_t kPauseFactor = 5;

Profile preview_of(const UnsymbolizedProfile& so_far, const std::string& command) {
  ProfileBuilder builder = so_far.symbolize(false);
  builder.metadata().command = command;
  builder.metadata().notes = {
      {"still-recording",
       "This is a preview of a recording under way. It lacks inlined calls, source lines, "
       "and the waits and calls that have not ended."}};
  return std::move(builder).build();
}

}  // namespace

LiveOutput::LiveOutput(std::string path, const std::vector<std::string>& inputs, std::string command)
    : path_(std::move(path)),
      command_(std::move(command)),
      started_(monotonic_now()),
      due_(started_ + kNanosPerSecond) {
  const RecordOutputs trial({path_}, inputs);
}

void LiveOutput::update(Session& session, Observer& observer) try {
  if (!preview_.valid() && monotonic_now() >= due_ && session.samples() > 0) {
    started_ = monotonic_now();
    preview_ = std::async(std::launch::async, preview_of, session.so_far(), command_);
  }
  if (!preview_.valid() || preview_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
  const Profile profile = preview_.get();
  const AsUser user;
  RecordOutputs({path_}, {}).save(profile);
  due_ = started_ + std::max(kNanosPerSecond, kPauseFactor * (monotonic_now() - started_));
} catch (const std::exception& error) {
  due_ = INT64_MAX;
  observer.warn({"--live", std::string("is no longer updated: ") + error.what(), "The recording goes on."});
}

}  // namespace flamewright
