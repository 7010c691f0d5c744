#include "gui/widgets/function_menu.hpp"

#include <QApplication>
#include <QClipboard>
#include <QMenu>
#include <algorithm>

#include "analyzer/base/text.hpp"
#include "gui/models/text.hpp"

namespace flamewright::gui {
namespace {

void add_filter_action(QMenu& menu, Session& session, const QString& label, const Filter& filter) {
  const FilterStep step{label.toStdString(), filter};
  menu.addAction(menu_text(label), &session, [&session, step] { session.add_filter(step); });
}

void add_function_filters(QMenu& menu, Session& session, const Symbol& symbol) {
  const QString name = brief_name(symbol.name, 40);
  const Snapshot& snapshot = *session.snapshot();
  std::vector<std::string> exact{Pattern::exactly(symbol.name)};
  // The sides of a diff may each have a name of their own for it.
  for (const SideView& side : {snapshot.head, snapshot.base.value_or(snapshot.head)}) {
    if (const auto id = side.analysis->find(symbol))
      exact.push_back(Pattern::exactly(side.analysis->functions[*id].name));
  }
  add_filter_action(menu, session, "Only stacks with " + name, {.focus = exact});
  add_filter_action(menu, session, "No stacks with " + name, {.ignore = exact});
  add_filter_action(menu, session, "Hide frames of " + name, {.hide = exact});
  const Analysis& analysis = *snapshot.head.analysis;
  const auto function = analysis.find(symbol);
  if (const std::string_view module = function ? analysis.module_path(analysis.functions[*function]) : "";
      !module.empty()) {
    add_filter_action(menu, session, "Only stacks through " + plain_text(module_basename(module)),
                      {.modules = {Pattern::exactly(module)}});
  }
  menu.addSeparator();
}

void add_search_filters(QMenu& menu, Session& session) {
  const std::vector<std::string> found{session.search().expression};
  const QString text = "“" + plain_text(elide(valid_utf8(session.search().text), 30)) + "”";
  add_filter_action(menu, session, "Only stacks matching " + text, {.focus = found});
  add_filter_action(menu, session, "No stacks matching " + text, {.ignore = found});
  add_filter_action(menu, session, "Hide frames matching " + text, {.hide = found});
  menu.addSeparator();
}

}  // namespace

void add_filter_actions(QMenu& menu, Session& session) {
  if (!session.snapshot()) return;
  if (session.selection()) add_function_filters(menu, session, session.selection()->symbol);
  if (session.search().pattern) add_search_filters(menu, session);
  add_filter_action(menu, session, "User code only", {.space = Space::user});
  add_filter_action(menu, session, "Kernel code only", {.space = Space::kernel});
  add_filter_action(menu, session, "Fold recursion", {.fold_recursion = true});
  if (has_interpreter_frames(*session.snapshot()->document->head.sum)) {
    menu.addAction("Show interpreter frames", &session,
                   [&session] { session.add_filter(interpreter_step()); });
  }
  const Profile& profile = *session.snapshot()->head.analysis->profile;
  if (profile.threads().size() > 1)
    add_filter_action(menu, session, "Merge threads", {.merge_threads = true});
  if (profile.strings().find(kOffCpuMarker)) {
    const std::vector<std::string> waiting{Pattern::exactly(kOffCpuMarker)};
    add_filter_action(menu, session, "On CPU only", {.ignore = waiting});
    add_filter_action(menu, session, "Off CPU only", {.focus = waiting});
  }
  for (const Metric& metric : profile.metrics()) {
    if (metric != profile.metric(profile.default_metric()))
      add_filter_action(menu, session, "Weigh by " + brief_name(metric.name), {.metric = metric.name});
  }
}

void copy_selected_name(const Session& session) {
  if (session.selection())
    QApplication::clipboard()->setText(QString::fromStdString(printable(session.selection()->symbol.name)));
}

void copy_selected_stack(const Session& session) {
  if (!session.selection() || session.selection()->path.empty()) return;
  SymbolPath path = session.selection()->path;
  if (session.selection()->direction == Direction::bottom_up) std::reverse(path.begin(), path.end());
  std::string text;
  for (const Symbol& frame : path) text += printable(frame.name) + "\n";
  QApplication::clipboard()->setText(QString::fromStdString(text));
}

void pop_up_function_menu(Session& session, QWidget* parent, QPoint place) {
  auto* menu = new QMenu(parent);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  add_filter_actions(*menu, session);
  if (const std::optional<Selection>& selection = session.selection()) {
    menu->addSeparator();
    menu->addAction("Search for this function", &session, [&session, name = selection->symbol.name] {
      session.set_search(Pattern::exactly(name), true);
    });
    menu->addAction("Copy name", &session, [&session] { copy_selected_name(session); });
    if (!selection->path.empty())
      menu->addAction("Copy stack", &session, [&session] { copy_selected_stack(session); });
  }
  menu->popup(place);
}

}  // namespace flamewright::gui
