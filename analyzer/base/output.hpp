#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/base/unique_fd.hpp"

namespace flamewright {

// Where a writer puts its bytes.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void write(std::string_view bytes) = 0;
};

class StringSink final : public Sink {
 public:
  void write(std::string_view bytes) override { text += bytes; }
  std::string text;
};

// The reader of our output went away. That is no failure, so `main` exits quietly.
struct ClosedPipe : std::exception {
  const char* what() const noexcept override { return "the output was closed"; }
};

// A buffered file that appears whole at commit(), or not at all. An empty path or "-" is standard output.
// Opening it before long work reports an unwritable path early. A terminal gets printable lines only.
class OutputFile final : public Sink {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() override;

  void write(std::string_view bytes) override;
  void commit();

  int descriptor() const { return fd_.get(); }
  bool is_terminal() const;

 private:
  void open_unpublished(const std::string& directory);
  void write_through(std::string_view bytes);
  void publish();

  std::string name_;         // for messages
  std::string destination_;  // empty when writing in place: standard output, a pipe or a device
  std::string temporary_;    // empty while the file has no name
  UniqueFd fd_;
  std::string buffer_;
};

void write_file(const std::string& path, std::string_view bytes);

// Throws Error when `output` is one of the files in `inputs`, under any name.
void refuse_to_overwrite(const std::string& output, const std::vector<std::string>& inputs);

}  // namespace flamewright
