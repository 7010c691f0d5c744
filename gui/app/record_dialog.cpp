#include "gui/app/record_dialog.hpp"

#include <unistd.h>

#include <QCheckBox>
#include <QComboBox>
#include <QDateTime>
#include <QDir>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSettings>
#include <QSpinBox>
#include <QTabWidget>

#include "gui/models/text.hpp"
#include "gui/widgets/table_view.hpp"

namespace flamewright::gui {
namespace {

constexpr const char* kPreviewFile = "preview.pprof";

}  // namespace

RecordDialog::RecordDialog(Session& session, QSettings& settings, QWidget* parent)
    : QDialog(parent),
      session_(session),
      settings_(settings),
      command_(new QLineEdit(settings.value("record/command").toString())),
      directory_(new QLineEdit(QDir::currentPath())),
      environment_(new QLineEdit),
      process_filter_(new QLineEdit),
      processes_(new TableView(session, "Processes", TableView::Choosing::never)),
      children_(new QCheckBox("With its c&hildren, such as a server's workers")),
      namesakes_(new QCheckBox("With every process of the same &name")),
      targets_(new QTabWidget),
      mode_(new QComboBox),
      event_(new QComboBox),
      wakers_(new QCheckBox("With the stack that ended each &wait")),
      frequency_(new QSpinBox),
      seconds_(new QSpinBox),
      output_(new QLineEdit(QDir::current().filePath(
          QDateTime::currentDateTime().toString("'recording-'yyyyMMdd-HHmmss'.pprof'")))),
      as_administrator_(
          new QCheckBox("As &administrator: for kernel frames, waiting, and others' processes")),
      log_(new QPlainTextEdit),
      button_(new QPushButton) {
  setWindowTitle("Record");
  setAttribute(Qt::WA_DeleteOnClose);
  resize(640, 640);
  targets_->addTab(make_command_page(), "Run a &command");
  targets_->addTab(make_process_page(), "Running &process");
  form_ = make_form();
  log_->setReadOnly(true);
  log_->setMaximumBlockCount(1000);
  log_->setPlaceholderText("What the recorder and the command print appears here.");
  button_->setObjectName("record");
  button_->setDefault(true);
  auto* column = new QVBoxLayout(this);
  column->addWidget(targets_, 3);
  column->addWidget(form_);
  column->addWidget(log_, 1);
  column->addWidget(button_, 0, Qt::AlignRight);
  show_running(false);
  command_->setFocus();

  watcher_.addPath(previews_.path());
  connect(&watcher_, &QFileSystemWatcher::directoryChanged, this, [this] { show_preview(); });
  recorder_.setProcessChannelMode(QProcess::MergedChannels);
  connect(button_, &QPushButton::clicked, this,
          [this] { recorder_.state() == QProcess::NotRunning ? start() : stop(); });
  connect(&recorder_, &QProcess::readyRead, this, [this] {
    constexpr int kNewestBytes = 4000;  // of a command that floods its output
    for (const QByteArray& line : recorder_.readAll().right(kNewestBytes).trimmed().split('\n'))
      log_->appendPlainText(plain_text(line.toStdString()));
  });
  connect(&recorder_, &QProcess::finished, this, [this] { conclude(); });
  connect(&recorder_, &QProcess::errorOccurred, this, [this](QProcess::ProcessError error) {
    if (error != QProcess::FailedToStart) return;
    log_->appendPlainText(recorder_.errorString());
    show_running(false);
  });
}

// When the window closes meanwhile, the profile is still written.
RecordDialog::~RecordDialog() {
  recorder_.disconnect(this);
  recorder_.closeWriteChannel();
  if (recorder_.state() != QProcess::NotRunning) recorder_.waitForFinished();
}

QWidget* RecordDialog::make_command_page() {
  command_->setObjectName("command");
  command_->setPlaceholderText("./my-program its-arguments");
  directory_->setObjectName("directory");
  environment_->setObjectName("environment");
  environment_->setPlaceholderText("NAME=value OTHER=value");
  auto* page = new QWidget;
  auto* rows = new QFormLayout(page);
  rows->addRow("Comman&d", command_);
  rows->addRow("D&irectory", directory_);
  rows->addRow("En&vironment", environment_);
  rows->addRow(new QLabel("It runs as you, without a shell. Put words with spaces in double quotes."));
  return page;
}

QWidget* RecordDialog::make_process_page() {
  process_filter_->setObjectName("process filter");
  process_filter_->setPlaceholderText("Part of its command");
  connect(process_filter_, &QLineEdit::textChanged, this, [this] { list_processes(); });
  connect(targets_, &QTabWidget::currentChanged, this, [this](int tab) {
    if (tab == 1) list_processes();
  });
  auto* page = new QWidget;
  auto* column = new QVBoxLayout(page);
  column->addWidget(process_filter_);
  column->addWidget(processes_);
  children_->setChecked(true);
  namesakes_->setObjectName("namesakes");
  column->addWidget(children_);
  column->addWidget(namesakes_);
  return page;
}

QWidget* RecordDialog::make_form() {
  mode_->setObjectName("mode");
  mode_->addItem("Time on the CPU", "cpu");
  mode_->addItem("Wall clock: running and waiting", "wall");
  mode_->addItem("Time off the CPU", "off-cpu");
  mode_->addItem("Memory allocated", "heap");
  event_->setObjectName("event");
  event_->setEditable(true);
  event_->addItems({"cpu-clock", "page-faults", "context-switches", "cycles", "cache-misses",
                    "uprobe:libc:malloc", "tracepoint:syscalls:sys_enter_write"});
  event_->setToolTip("Any that 'flamewright record --list-events' lists, or several, separated by spaces");
  const auto fit_to_mode = [this] {
    const QString mode = mode_->currentData().toString();
    event_->setEnabled(mode == "cpu");
    wakers_->setEnabled(mode == "wall" || mode == "off-cpu");
  };
  connect(mode_, &QComboBox::currentIndexChanged, this, fit_to_mode);
  fit_to_mode();
  frequency_->setRange(1, 20'000);
  frequency_->setValue(499);
  frequency_->setSuffix(" Hz");
  seconds_->setObjectName("seconds");
  seconds_->setRange(0, 86'400);
  seconds_->setSuffix(" s");
  seconds_->setSpecialValueText("until it ends or is stopped");
  output_->setObjectName("output");
  as_administrator_->setChecked(::geteuid() != 0 && settings_.value("record/as_administrator").toBool());

  auto* form = new QWidget;
  auto* rows = new QFormLayout(form);
  rows->setContentsMargins(0, 0, 0, 0);
  rows->addRow("&Measure", mode_);
  rows->addRow("&Event", event_);
  rows->addRow(QString(), wakers_);
  rows->addRow("Ra&te", frequency_);
  rows->addRow("&For", seconds_);
  rows->addRow("Save t&o", output_);
  rows->addRow(as_administrator_);
  as_administrator_->setVisible(::geteuid() != 0);
  return form;
}

void RecordDialog::list_processes() {
  processes_->rows().load(process_table,
                          Pattern("(?i)" + Pattern::containing(process_filter_->text().toStdString())));
}

RecordRequest RecordDialog::request() const {
  const bool running_one = targets_->currentIndex() == 1;
  return {.pid = running_one ? processes_->currentIndex().siblingAtColumn(0).data().toString() : QString(),
          .command = running_one ? QString() : command_->text(),
          .environment = environment_->text(),
          .children = children_->isChecked(),
          .namesakes = namesakes_->isChecked(),
          .mode = mode_->currentData().toString(),
          .events = event_->isEnabled() ? event_->currentText() : QString(),
          .wakers = wakers_->isEnabled() && wakers_->isChecked(),
          .frequency_hz = frequency_->value(),
          .seconds = seconds_->value(),
          .output = output_->text(),
          .preview = previews_.isValid() ? previews_.filePath(kPreviewFile) : QString(),
          .as_administrator = as_administrator_->isChecked()};
}

void RecordDialog::start() {
  log_->clear();
  settings_.setValue("record/command", command_->text());
  settings_.setValue("record/as_administrator", as_administrator_->isChecked());
  try {
    if (QFile::exists(output_->text()))
      throw Error(output_->text().toStdString(), "exists already", "Save to another name.");
    if (!QFileInfo(directory_->text()).isDir())
      throw Error(directory_->text().toStdString(), "is not a directory",
                  "Name the one in which the command is to run.");
    recorder_.setWorkingDirectory(directory_->text());
    const QStringList words = recorder_command(request());
    show_running(true);
    recorder_.start(words.front(), words.mid(1));
  } catch (const Error& error) {
    log_->setPlainText(error.what());
  }
}

void RecordDialog::stop() {
  recorder_.closeWriteChannel();
  button_->setText("Finishing…");
}

void RecordDialog::show_preview() {
  const QString file = previews_.filePath(kPreviewFile);
  if (recorder_.state() == QProcess::NotRunning || session_.busy() || !QFile::exists(file)) return;
  if (session_.request().is_preview) return session_.reload();
  // Once only, so that the user may open something else meanwhile.
  if (std::exchange(previewed_, true)) return;
  session_.open({.head = {file.toStdString()}, .is_preview = true});
  // The dialog shrinks into a corner, and lets the window be used.
  form_geometry_ = geometry();
  hide();
  setModal(false);
  targets_->hide();
  form_->hide();
  layout()->activate();
  resize(420, 130);
  move(parentWidget()->geometry().bottomRight() - QPoint(width() + 20, height() + 60));
  show();
}

// The exit status is the command's, so only the file tells whether the recording worked.
void RecordDialog::conclude() {
  show_running(false);
  if (QFile::exists(output_->text())) {
    const OpenRequest recorded{.head = {output_->text().toStdString()}};
    session_.request().is_preview ? session_.rearrange(recorded) : session_.open(recorded);
    return accept();
  }
  if (std::exchange(previewed_, false)) {
    targets_->show();
    form_->show();
    setGeometry(form_geometry_);
  }
  if (::geteuid() != 0 && !as_administrator_->isChecked())
    log_->appendPlainText("If it lacked a privilege, tick “As administrator” and record again.");
}

void RecordDialog::show_running(bool running) {
  targets_->setEnabled(!running);
  form_->setEnabled(!running);
  button_->setText(running ? "&Stop and open" : "&Record");
}

void RecordDialog::reject() { recorder_.state() == QProcess::NotRunning ? QDialog::reject() : stop(); }

}  // namespace flamewright::gui
