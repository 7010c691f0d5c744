#include <unistd.h>

#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>

#include "analyzer/base/subprocess.hpp"
#include "tests/gui/viewer.hpp"

namespace flamewright::gui {
namespace {

constexpr int kRecordDeadline = 120'000;

class Recorder : public Viewer {
 protected:
  void SetUp() override {
    NEEDS(::geteuid() == 0, "root");
    NEEDS(std::filesystem::exists(ratio), "the recorder's workloads");
    press(Qt::Key_R, Qt::ControlModifier);
    the<QLineEdit>("output").setText(QString::fromStdString(scratch / "new.pprof"));
  }

  bool log_says(const char* words) {
    return QTest::qWaitFor([&] { return the<QPlainTextEdit>().toPlainText().contains(words); },
                           kRecordDeadline);
  }

  bool opens() {
    const bool opened =
        QTest::qWaitFor([&] { return window->session().snapshot() != nullptr; }, kRecordDeadline);
    Job::wait_for_all();
    return opened;
  }

  const std::string ratio = test::build_dir() / "workloads/ratio";
};

TEST_F(Recorder, RunsACommandAndOpensItsProfile) {
  QTest::keyClicks(&the<QLineEdit>("command"), "no-such-program");
  click(&the<QPushButton>("record"));
  ASSERT_TRUE(log_says("no-such-program"));
  ASSERT_TRUE(QTest::qWaitFor([&] { return the<QLineEdit>("command").isEnabled(); }, kRecordDeadline));

  the<QLineEdit>("command").setText(QString::fromStdString('"' + ratio + "\" 200"));
  click(&the<QPushButton>("record"));
  ASSERT_TRUE(opens());
  EXPECT_THAT(rows_of("Highlights"), Contains(HasSubstr("three_parts")));
}

TEST_F(Recorder, ShowsWhatACommandPrintsAsPlainText) {
  the<QLineEdit>("command").setText(R"(sh -c "printf '<b>\033[2J'; exec sleep 9999")");
  click(&the<QPushButton>("record"));
  EXPECT_TRUE(log_says(R"(<b>\x1b[2J)"));
  click(&the<QPushButton>("record"));
  ASSERT_TRUE(opens());
}

TEST_F(Recorder, PicksAProcessAndStopsWhenAsked) {
  const std::string seconds = "9999." + std::to_string(::getpid());
  const Subprocess sleeper({"sleep", seconds});
  click_tab("Running &process");
  QTest::keyClicks(&the<QLineEdit>("process filter"), QString::fromStdString("sleep " + seconds));
  Job::wait_for_all();
  ASSERT_THAT(rows_of("Processes"), ElementsAre(testing::StartsWith(std::to_string(sleeper.pid()) + "|")));
  click_row("Processes", 0);
  click(&the<QPushButton>("record"));
  ASSERT_TRUE(log_says("Recording sleep"));
  click(&the<QPushButton>("record"));
  ASSERT_TRUE(opens());
  EXPECT_EQ(window->session().snapshot()->head.analysis->profile->facts().command, "sleep " + seconds);
}

}  // namespace
}  // namespace flamewright::gui
