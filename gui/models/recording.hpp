#pragma once

#include <QStringList>

#include "gui/models/table.hpp"

// What it takes to run the recorder, which is a program of its own.
namespace flamewright::gui {

struct RecordRequest {
  QString pid;          // one of
  QString command;      // these two
  QString environment;  // for the command: "NAME=value" words
  bool children = false;
  bool namesakes = false;  // every process that has the name of `pid`
  QString mode = "cpu";
  QString events;  // apart by spaces, for the mode "cpu"
  bool wakers = false;
  int frequency_hz = 0;
  int seconds = 0;  // 0 is until stopped
  QString output;
  QString preview;  // the file that shows the recording while it goes on
  bool as_administrator = false;
};

// The program and its arguments. It stops, keeping the profile, when its standard input is closed: unlike a
// signal, that also reaches a recorder that runs as root. Throws Error.
QStringList recorder_command(const RecordRequest& request);

// This machine's processes, those that have used most CPU first. Column 0 is the pid.
SharedTable process_table();

}  // namespace flamewright::gui
