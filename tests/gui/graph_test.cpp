#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QPushButton>
#include <QStatusBar>
#include <QToolButton>
#include <QToolTip>

#include "tests/gui/viewer.hpp"

namespace flamewright::gui {
namespace {

TEST_F(Viewer, DrawsFramesToScaleInThePalettesColours) {
  open_stacks();
  EXPECT_THAT(frames_in_row(2), ElementsAre("parse", "respond"));
  EXPECT_NEAR(middle_of("respond").x(), the<FlameView>().viewport()->width() * (0.15 + 0.85 / 2), 2);
  EXPECT_EQ(colour_of("write"), to_qcolor(frame_colour("write", FrameKind::user)));
  EXPECT_EQ(colour_of("tcp_sendmsg"), to_qcolor(frame_colour("tcp_sendmsg", FrameKind::kernel)));
}

TEST_F(Viewer, AClickZoomsAndKeysGoBackAndForward) {
  open_stacks();
  click_frame("format");
  EXPECT_THAT(frames_in_row(3), ElementsAre("format"));
  EXPECT_EQ(label("graph heading"), "25 samples, 25.0% in format");
  press(Qt::Key_Left, Qt::AltModifier);
  EXPECT_THAT(frames_in_row(3), ElementsAre("scan", "format", "write"));
  press(Qt::Key_Right, Qt::AltModifier);
  EXPECT_THAT(frames_in_row(3), ElementsAre("format"));
  press(Qt::Key_Escape);
  EXPECT_THAT(frames_in_row(2), ElementsAre("parse", "respond"));
}

TEST_F(Viewer, TheKeyboardAloneWalksZoomsAndCopies) {
  open_stacks();
  for (const Qt::Key key : {Qt::Key_Up, Qt::Key_Up, Qt::Key_Up, Qt::Key_Left, Qt::Key_Return}) press(key);
  EXPECT_THAT(frames_in_row(3), ElementsAre("format"));
  press(Qt::Key_C, Qt::ControlModifier);
  EXPECT_EQ(QApplication::clipboard()->text().toStdString(), "format");
  press(Qt::Key_C, Qt::ControlModifier | Qt::ShiftModifier);
  EXPECT_EQ(QApplication::clipboard()->text().toStdString(), "main\nrespond\nformat\n");
}

TEST_F(Viewer, SearchesByTextOrPatternAndTellsTheShare) {
  open_stacks();
  press(Qt::Key_F, Qt::ControlModifier);
  type("scan|pars");
  EXPECT_EQ(label("matches"), "No match");
  click(&the<QToolButton>("as pattern"));
  EXPECT_EQ(label("matches"), "Matched 40.0%");  // not 50: scan under parse counts once
  EXPECT_EQ(colour_of("scan"), to_qcolor(kMatchColour));
  EXPECT_NE(colour_of("write"), to_qcolor(kMatchColour));
  press(Qt::Key_F, Qt::ControlModifier);
  type("(");
  EXPECT_EQ(label("matches"), "Not a valid pattern");
}

TEST_F(Viewer, TurnsBottomUpAndUpsideDown) {
  open_stacks();
  press(Qt::Key_B, Qt::ControlModifier);
  EXPECT_THAT(frames_in_row(1), ElementsAre("parse", "scan", "tcp_sendmsg"));
  EXPECT_GT(middle_of("all").y(), middle_of("scan").y());
  press(Qt::Key_I, Qt::ControlModifier);
  EXPECT_LT(middle_of("all").y(), middle_of("scan").y());
  click_frame("scan");
  EXPECT_THAT(frames_in_row(2), ElementsAre("format", "parse"));
}

TEST_F(Viewer, FiltersStackAndAreUndoneOneByOne) {
  open_stacks();
  pick_for_frame("scan", "Only stacks with scan");
  pick_for_frame("respond", "Hide frames of respond");
  EXPECT_THAT(frames_in_row(2), ElementsAre("format", "parse"));
  EXPECT_EQ(label("graph heading"), "35 samples");
  press(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_THAT(frames_in_row(2), ElementsAre("parse", "respond"));
  press(Qt::Key_Z, Qt::ControlModifier | Qt::ShiftModifier);
  click(the<QWidget>("filters").findChildren<QToolButton*>().front());
  EXPECT_THAT(frames_in_row(2), ElementsAre("format", "parse", "write"));
}

TEST_F(Viewer, TellsRunningFromWaiting) {
  open_stacks("app;[off-cpu];nap 90\napp;work 10\n");
  pick_for_frame("app", "On CPU only");
  EXPECT_THAT(frames_in_row(2), ElementsAre("work"));
}

TEST_F(Viewer, NamesStayPlainText) {
  const std::string name = "<b>a&b</b> <img src=x>";
  open_stacks("main;" + name + " 3\n");
  QWidget* graph = the<FlameView>().viewport();
  QMouseEvent move(QEvent::MouseMove, middle_of(name), QPointF(), Qt::NoButton, {}, {});
  QApplication::sendEvent(graph, &move);
  EXPECT_THAT(window->statusBar()->currentMessage().toStdString(), HasSubstr("3 samples, 100.0%"));
  QHelpEvent help(QEvent::ToolTip, middle_of(name), {});
  QApplication::sendEvent(graph, &help);
  EXPECT_THAT(QToolTip::text().toStdString(), HasSubstr("&lt;b&gt;a&amp;b&lt;/b&gt; &lt;img src=x&gt;"));

  open_stacks("main;<i>R&D 3\nmain 1\n");
  pick_for_frame("<i>R&D", "Only stacks with <i>R&&D");
  EXPECT_EQ(label("selected function"), "<i>R&D");
  EXPECT_EQ(the<QLabel>("selected function").textFormat(), Qt::PlainText);
}

TEST_F(Viewer, NoLabelTakesAFileOrAFunctionForMarkup) {
  open({{scratch.write("<i>\x1b.folded", "main;<i>\x1b 3\n")}});
  click_frame("<i>\x1b");
  click_tab("Source");
  open({{scratch / "<i>\x1b.absent"}});
  int naming = 0;
  for (const QLabel* label : window->findChildren<QLabel*>()) {
    EXPECT_FALSE(label->toolTip().contains("<i>"));
    if (!label->text().contains("<i>")) continue;
    ++naming;
    EXPECT_EQ(label->textFormat(), Qt::PlainText);
    EXPECT_THAT(label->text().toStdString(), HasSubstr(R"(<i>\x1b)"));
  }
  EXPECT_GE(naming, 3);
  restart();
  EXPECT_THAT(the<QPushButton>("recent").text().toStdString(), testing::EndsWith(R"(<i>\x1b.folded)"));
}

TEST_F(Viewer, ADeepStackOpensBeyondItsTrunk) {
  std::string stack;
  for (int depth = 0; depth < 20'000; ++depth) stack += "descend;";
  open_stacks(stack + "bottom 1\n");
  click_frame("bottom");
  EXPECT_EQ(selected(), "bottom");
  click_tab("Call tree");
  EXPECT_EQ(selected(), "bottom");
}

}  // namespace
}  // namespace flamewright::gui
