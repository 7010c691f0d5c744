#pragma once

#include <QDialog>
#include <QFileSystemWatcher>
#include <QProcess>
#include <QTemporaryDir>
#include <functional>

#include "gui/models/recording.hpp"
#include "gui/models/session.hpp"

class QCheckBox;
class QComboBox;
class QLineEdit;
class QPlainTextEdit;
class QSettings;
class QSpinBox;
class QTabWidget;

namespace flamewright::gui {

class TableView;

// Runs the recorder on a command or a process, shows the profile as it grows, then opens what it wrote.
class RecordDialog final : public QDialog {
 public:
  RecordDialog(Session& session, QSettings& settings, QWidget* parent);
  ~RecordDialog() override;

  // While recording, this stops and keeps the profile.
  void reject() override;

 private:
  QWidget* make_command_page();
  QWidget* make_process_page();
  QWidget* make_form();
  void list_processes();
  RecordRequest request() const;
  void start();
  void stop();
  void show_preview();
  void conclude();
  void show_running(bool running);

  Session& session_;
  QSettings& settings_;
  QLineEdit* command_;
  QLineEdit* directory_;
  QLineEdit* environment_;
  QLineEdit* process_filter_;
  TableView* processes_;
  QCheckBox* children_;
  QCheckBox* namesakes_;
  QTabWidget* targets_;
  QComboBox* mode_;
  QComboBox* event_;
  QCheckBox* wakers_;
  QSpinBox* frequency_;
  QSpinBox* seconds_;
  QLineEdit* output_;
  QCheckBox* as_administrator_;
  QWidget* form_ = nullptr;
  QPlainTextEdit* log_;
  QPushButton* button_;
  QTemporaryDir previews_;
  QFileSystemWatcher watcher_;
  QRect form_geometry_;  // to go back to, when the recording fails
  bool previewed_ = false;
  QProcess recorder_;
};

}  // namespace flamewright::gui
