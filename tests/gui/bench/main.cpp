// viewer-bench FILE: uses the viewer on a profile, and prints "action milliseconds" for each thing done.
// An action lasts from the input until its result is painted.
#include <fmt/format.h>

#include <QAbstractEventDispatcher>
#include <QApplication>
#include <QElapsedTimer>
#include <QMouseEvent>
#include <QSettings>
#include <QTemporaryDir>
#include <random>

#include "gui/app/main_window.hpp"
#include "gui/models/threads.hpp"
#include "gui/widgets/graph_pane.hpp"

namespace flamewright::gui {
namespace {

constexpr int kRepeats = 40;

double milliseconds(const QElapsedTimer& timer) { return static_cast<double>(timer.nsecsElapsed()) / 1e6; }

// Also prints, as "frozen", the longest that the UI thread went without waiting for events.
void measure(std::string_view action, const std::function<void()>& act) {
  QElapsedTimer whole;
  QElapsedTimer awake;
  double frozen = 0;
  const QObject listener;
  const auto* dispatcher = QAbstractEventDispatcher::instance();
  QObject::connect(dispatcher, &QAbstractEventDispatcher::aboutToBlock, &listener, [&] {
    if (awake.isValid()) frozen = std::max(frozen, milliseconds(awake));
    awake.invalidate();
  });
  QObject::connect(dispatcher, &QAbstractEventDispatcher::awake, &listener, [&] {
    if (!awake.isValid()) awake.start();
  });
  whole.start();
  awake.start();
  act();
  Job::wait_for_all();
  fmt::print("{} {:.3f}\nfrozen {:.3f}\n", action, milliseconds(whole),
             std::max(frozen, milliseconds(awake)));
}

void explore(MainWindow& window) {
  Session& session = window.session();
  const FlameView& view = window.workspace().current_graph()->view();
  std::mt19937 dice(1);
  const auto some_tile = [&]() -> const Tile& {
    const auto in_sight = static_cast<std::uint32_t>(view.height() / view.flame_geometry().row_height);
    const auto row = view.scene()->row(dice() % std::min(view.scene()->row_count(), in_sight));
    return *row[dice() % row.size()];
  };
  const auto some_point = [&] {
    return view.flame_geometry().rect_of(*view.scene(), some_tile()).center().toPoint();
  };
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    QMouseEvent move(QEvent::MouseMove, some_point(), QPointF(), Qt::NoButton, {}, {});
    measure("hover", [&] { QApplication::sendEvent(view.viewport(), &move); });
    const SymbolPath path = view.scene()->path_to(some_tile());
    measure("zoom", [&] { session.zoom_to(view.direction(), path); });
    measure("zoom", [&] { session.zoom_to(view.direction(), {}); });
  }
  for (int repeat = 0; repeat < kRepeats / 4; ++repeat) {
    const std::string name(some_tile().name);
    measure("search", [&] { session.set_search(name.substr(name.size() / 2), false); });
    measure("search", [&] { session.set_search({}, false); });
    QMouseEvent press(QEvent::MouseButtonPress, some_point(), QPointF(), Qt::LeftButton, {},
                      Qt::ControlModifier);
    measure("select", [&] { QApplication::sendEvent(view.viewport(), &press); });
  }
  for (const std::string tab : {"summary", "functions", "tree", "source", "flame"})
    measure("tab", [&] { window.workspace().show_tab(tab); });
  measure("bottom-up", [&] { session.set_appearance({.direction = Direction::bottom_up}); });
  measure("top-down", [&] { session.set_appearance({}); });
  measure("filter", [&] { session.add_filter({"Fold recursion", {.fold_recursion = true}}); });
}

int run_bench(const std::string& path) {
  const QTemporaryDir scratch;
  QSettings settings(scratch.filePath("settings.ini"), QSettings::IniFormat);
  MainWindow window(settings);
  window.resize(1920, 1080);
  window.show();
  Job::wait_for_all();
  measure("open", [&] { window.session().open({{path}}); });
  if (!window.session().snapshot()) return 1;
  explore(window);
  return 0;
}

}  // namespace
}  // namespace flamewright::gui

int main(int argc, char** argv) {
  qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(argc, argv);
  const int status = argc == 2 ? flamewright::gui::run_bench(argv[1]) : 2;
  flamewright::gui::wait_for_background();
  return status;
}
