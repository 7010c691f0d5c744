#include <unistd.h>

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScrollBar>
#include <QSpinBox>
#include <QTextBrowser>
#include <set>

#include "analyzer/base/subprocess.hpp"
#include "analyzer/query/timeline.hpp"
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
    const Session& session = window->session();
    const bool opened =
        QTest::qWaitFor([&] { return session.snapshot() && !session.request().is_preview; }, kRecordDeadline);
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

TEST_F(Recorder, ShowsTheGraphWhileItRecordsAndKeepsTheZoomAndTheRange) {
  the<QLineEdit>("command").setText(QString::fromStdString('"' + ratio + "\" 100000"));
  click(&the<QPushButton>("record"));
  Session& session = window->session();
  const auto samples = [&] {
    return session.snapshot() ? session.snapshot()->document->head.sum->row_count() : 0;
  };
  ASSERT_TRUE(QTest::qWaitFor([&] { return samples() > 0; }, kRecordDeadline));
  Job::wait_for_all();
  EXPECT_EQ(window->windowTitle(), "Recording…");
  EXPECT_EQ(QApplication::activeModalWidget(), nullptr);
  click_frame("three_parts");
  const FilterState early{.range = time_span(*session.snapshot()->timeline)};
  const std::size_t at_first = samples();
  session.reload();  // an update is under way when the range is chosen
  session.set_filter_state(early);
  ASSERT_TRUE(QTest::qWaitFor([&] { return samples() > at_first; }, kRecordDeadline));

  click(&the<QPushButton>("record"));
  ASSERT_TRUE(opens());
  EXPECT_EQ(session.zooms(Direction::top_down).now().back().name, "three_parts");
  EXPECT_TRUE(session.snapshot()->filter_state == early);
  EXPECT_LT(session.snapshot()->head.analysis->profile->row_count(), samples());
  EXPECT_EQ(settings.value("recent").toStringList(),
            QStringList{QString::fromStdString(scratch / "new.pprof")});
}

TEST_F(Recorder, FoldsAnInterpreterAwayUntilAsked) {
  const std::string script = test::source_dir() / "tests/workloads/python/fixed_work.py";
  the<QLineEdit>("command").setText(QString::fromStdString("/usr/bin/python3 \"" + script + "\" 2000"));
  click(&the<QPushButton>("record"));
  ASSERT_TRUE(opens());
  // The first few samples, from before the runtime was read, show the interpreter in any case.
  const auto has_loop =
      Contains(testing::ContainsRegex("[5-9][0-9]\\..%.*_PyEval_Eval|100\\.0%.*_PyEval_Eval"));
  EXPECT_THAT(rows_of("Highlights").at(0), HasSubstr("handle"));
  EXPECT_THAT(rows_of("Highlights"), Not(has_loop));
  pick_for_frame("handle", "Show interpreter frames");
  EXPECT_THAT(rows_of("Highlights"), has_loop);
  press(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_THAT(rows_of("Highlights"), Not(has_loop));
}

TEST_F(Recorder, TakesADirectoryVariablesAndAnEvent) {
  the<QLineEdit>("command").setText(R"(sh -c "echo $GREETING >greeted")");
  the<QLineEdit>("directory").setText(QString::fromStdString(scratch.path()));
  the<QLineEdit>("environment").setText(R"("GREETING=hello there")");
  the<QComboBox>("event").setCurrentText("page-faults");
  click(&the<QPushButton>("record"));
  ASSERT_TRUE(opens());
  EXPECT_EQ(test::read_file(scratch / "greeted"), "hello there\n");
  EXPECT_EQ(window->session().snapshot()->head.analysis->profile->metadata().event, "page-faults");
}

TEST_F(Recorder, AWallProfileLeadsWithRunningAgainstWaitingAndItsTracksHaveNoHoles) {
  the<QLineEdit>("command").setText(
      QString::fromStdString('"' + (test::build_dir() / "workloads/pingpong").string() + '"'));
  the<QComboBox>("mode").setCurrentIndex(1);
  the<QSpinBox>("seconds").setValue(1);
  click(&the<QPushButton>("record"));
  ASSERT_TRUE(opens());
  EXPECT_EQ(the<FlameView>().verticalScrollBar()->value(), 0);
  const Profile& profile = *window->session().snapshot()->timeline;
  const Track track =
      thread_tracks(profile, time_span(profile), 500, 9, {.waits_unless_running = true}).front();
  std::string levels;
  for (std::size_t slice = 0; slice < 500; ++slice)
    levels += track.running[slice] + track.waiting[slice] > 0.99 ? '#' : ' ';
  EXPECT_THAT(levels, testing::MatchesRegex(" *#+ *"));
  click_tab("Summary");
  const std::string summary = the<QTextBrowser>().toPlainText().left(120).toStdString();
  EXPECT_THAT(summary, testing::AllOf(HasSubstr("% running"), Not(HasSubstr("% kernel"))));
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
  EXPECT_EQ(window->session().snapshot()->head.analysis->profile->metadata().command, "sleep " + seconds);
}

TEST_F(Recorder, TakesTheChildrenOfAProcessToo) {
  const std::string script =
      ratio + " 100000 </dev/null >/dev/null & echo; wait # " + std::to_string(::getpid());
  Pipe started;
  const Subprocess master({"sh", "-c", script},
                          {.output = started.write_end.get(), .own_process_group = true});
  char newline = 0;
  ASSERT_EQ(::read(started.read_end.get(), &newline, 1), 1);
  click_tab("Running &process");
  ASSERT_TRUE(QTest::qWaitFor(
      [&] {  // until the child has exec'd, it has the same command line
        the<QLineEdit>("process filter").clear();
        the<QLineEdit>("process filter").setText(QString::fromStdString(script));
        Job::wait_for_all();
        return rows_of("Processes").size() == 1;
      },
      kRecordDeadline));
  click_row("Processes", 0);
  the<QSpinBox>("seconds").setValue(1);
  click(&the<QPushButton>("record"));
  ASSERT_TRUE(opens());
  EXPECT_THAT(rows_of("Highlights"), Contains(HasSubstr("three_parts")));
}

TEST_F(Recorder, TakesAllProcessesOfOneName) {
  const std::string name = "nap" + std::to_string(::getpid());
  std::filesystem::create_symlink("/bin/sleep", scratch / name);
  const Subprocess picked({scratch / name, "9999"}), namesake({scratch / name, "8888"});
  click_tab("Running &process");
  the<QLineEdit>("process filter").setText(QString::fromStdString(name + " 9999"));
  Job::wait_for_all();
  click_row("Processes", 0);
  the<QCheckBox>("namesakes").setChecked(true);
  the<QComboBox>("mode").setCurrentText("Time off the CPU");
  the<QSpinBox>("seconds").setValue(1);
  click(&the<QPushButton>("record"));
  ASSERT_TRUE(opens());
  const Profile& profile = *window->session().snapshot()->head.analysis->profile;
  std::set<std::int32_t> pids;
  for (const ThreadId thread : profile.row_threads()) pids.insert(profile.thread(thread).pid);
  EXPECT_THAT(pids, testing::UnorderedElementsAre(picked.pid(), namesake.pid()));
}

}  // namespace
}  // namespace flamewright::gui
