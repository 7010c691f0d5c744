#include "gui/app/view_command.hpp"

#include <QApplication>
#include <QLoggingCategory>
#include <QScopeGuard>
#include <QSettings>
#include <QTemporaryDir>
#include <array>
#include <cstdlib>

#include "analyzer/base/output.hpp"
#include "analyzer/flags/selection_flags.hpp"
#include "gui/app/exports.hpp"
#include "gui/app/main_window.hpp"
#include "gui/models/threads.hpp"

namespace flamewright::gui {
namespace {

struct ViewArguments {
  std::vector<std::string> files;
  bool diff = false;
  flamewright::Selection selection;
  std::vector<std::string> symbols;
  std::string tab;
  std::string search;
  std::string select;
  std::string theme;
  std::string screenshot;
  QSize size{1280, 800};
};

OpenRequest request_of(const ViewArguments& arguments) {
  // The filter is applied once the files are open, so that it can be taken off again.
  const flamewright::Selection inputs{.period = arguments.selection.period,
                                      .format = arguments.selection.format};
  if (!arguments.diff) return {.head = arguments.files, .selection = inputs};
  if (arguments.files.size() != 2)
    throw Error("--diff", "takes two profiles",
                "Give the base, then the head. Each may be a directory of repeated runs.");
  return {.head = {arguments.files[1]}, .base = {arguments.files[0]}, .selection = inputs};
}

QSize parse_size(const std::string& text) {
  const std::size_t cross = text.find('x');
  if (cross == std::string::npos) throw Error({}, "'" + text + "' is not a size", "Write it like 1280x800.");
  const auto pixels = [](const std::string& number) {
    return static_cast<int>(parse_integer(number, 200, 8000));
  };
  return {pixels(text.substr(0, cross)), pixels(text.substr(cross + 1))};
}

// Qt would abort for want of a display.
void choose_platform(const ViewArguments& arguments) {
  if (!arguments.screenshot.empty()) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    // That platform warns of each thing that it can't do for a window nobody sees.
    QLoggingCategory::setFilterRules("default.warning=false");
  }
  for (const char* variable : {"QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"}) {
    if (!qEnvironmentVariableIsEmpty(variable)) return;
  }
  throw Error({}, "there is no display to open a window on",
              "--screenshot F.png needs none, and 'flamewright flame' draws an SVG.");
}

void start_as_asked(MainWindow& window, const ViewArguments& arguments, const OpenRequest& request) {
  Session& session = window.session();
  session.symbol_paths = arguments.symbols;
  if (!arguments.theme.empty()) apply_theme(theme_named(QString::fromStdString(arguments.theme)));
  if (request.head.empty()) return;
  const auto once_open = [&window, &session, &arguments] {
    if (arguments.selection.show_interpreter) session.add_filter(interpreter_step());
    if (arguments.selection.filter != Filter{})
      session.add_filter({"As on the command line", arguments.selection.filter});
    session.set_search(arguments.search, !arguments.search.empty());
    if (!arguments.tab.empty()) window.workspace().show_tab(arguments.tab);
    if (arguments.select.empty()) return;
    const Symbol in_kernel{arguments.select, FrameKind::kernel};
    session.select(
        Selection{session.snapshot()->head.analysis->find(in_kernel) ? in_kernel : Symbol{arguments.select}});
  };
  QObject::connect(&session, &Session::opened, &window, once_open, Qt::SingleShotConnection);
  session.open(request);
}

int take_screenshot(const ViewArguments& arguments, const OpenRequest& request, Observer& observer) {
  OutputFile output(arguments.screenshot);
  // The same picture for everyone, and no trace left in the user's settings.
  const QTemporaryDir scratch;
  QSettings settings(scratch.filePath("settings.ini"), QSettings::IniFormat);
  settings.setValue("theme", "light");
  MainWindow window(settings);
  std::optional<Problem> failure;
  QObject::connect(&window.session(), &Session::failed, [&](const Problem& problem) { failure = problem; });
  QObject::connect(&window.session(), &Session::warned,
                   [&](const Problem& problem) { observer.warn(problem); });
  window.resize(arguments.size);
  window.show();
  start_as_asked(window, arguments, request);
  Job::wait_for_all();
  if (failure) throw Error(*failure);
  if (const SharedSnapshot& shown = window.session().snapshot())
    refuse_to_overwrite(arguments.screenshot, shown->document->files());
  output.write(png_bytes(window.grab().toImage()));
  output.commit();
  return kExitSuccess;
}

int run_window(const ViewArguments& arguments, const OpenRequest& request) {
  QSettings settings("flamewright", "viewer");
  MainWindow window(settings);
  start_as_asked(window, arguments, request);
  window.show();
  return QApplication::exec();
}

int run_view(const ViewArguments& arguments, Observer& observer) {
  const OpenRequest request = request_of(arguments);
  choose_platform(arguments);
  static std::array name{"flamewright"};
  static int count = 1;
  // Never destroyed: that would wait for a reader that standard input keeps waiting.
  [[maybe_unused]] static const auto* const application =
      new QApplication(count, const_cast<char**>(name.data()));
  QApplication::setApplicationDisplayName("Flamewright");
  QApplication::setDesktopFileName("flamewright");
  QApplication::setWindowIcon(application_icon());
  if (!arguments.screenshot.empty()) {
    const auto finish_jobs = qScopeGuard([] { wait_for_background(); });
    return take_screenshot(arguments, request, observer);
  }
  const int status = run_window(arguments, request);
  constexpr int kGraceMilliseconds = 3000;
  if (!wait_for_background(kGraceMilliseconds)) std::_Exit(status);
  return status;
}

}  // namespace

Command view_command() {
  const auto arguments = std::make_shared<ViewArguments>();
  Command command{.name = "view",
                  .summary = "Browse profiles and diffs in a window",
                  .examples = {"flamewright view cpu.pprof", "flamewright view --diff runs/before runs/after",
                               "perf script | flamewright view -",
                               "flamewright view cpu.pprof --search '^tcp_' --screenshot cpu.png"},
                  .run = [arguments](Observer& observer) { return run_view(*arguments, observer); }};
  command.option("FILE", "FILE",
                 "Profiles in any format, directories of them, a store, or a result of tune, check or trend; "
                 "- is standard input",
                 arguments->files);
  command.flag("--diff", "Compare two, given as BASE HEAD", arguments->diff);
  command.option("--symbols", "DIR", "Look here for the binaries to disassemble; may be repeated",
                 arguments->symbols);
  add_selection_flags(command, arguments->selection);

  command.current_group = "What to show first";
  command.option("--tab", "NAME", "Start on this view", arguments->tab).one_of(Workspace::tab_names());
  command.option("--search", "PATTERN", "Highlight the functions that match", arguments->search);
  command.option("--select", "FUNCTION", "Select the function of this name", arguments->select);
  command.option("--theme", "NAME", "The colour theme, for this window only", arguments->theme)
      .one_of({"system", "light", "dark"});

  command.current_group = "Without a display";
  command.option("--screenshot", "FILE", "Write a PNG of the window and exit", arguments->screenshot);
  command
      .option("--size", "WxH", "The size of the screenshot",
              [arguments](const std::string& text) { arguments->size = parse_size(text); })
      .default_text = "1280x800";
  return command;
}

}  // namespace flamewright::gui
