#include "analyzer/recorder/recorder.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <sys/mman.h>

#include <array>

#include "analyzer/base/installation.hpp"
#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/text_file.hpp"

namespace flamewright {

std::vector<std::string> RecorderCommand::argv() const {
  std::vector<std::string> words = run_through;
  words.insert(words.end(),
               {sibling_program("flamewright-record"), "--mode", mode, "-F", std::to_string(frequency_hz)});
  words.insert(words.end(), flags.begin(), flags.end());
  return words;
}

RecorderProcess::RecorderProcess(const RecorderCommand& command, bool own_process_group)
    : errors_(::memfd_create("errors", MFD_CLOEXEC)) {
  const std::vector<std::string> argv = command.argv();
  Pipe output;
  const AsRoot root;
  process_.emplace(argv, SpawnOptions{.input = input_.read_end.get(),
                                      .output = output.write_end.get(),
                                      .errors = errors_.get(),
                                      .own_process_group = own_process_group});
  output_.reset(::fdopen(output.read_end.release(), "r"));
}

bool RecorderProcess::await_ready() {
  char byte = 0;
  return output_ && TEMP_FAILURE_RETRY(::read(::fileno(output_.get()), &byte, 1)) == 1;
}

std::optional<std::string> RecorderProcess::request_profile() {
  std::array<char, 32> line{};
  std::size_t size = 0;
  if (::write(input_.write_end.get(), "\n", 1) != 1 || !output_ ||
      std::fgets(line.data(), line.size(), output_.get()) == nullptr || !absl::SimpleAtoi(line.data(), &size))
    return std::nullopt;
  std::string bytes(size, '\0');
  return std::fread(bytes.data(), 1, size, output_.get()) == size ? std::optional(std::move(bytes))
                                                                  : std::nullopt;
}

std::string RecorderProcess::last_messages() {
  input_.write_end.reset();
  process_->wait();
  ::lseek(errors_.get(), 0, SEEK_SET);
  return std::string(absl::StripAsciiWhitespace(read_to_end(errors_.get())));
}

}  // namespace flamewright
