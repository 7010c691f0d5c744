#include "gui/widgets/source_page.hpp"

#include <QBoxLayout>
#include <QFileDialog>
#include <QLabel>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QSettings>
#include <QSplitter>

#include "analyzer/annotate/annotated_source.hpp"
#include "gui/models/profile_tables.hpp"
#include "gui/models/text.hpp"
#include "gui/widgets/jump_arrows.hpp"
#include "gui/widgets/plain_label.hpp"
#include "gui/widgets/table_view.hpp"

namespace flamewright::gui {
namespace {

constexpr const char* kSourceDirectoriesKey = "source/folders";
constexpr const char* kSymbolDirectoriesKey = "symbols/directories";

// By the amounts of column 0, among the rows that `may_choose`.
void scroll_to_hottest_on_reset(TableView* view, std::function<bool(int row)> may_choose) {
  QObject::connect(&view->rows(), &TableModel::modelReset, view, [view, may_choose = std::move(may_choose)] {
    const TableModel& rows = view->rows();
    const auto amount = [&](int row) {
      return may_choose(row) ? rows.data(rows.index(row, 0), kAmountRole).toDouble() : -1;
    };
    int hottest = 0;
    for (int row = 1; row < rows.rowCount(); ++row) {
      if (amount(row) > amount(hottest)) hottest = row;
    }
    view->doItemsLayout();
    view->scrollTo(rows.index(hottest, 0), QAbstractItemView::PositionAtCenter);
  });
}

}  // namespace

struct SourcePage::Content {
  Content() = default;
  // Takes long.
  Content(const SharedAnalysis& analysis, FunctionId function,
          const std::vector<std::string>& source_directories, const std::vector<std::string>& symbol_paths) {
    std::vector<std::string> caveats;
    try {
      if (analysis->profile->has_addresses() &&
          !has_only_source(function, *analysis->profile, analysis->functions))
        annotation = std::make_shared<Annotation>(
            annotate(function, analysis->stacks, analysis->functions, {symbol_paths}));
    } catch (const Error& error) {
      caveats.push_back("No disassembly: " + error.problem().what + ". " + error.problem().remedy);
      lacks_binary = analysis->functions[function].kind != FrameKind::kernel;
    }
    SourceListing listing =
        annotation ? source_of(*annotation, analysis->profile->metadata(), source_directories)
                   : list_source(function, analysis->stacks, analysis->functions, source_directories);
    if (annotation) {
      caveats = annotation->caveats;
      caveats.emplace_back(kSkidCaveat);
      instructions = instruction_table(analysis, annotation);
      jumps = lay_out_jumps(annotation->instructions);
    }
    file = listing.file;
    heading =
        brief_name(analysis->functions[function].name, 100) + (file.empty() ? "" : " in " + plain_text(file));
    caveats.insert(caveats.begin(), listing.caveats.begin(), listing.caveats.end());
    for (const std::string& caveat : caveats) heading += "\n" + plain_text(caveat);
    for (const auto& [line, cost] : listing.costs) own_lines.insert(line);
    if (!listing.text.empty()) add_other_functions(listing, function, analysis->stacks, analysis->functions);
    lines = source_table(analysis, std::move(listing));
  }

  QString heading = "Select a function, in any view, to see what each of its lines and instructions costs.";
  std::string file;
  std::set<std::uint32_t> own_lines;
  SharedTable lines = std::make_shared<Table>();
  std::shared_ptr<const Annotation> annotation;
  SharedTable instructions = std::make_shared<Table>();
  std::vector<Jump> jumps;
  bool lacks_binary = false;
};

SourcePage::SourcePage(Session& session, QSettings& settings)
    : session_(session),
      settings_(settings),
      heading_(plain_label()),
      find_sources_(new QPushButton("Find sources…")),
      find_binary_(new QPushButton("Find binary…")),
      lines_(new TableView(session, "Source", TableView::Choosing::never)),
      instructions_(new TableView(session, "Disassembly", TableView::Choosing::never)),
      arrows_(new JumpArrows(instructions_)) {
  session.show_failures_of(job_);
  heading_->setObjectName("source heading");
  heading_->setWordWrap(true);
  instructions_->setItemDelegateForColumn(kJumpColumn, arrows_);
  auto* top = new QHBoxLayout;
  top->setContentsMargins(8, 6, 8, 0);
  top->addWidget(heading_, 1);
  top->addWidget(find_binary_);
  top->addWidget(find_sources_);
  auto* sides = new QSplitter;
  for (TableView* view : {lines_, instructions_}) sides->addWidget(view);
  scroll_to_hottest_on_reset(lines_, [this](int row) { return own_lines_.contains(line_at(row)); });
  scroll_to_hottest_on_reset(instructions_, [](int) { return true; });
  sides->setSizes({1000, 1100});
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(0, 0, 0, 0);
  column->addLayout(top);
  column->addWidget(sides, 1);
  connect(find_sources_, &QPushButton::clicked, this,
          [this] { ask_for_directory(kSourceDirectoriesKey, "The directory that holds the sources"); });
  connect(find_binary_, &QPushButton::clicked, this,
          [this] { ask_for_directory(kSymbolDirectoriesKey, "A directory that holds the binary"); });
  connect(lines_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this] { select_instructions_of(lines_->currentIndex().row()); });
  connect(instructions_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this] { select_line_of(instructions_->currentIndex().row()); });
  show_content({});
  refresher_.follow(session, {&Session::changed, &Session::selection_changed});
}

void SourcePage::refresh() {
  if (!session_.snapshot()) return;
  const SharedAnalysis analysis = session_.snapshot()->head.analysis;
  const auto function = session_.selection() ? analysis->find(session_.selection()->symbol) : std::nullopt;
  if (!function) {
    job_.cancel();
    show_content({});
    return;
  }
  std::vector<std::string> symbols = directories(kSymbolDirectoriesKey);
  symbols.insert(symbols.begin(), session_.symbol_paths.begin(), session_.symbol_paths.end());
  job_.start([this, analysis, function = *function, sources = directories(kSourceDirectoriesKey),
              symbols](Observer&) {
    return [this, content = Content(analysis, function, sources, symbols)] { show_content(content); };
  });
}

void SourcePage::show_content(const Content& content) {
  annotation_ = content.annotation;
  file_ = content.file;
  own_lines_ = content.own_lines;
  heading_->setText(content.heading);
  find_sources_->setVisible(!file_.empty());
  find_binary_->setVisible(content.lacks_binary);
  lines_->setVisible(!file_.empty() || !annotation_);
  instructions_->setVisible(annotation_ != nullptr);
  setFocusProxy(lines_->isHidden() ? instructions_ : lines_);
  arrows_->set_jumps(content.jumps);
  lines_->rows().load([table = content.lines] { return table; });
  instructions_->rows().load([table = content.instructions] { return table; });
}

std::uint32_t SourcePage::line_at(int row) const {
  return lines_->rows().index(row, kLineColumn).data().toUInt();
}

void SourcePage::select_instructions_of(int line_row) {
  if (linking_ || !annotation_ || line_row < 0) return;
  const QScopedValueRollback guard(linking_, true);
  const TableModel& rows = instructions_->rows();
  const std::uint32_t line = line_at(line_row);
  QItemSelection chosen;
  std::optional<std::size_t> hottest;
  const std::vector<AnnotatedInstruction>& all = annotation_->instructions;
  for (std::size_t row = 0; row < all.size(); ++row) {
    if (all[row].positions.front().line != line || all[row].positions.front().file != file_) continue;
    chosen.select(rows.index(static_cast<int>(row), 0), rows.index(static_cast<int>(row), 0));
    if (!hottest || all[row].cost.total > all[*hottest].cost.total) hottest = row;
  }
  instructions_->selectionModel()->select(chosen,
                                          QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
  if (hottest) instructions_->scrollTo(rows.index(static_cast<int>(*hottest), 0));
}

void SourcePage::select_line_of(int instruction_row) {
  if (linking_ || !annotation_ || instruction_row < 0 ||
      instruction_row >= std::ssize(annotation_->instructions))
    return;
  const QScopedValueRollback guard(linking_, true);
  const SourcePosition& position =
      annotation_->instructions[static_cast<std::size_t>(instruction_row)].positions.front();
  lines_->clearSelection();
  for (int row = 0; position.file == file_ && row < lines_->rows().rowCount(); ++row) {
    if (line_at(row) != position.line) continue;
    lines_->setCurrentIndex(lines_->rows().index(row, 0));
    return;
  }
}

// Those that the user has named and that are still there.
std::vector<std::string> SourcePage::directories(const char* key) const {
  std::vector<std::string> known;
  for (const QString& directory : settings_.value(key).toStringList()) {
    if (QFileInfo::exists(directory)) known.push_back(directory.toStdString());
  }
  return known;
}

void SourcePage::ask_for_directory(const char* key, const QString& title) {
  const QString directory = QFileDialog::getExistingDirectory(this, title);
  if (directory.isEmpty()) return;
  QStringList known = settings_.value(key).toStringList();
  known.removeAll(directory);
  known.prepend(directory);
  settings_.setValue(key, known.mid(0, 10));
  refresh();
}

}  // namespace flamewright::gui
