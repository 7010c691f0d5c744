#include "gui/models/recording.hpp"

#include <QDir>
#include <QFileInfo>
#include <QProcess>
#include <QStandardPaths>
#include <algorithm>

#include "analyzer/base/process_stat.hpp"
#include "analyzer/base/text_file.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/recorder/recorder.hpp"

namespace flamewright::gui {
namespace {

struct ProcessRow {
  int pid = 0;
  std::string user;
  double cpu_seconds = 0;
  std::string command;
};

QByteArray read_process_file(const QFileInfo& directory, const char* name) {
  return QByteArray::fromStdString(
      try_read_file(directory.filePath().toStdString() + "/" + name).value_or(""));
}

double cpu_seconds_of(int pid) {
  const ProcessStat stat(pid);
  return static_cast<double>(stat.nanoseconds(ProcessStat::utime) + stat.nanoseconds(ProcessStat::stime)) /
         1e9;
}

QString find_program(const QString& name, const char* remedy) {
  const QString path = QStandardPaths::findExecutable(name);
  if (path.isEmpty()) throw Error(name.toStdString(), "is not on PATH", remedy);
  return path;
}

}  // namespace

QStringList recorder_command(const RecordRequest& request) {
  RecorderCommand recorder{.mode = request.mode.toStdString(),
                           .frequency_hz = request.frequency_hz,
                           .flags = {"--until-input-ends"}};
  if (request.as_administrator)
    recorder.run_through = {
        find_program("pkexec", "Install pkexec, or record in a terminal with sudo.").toStdString(),
        "--keep-cwd"};
  QStringList words;
  for (const std::string& word : recorder.argv()) words << QString::fromStdString(word);
  words << "-o" << QFileInfo(request.output).absoluteFilePath();
  if (!request.preview.isEmpty()) words << "--live" << request.preview;
  for (const QString& event : QProcess::splitCommand(request.events)) words << "--event=" + event;
  if (request.wakers) words << "--wakers";
  if (request.seconds > 0) words << "-d" << QString::number(request.seconds);
  if (!request.pid.isEmpty()) {
    if (request.children) words << "--children";
    const QString name = read_process_file(QFileInfo("/proc/" + request.pid), "comm").trimmed();
    return request.namesakes && !name.isEmpty() ? words << "--name=" + name : words << "-p" << request.pid;
  }

  QStringList command = QProcess::splitCommand(request.command);
  if (command.isEmpty()) throw Error({}, "nothing to record", "Type a command, or pick a process.");
  // pkexec has a PATH of its own.
  if (request.as_administrator && !command.front().contains('/'))
    command.front() = find_program(command.front(), "Check its name.");
  QStringList variables = QProcess::splitCommand(request.environment);
  for (const QString& variable : variables) {
    if (variable.indexOf('=') < 1 || variable.startsWith('-'))
      throw Error(variable.toStdString(), "is not a variable", "Write NAME=value.");
  }
  // Through env, since pkexec clears the environment, and the recorder must not get it.
  if (!variables.isEmpty()) variables.prepend("/usr/bin/env");
  return words << "--" << variables << command;
}

SharedTable process_table() {
  const auto rows = std::make_shared<std::vector<ProcessRow>>();
  for (const QFileInfo& directory : QDir("/proc").entryInfoList({"[0-9]*"}, QDir::Dirs)) {
    const QByteArray command = read_process_file(directory, "cmdline").replace('\0', ' ').trimmed();
    if (command.isEmpty()) continue;  // a kernel thread, or gone
    rows->push_back({directory.fileName().toInt(), directory.owner().toStdString(),
                     cpu_seconds_of(directory.fileName().toInt()), command.toStdString()});
  }
  std::stable_sort(rows->begin(), rows->end(),
                   [](const auto& one, const auto& other) { return one.cpu_seconds > other.cpu_seconds; });
  const auto at = [rows](std::size_t row) -> const ProcessRow& { return (*rows)[row]; };
  return std::make_shared<Table>(Table{
      rows->size(),
      {{"Process", {}, CellStyle::number, [at](std::size_t row) { return std::to_string(at(row).pid); }},
       {"CPU so far",
        {},
        CellStyle::number,
        [at](std::size_t row) { return format_duration(at(row).cpu_seconds * kNanosPerSecond); }},
       {"Belongs to", {}, CellStyle::number, [at](std::size_t row) { return at(row).user; }},
       {"Command", {}, CellStyle::code, [at](std::size_t row) { return at(row).command; }}},
      [at](std::size_t row) { return RowSubject{at(row).command}; }});
}

}  // namespace flamewright::gui
