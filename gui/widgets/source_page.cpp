#include "gui/widgets/source_page.hpp"

#include <QBoxLayout>
#include <QFileDialog>
#include <QLabel>
#include <QPushButton>
#include <QSettings>

#include "gui/models/profile_tables.hpp"
#include "gui/models/text.hpp"
#include "gui/widgets/plain_label.hpp"
#include "gui/widgets/table_view.hpp"

namespace flamewright::gui {
namespace {

constexpr const char* kSourceDirectoriesKey = "source/folders";

int hottest_row(const Table& table) {
  std::size_t hottest = 0;
  for (std::size_t row = 1; row < table.row_count; ++row) {
    if (table.columns[0].amount(row) > table.columns[0].amount(hottest)) hottest = row;
  }
  return static_cast<int>(hottest);
}

}  // namespace

SourcePage::SourcePage(Session& session, QSettings& settings)
    : session_(session),
      settings_(settings),
      heading_(plain_label()),
      find_(new QPushButton("Find sources…")),
      lines_(new TableView(session, "Source", TableView::Choosing::never)) {
  session.show_failures_of(job_);
  heading_->setObjectName("source heading");
  heading_->setWordWrap(true);
  auto* top = new QHBoxLayout;
  top->setContentsMargins(8, 6, 8, 0);
  top->addWidget(heading_, 1);
  top->addWidget(find_);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(0, 0, 0, 0);
  column->addLayout(top);
  column->addWidget(lines_, 1);
  setFocusProxy(lines_);
  connect(find_, &QPushButton::clicked, this, [this] { ask_for_directory(); });
  connect(&lines_->rows(), &TableModel::modelReset, this, [this] {
    lines_->doItemsLayout();
    lines_->scrollTo(lines_->rows().index(hottest_row_, 0), QAbstractItemView::PositionAtCenter);
  });
  refresher_.follow(session, {&Session::changed, &Session::selection_changed});
}

void SourcePage::refresh() {
  if (!session_.snapshot()) return;
  const SharedAnalysis analysis = session_.snapshot()->head.analysis;
  const auto function = session_.selection() ? analysis->find(session_.selection()->symbol) : std::nullopt;
  if (!function) {
    job_.cancel();
    heading_->setText("Select a function, in any view, to see what each of its lines costs.");
    find_->hide();
    lines_->rows().load([] { return std::make_shared<Table>(); });
    return;
  }
  std::vector<std::string> directories;
  for (const QString& directory : settings_.value(kSourceDirectoriesKey).toStringList())
    directories.push_back(directory.toStdString());
  job_.start([this, analysis, function = *function, directories](Observer&) {
    SourceListing listing = list_source(function, analysis->stacks, analysis->functions, directories);
    QString heading = brief_name(analysis->functions[function].name, 100);
    const bool has_file = !listing.file.empty();
    if (has_file) heading += " in " + plain_text(listing.file);
    for (const std::string& caveat : listing.caveats) heading += "\n" + plain_text(caveat);
    SharedTable table = source_table(analysis, std::move(listing));
    return [this, heading, has_file, table, row = hottest_row(*table)] {
      heading_->setText(heading);
      find_->setVisible(has_file);
      hottest_row_ = row;
      lines_->rows().load([table] { return table; });
    };
  });
}

void SourcePage::ask_for_directory() {
  const QString directory = QFileDialog::getExistingDirectory(this, "The directory that holds the sources");
  if (directory.isEmpty()) return;
  QStringList directories = settings_.value(kSourceDirectoriesKey).toStringList();
  directories.removeAll(directory);
  directories.prepend(directory);
  settings_.setValue(kSourceDirectoriesKey, directories.mid(0, 10));
  refresh();
}

}  // namespace flamewright::gui
