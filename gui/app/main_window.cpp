#include "gui/app/main_window.hpp"

#include <QBoxLayout>
#include <QDateTime>
#include <QDropEvent>
#include <QFileDialog>
#include <QLineEdit>
#include <QMimeData>
#include <QSettings>
#include <QStackedWidget>
#include <QStatusBar>
#include <QToolBar>

#include "gui/app/welcome_page.hpp"
#include "gui/models/text.hpp"
#include "gui/widgets/bars.hpp"

namespace flamewright::gui {
namespace {

constexpr int kRecentKept = 10;

std::vector<std::string> dropped_paths(const QMimeData& data) {
  std::vector<std::string> paths;
  for (const QUrl& url : data.urls()) {
    if (url.isLocalFile()) paths.push_back(url.toLocalFile().toStdString());
  }
  return paths;
}

}  // namespace

MainWindow::MainWindow(QSettings& settings)
    : settings_(settings),
      workspace_(new Workspace(session_, settings)),
      pages_(new QStackedWidget),
      tools_(addToolBar("Tools")) {
  apply_theme(theme_named(settings.value("theme").toString()));
  setAcceptDrops(true);
  tools_->setMovable(false);
  tools_->toggleViewAction()->setVisible(false);
  tools_->setToolButtonStyle(Qt::ToolButtonTextOnly);
  add_file_menu();
  add_edit_menu();
  add_go_menu();
  tools_->addSeparator();
  add_view_menu();
  add_help_menu();
  tools_->addSeparator();
  tools_->addWidget(search_bar(session_));
  statusBar()->addPermanentWidget(progress_bar(session_));

  welcome_ = new WelcomePage(first_steps_, [this](const QString& path) { open_path(path); });
  pages_->addWidget(welcome_);
  pages_->addWidget(workspace_);
  setCentralWidget(new QWidget);
  auto* column = new QVBoxLayout(centralWidget());
  column->setContentsMargins(0, 0, 0, 0);
  column->setSpacing(0);
  column->addWidget(new Banner(session_));
  column->addWidget(filter_bar(session_));
  column->addWidget(pages_, 1);

  connect(&session_, &Session::changed, this, [this] { show_snapshot(); });
  connect(&session_, &Session::opened, this, [this] { remember_recent(); });
  connect(findChild<QLineEdit*>("search"), &QLineEdit::returnPressed, this,
          [this] { workspace_->current_page().setFocus(); });
  for (const auto change : {&Session::filter_state_changed, &Session::zoom_changed,
                            &Session::selection_changed, &Session::appearance_changed})
    connect(&session_, change, this, [this] { update_actions(); });
  workspace_->on_tab_changed = [this] { update_actions(); };
  session_.show_failures_of(exporting_);
  show_snapshot();
  if (!restoreGeometry(settings.value("layout/window").toByteArray())) resize(1280, 800);
}

// The views hold references to the session, so they go first.
MainWindow::~MainWindow() {
  workspace_->on_tab_changed = nullptr;
  qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly));
  delete takeCentralWidget();
}

void MainWindow::show_snapshot() {
  const SharedSnapshot& snapshot = session_.snapshot();
  const bool first = snapshot && pages_->currentWidget() == welcome_;
  pages_->setCurrentWidget(snapshot ? static_cast<QWidget*>(workspace_) : welcome_);
  tools_->setVisible(snapshot != nullptr);
  setWindowTitle(snapshot ? plain_text(snapshot->document->title()) : QString());
  if (first) workspace_->current_page().setFocus();
  if (!snapshot) welcome_->show_recent(recent_paths());
  update_actions();
}

QStringList MainWindow::recent_paths() const { return settings_.value("recent").toStringList(); }

void MainWindow::remember_recent() {
  if (session_.request().is_preview) return;
  QStringList recent = recent_paths();
  for (const auto* side : {&session_.request().base, &session_.request().head}) {
    if (side->size() != 1 || side->front() == "-") continue;
    const QString path = QFileInfo(QString::fromStdString(side->front())).absoluteFilePath();
    recent.removeAll(path);
    recent.prepend(path);
  }
  settings_.setValue("recent", recent.mid(0, kRecentKept));
}

void MainWindow::open_path(const QString& path) { session_.open({.head = {path.toStdString()}}); }

void MainWindow::compare_with(const std::vector<std::string>& base) {
  if (session_.snapshot())
    session_.rearrange({session_.snapshot()->document->head.paths, base, session_.request().selection});
}

void MainWindow::choose_files(const QString& title, bool directory,
                              const std::function<void(const std::vector<std::string>&)>& use) {
  auto* dialog = new QFileDialog(this, title, QFileInfo(recent_paths().value(0, "./")).path());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setFileMode(directory ? QFileDialog::Directory : QFileDialog::ExistingFiles);
  connect(dialog, &QFileDialog::filesSelected, this, [use](const QStringList& files) {
    std::vector<std::string> paths;
    for (const QString& file : files) paths.push_back(file.toStdString());
    if (!paths.empty()) use(paths);
  });
  dialog->open();
}

void MainWindow::choose_export(const QStringList& endings,
                               const std::function<ExportWork(const std::string&)>& prepare) {
  auto* dialog = new QFileDialog(this, "Export");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  QStringList filters;
  for (const QString& ending : endings) filters.push_back(ending.toUpper() + " (*." + ending + ")");
  dialog->setNameFilters(filters);
  dialog->setDefaultSuffix(endings.front());
  connect(dialog, &QFileDialog::filterSelected, dialog,
          [dialog](const QString& filter) { dialog->setDefaultSuffix(filter.section(' ', 0, 0).toLower()); });
  connect(dialog, &QFileDialog::fileSelected, this, [this, prepare](const QString& path) {
    try {
      exporting_.start([this, path, work = prepare(path.toStdString())](Observer&) {
        work();
        return [this, path] { statusBar()->showMessage("Wrote " + path); };
      });
    } catch (const Error& error) {
      emit session_.failed(error.problem());
    }
  });
  dialog->open();
}

void MainWindow::closeEvent(QCloseEvent* event) {
  settings_.setValue("layout/window", saveGeometry());
  workspace_->save_layout();
  if (exporting_.busy()) {
    session_.cancel();
    Job::wait_for_all();
  }
  QMainWindow::closeEvent(event);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (!dropped_paths(*event->mimeData()).empty()) event->acceptProposedAction();
}

// Of two, the older is the base.
void MainWindow::dropEvent(QDropEvent* event) {
  std::vector<std::string> paths = dropped_paths(*event->mimeData());
  if (paths.empty()) return;
  event->acceptProposedAction();
  const auto modified = [](const std::string& path) {
    return QFileInfo(QString::fromStdString(path)).lastModified();
  };
  if (paths.size() == 2 && modified(paths[1]) < modified(paths[0])) std::swap(paths[0], paths[1]);
  session_.open(paths.size() == 2 ? OpenRequest{{paths[1]}, {paths[0]}} : OpenRequest{paths});
}

}  // namespace flamewright::gui
