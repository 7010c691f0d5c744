#include "analyzer/measure/side_recorder.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <array>

#include "analyzer/base/installation.hpp"
#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/text_file.hpp"
#include "analyzer/formats/load.hpp"

namespace flamewright {

SideRecorder::SideRecorder(const MeasuredCommand& command, const std::vector<std::string>& flags) {
  if (command.cgroup() != nullptr && start("--cgroup=" + command.cgroup()->path().string(), flags)) return;
  if (!start(fmt::format("--pid={}", command.supervisor().pid()), flags)) throw failure();
}

bool SideRecorder::start(const std::string& target, std::vector<std::string> flags) {
  flags.insert(flags.begin(), {sibling_program("flamewright-record"), "--on-request", target});
  process_.reset();
  requests_ = Pipe();
  Pipe answers;
  errors_.reset(::memfd_create("errors", MFD_CLOEXEC));
  {
    const AsRoot root;
    process_.emplace(flags, SpawnOptions{.input = requests_.read_end.get(),
                                         .output = answers.write_end.get(),
                                         .errors = errors_.get(),
                                         .own_process_group = true});
  }
  answers.write_end.reset();
  answers_.reset(::fdopen(answers.read_end.release(), "r"));
  return request().has_value();
}

// Empty when the recorder has ended.
std::optional<std::string> SideRecorder::request() {
  std::array<char, 32> line{};
  std::size_t size = 0;
  if (::write(requests_.write_end.get(), "\n", 1) != 1 || !answers_ ||
      std::fgets(line.data(), line.size(), answers_.get()) == nullptr ||
      !absl::SimpleAtoi(line.data(), &size))
    return std::nullopt;
  std::string bytes(size, '\0');
  return std::fread(bytes.data(), 1, size, answers_.get()) == size ? std::optional(std::move(bytes))
                                                                   : std::nullopt;
}

Error SideRecorder::failure() {
  requests_.write_end.reset();
  const int status = process_->wait();
  ::lseek(errors_.get(), 0, SEEK_SET);
  return {{},
          fmt::format("the recorder ended with status {}", status),
          std::string(absl::StripAsciiWhitespace(read_to_end(errors_.get())))};
}

void SideRecorder::discard() {
  if (!request()) throw failure();
}

Profile SideRecorder::cut() {
  const std::optional<std::string> bytes = request();
  if (!bytes) throw failure();
  MuteObserver observer;
  return load_bytes("the recorder's profile", *bytes, {.detail = RowDetail::per_sample, .addresses = true},
                    observer)
      .profile;
}

}  // namespace flamewright
