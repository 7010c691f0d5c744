#include <QHeaderView>
#include <QTextBrowser>
#include <QTreeWidget>

#include "analyzer/formats/save.hpp"
#include "tests/gui/viewer.hpp"

namespace flamewright::gui {
namespace {

TEST_F(Viewer, TheFunctionTableSortsAndFollowsTheSearch) {
  open_stacks();
  click_tab("Functions");
  EXPECT_EQ(rows_of("Functions")[1], "35.0%|35 samples|35.0%|35 samples|scan");
  QHeaderView* header = the<TableView>("Functions").horizontalHeader();
  click(header->viewport(), {header->sectionViewportPosition(2) + 20, 5});
  EXPECT_EQ(rows_of("Functions")[0], "||100.0%|100 samples|main");
  press(Qt::Key_F, Qt::ControlModifier);
  type("p");
  EXPECT_THAT(rows_of("Functions"),
              ElementsAre(HasSubstr("respond"), HasSubstr("tcp_sendmsg"), HasSubstr("parse")));
}

TEST_F(Viewer, AllViewsShareOneSelection) {
  open_stacks();
  click_row("Highlights", 1);
  EXPECT_EQ(label("selected function"), "scan");
  EXPECT_THAT(rows_of("Callers"), ElementsAre("25.0%|format", "10.0%|parse"));
  click_row("Callers", 1);
  EXPECT_THAT(rows_of("Callees"), ElementsAre("10.0%|scan"));
  click_tab("Functions");
  EXPECT_EQ(the<TableView>("Functions").currentIndex().siblingAtColumn(4).data(), "parse");
  click_tab("Call tree");
  EXPECT_EQ(the<QTreeWidget>().currentItem()->text(2), "parse");
}

TEST_F(Viewer, TheCallTreeOpensAlongTheHotPathAndThenOnRequest) {
  open_stacks();
  press(Qt::Key_4, Qt::AltModifier);
  QTreeWidgetItem* main = the<QTreeWidget>().topLevelItem(0);
  EXPECT_EQ(main->child(0)->child(0)->child(0)->text(2), "tcp_sendmsg");
  QTreeWidgetItem* parse = main->child(1);
  EXPECT_EQ(parse->text(0) + parse->text(1), "15.0%5.0%");
  EXPECT_EQ(parse->childCount(), 0);
  click(the<QTreeWidget>().viewport(), the<QTreeWidget>().visualItemRect(parse).center());
  for (const Qt::Key key : {Qt::Key_Plus, Qt::Key_Down}) press(key);
  EXPECT_EQ(window->session().selection()->path, (SymbolPath{{"main"}, {"parse"}, {"scan"}}));
}

TEST_F(Viewer, ShowsSourceLinesWithTheirCost) {
  ProfileBuilder builder;
  builder.add_metric({.name = "samples", .unit = "count"});
  const StringId file = builder.string(scratch.write("spin.c", "void spin() {\n\tfor (;;) {}\n}\n"));
  const FrameId frame = builder.frame({.function = builder.string("spin"), .file = file, .line = 2});
  builder.add_row(builder.stack(StackId::root, frame), ThreadId::none, std::array<std::int64_t, 1>{4});
  StringSink pprof;
  save_profile(std::move(builder).build(), "pprof", pprof);
  open({{scratch.write("spin.pprof", pprof.text)}});
  click_frame("spin");
  click_tab("Source");
  EXPECT_THAT(rows_of("Source"),
              ElementsAre("||1|void spin() {", "100.0%|100.0%|2|    for (;;) {}", "||3|}"));
}

TEST_F(Viewer, TheSummaryLinksAFindingToItsFrames) {
  open_stacks(
      "main;[incomplete];<b>bold 50\nmain;send;ip_output_[k];nf_hook_slow_[k];nf_conntrack_in_[k] 50\n");
  click_tab("Summary");
  auto& page = the<QTextBrowser>();
  const std::string text = page.toPlainText().toStdString();
  for (const char* part : {"50.0% kernel", "50.0% of the profile is in stacks whose callers", "<b>bold"})
    EXPECT_THAT(text, HasSubstr(part));

  QTextCursor finding = page.document()->find("What to try");
  finding.movePosition(QTextCursor::NextBlock);
  finding.movePosition(QTextCursor::Right, QTextCursor::MoveAnchor, 2);
  page.setTextCursor(finding);
  click(page.viewport(), page.cursorRect().center());
  EXPECT_EQ(colour_of("nf_hook_slow"), to_qcolor(kMatchColour));
  EXPECT_EQ(label("matches"), "Matched 50.0%");
}

}  // namespace
}  // namespace flamewright::gui
