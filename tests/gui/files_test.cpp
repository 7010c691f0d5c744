#include <fcntl.h>
#include <sys/stat.h>

#include <QApplication>
#include <QMimeData>
#include <QPushButton>
#include <QToolButton>

#include "analyzer/base/unique_fd.hpp"
#include "tests/gui/viewer.hpp"

namespace flamewright::gui {
namespace {

TEST_F(Viewer, ABadFileGetsTheAnalyzersMessageAndWhatWasOpenStays) {
  open_stacks();
  press(Qt::Key_O, Qt::ControlModifier);
  answer_dialog(scratch.write("notes.txt", "not a profile\n"));
  EXPECT_THAT(label("banner"), HasSubstr("notes.txt"));
  EXPECT_EQ(window->windowTitle(), "a.folded");
  EXPECT_THAT(frames_in_row(2), ElementsAre("parse", "respond"));
}

TEST_F(Viewer, StaysAliveWhileLoadingAndCanCancel) {
  open_stacks();
  ASSERT_EQ(::mkfifo((scratch / "slow").c_str(), 0600), 0);
  UniqueFd writer(::open((scratch / "slow").c_str(), O_RDWR));
  window->session().open({{scratch / "slow"}});
  QTest::mouseClick(the<FlameView>().viewport(), Qt::LeftButton, {}, middle_of("format"));
  ASSERT_TRUE(QTest::qWaitFor([&] { return frames_in_row(3) == Texts{"format"}; }, 60'000));
  EXPECT_TRUE(window->session().busy());
  click(&the<QToolButton>("cancel"));
  EXPECT_FALSE(window->session().busy());
  EXPECT_EQ(window->windowTitle(), "a.folded");
  ::unlink((scratch / "slow").c_str());  // or a reader that has yet to open it would wait for ever
}

TEST_F(Viewer, OpensWhatIsDroppedAndRemembersItWithTheLayout) {
  QMimeData data;
  data.setUrls({QUrl::fromLocalFile(QString::fromStdString(scratch.write("a.folded", kServerStacks)))});
  QDragEnterEvent enter({50, 50}, Qt::CopyAction, &data, Qt::LeftButton, {});
  QDropEvent drop({50, 50}, Qt::CopyAction, &data, Qt::LeftButton, {});
  QApplication::sendEvent(window.get(), &enter);
  QApplication::sendEvent(window.get(), &drop);
  Job::wait_for_all();
  press(Qt::Key_I, Qt::ControlModifier);
  press(Qt::Key_F9);

  restart();
  click(&the<QPushButton>("recent"));
  EXPECT_LT(middle_of("all").y(), middle_of("main").y());
  EXPECT_EQ(visible<QWidget>("inspector"), nullptr);
}

TEST_F(Viewer, ADirectoryOfRepeatsIsAddedUpAndItsStraysAreReported) {
  std::filesystem::create_directory(scratch / "runs");
  for (const char* name : {"runs/1.folded", "runs/2.folded"}) scratch.write(name, kServerStacks);
  scratch.write("runs/README", "Two runs.\n");
  open({{scratch / "runs"}});
  EXPECT_EQ(label("graph heading"), "200 samples");
  EXPECT_THAT(label("banner"), HasSubstr("README: skipped"));
}

TEST_F(Viewer, ExportsWhatIsShown) {
  open_stacks();
  click_frame("respond");
  for (const char* name : {"shown.svg", "shown.png", "shown.gif"}) {
    press(Qt::Key_E, Qt::ControlModifier);
    answer_dialog(scratch / name);
  }
  EXPECT_THAT(test::read_file(scratch / "shown.svg"),
              testing::AllOf(HasSubstr("write (60 samples, 60.0%)"), Not(HasSubstr("parse ("))));
  const QImage picture(QString::fromStdString(scratch / "shown.png"));
  EXPECT_EQ(picture.pixelColor(picture.width() - 20, 5),
            to_qcolor(frame_colour("tcp_sendmsg", FrameKind::kernel)));
  EXPECT_THAT(label("banner"), HasSubstr("End its name in .svg or .png"));
}

TEST_F(Viewer, EveryViewBearsAProfileWithNoWeight) {
  open_stacks("main;idle 0\n");
  for (const Qt::Key key : {Qt::Key_1, Qt::Key_3, Qt::Key_4, Qt::Key_5, Qt::Key_2})
    press(key, Qt::AltModifier);
  for (const Qt::Key key : {Qt::Key_Up, Qt::Key_Right, Qt::Key_Return}) press(key);
  EXPECT_EQ(label("graph heading"), "0 samples");
  press(Qt::Key_W, Qt::ControlModifier);
  EXPECT_EQ(visible<FlameView>(), nullptr);
}

}  // namespace
}  // namespace flamewright::gui
