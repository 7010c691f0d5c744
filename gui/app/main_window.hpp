#pragma once

#include <QMainWindow>
#include <functional>
#include <vector>

#include "gui/app/exports.hpp"
#include "gui/app/workspace.hpp"
#include "gui/widgets/theme.hpp"

class QSettings;
class QStackedWidget;

namespace flamewright::gui {

class WelcomePage;

class MainWindow final : public QMainWindow {
 public:
  // Layout, theme and recent files are kept in `settings`, which must outlive the window.
  explicit MainWindow(QSettings& settings);
  ~MainWindow() override;

  Session& session() { return session_; }
  Workspace& workspace() const { return *workspace_; }

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  using Condition = std::function<bool()>;

  // In menus.cpp.
  void add_file_menu();
  void add_edit_menu();
  void add_view_menu();
  void add_theme_menu(QMenu& menu);
  void add_go_menu();
  void add_help_menu();
  // Without a condition it is enabled while something is open.
  QAction* add_action(QMenu& menu, const QString& text, const QKeySequence& key,
                      const std::function<void()>& act, const Condition& enabled = {});
  QAction* add_toggle(QMenu& menu, const QString& text, const QKeySequence& key, bool usual,
                      const std::function<void(bool)>& set);
  void update_actions();
  void escape();

  void choose_files(const QString& title, bool directory,
                    const std::function<void(const std::vector<std::string>&)>& use);
  void choose_export(const QStringList& endings,
                     const std::function<ExportWork(const std::string&)>& prepare);
  void compare_with(const std::vector<std::string>& base);
  void show_snapshot();
  void remember_recent();
  QStringList recent_paths() const;
  void open_path(const QString& path);

  QSettings& settings_;
  Session session_;
  Workspace* workspace_;
  WelcomePage* welcome_ = nullptr;
  QStackedWidget* pages_;
  QToolBar* tools_;
  QList<QAction*> first_steps_;  // offered on the welcome page
  std::vector<std::pair<QAction*, Condition>> conditions_;
  Job exporting_;
};

}  // namespace flamewright::gui
