#include "gui/widgets/summary_page.hpp"

#include <QUrl>
#include <algorithm>

#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/diff/comparison.hpp"
#include "analyzer/query/heap.hpp"
#include "analyzer/report/advice_report.hpp"
#include "analyzer/report/diff_words.hpp"
#include "analyzer/report/info_report.hpp"
#include "analyzer/report/waits_report.hpp"
#include "gui/models/diff_tables.hpp"
#include "gui/models/text.hpp"
#include "gui/widgets/theme.hpp"

namespace flamewright::gui {
namespace {

constexpr std::size_t kSummaryRows = 10;

QString markup(std::string_view bytes) { return plain_text(bytes).toHtmlEscaped(); }

// Writes the page. Every string from a profile goes through markup().
class SummaryWriter {
 public:
  SummaryWriter(const Snapshot& snapshot, const QPalette& palette)
      : snapshot_(snapshot),
        analysis_(snapshot.head.analysis),
        summary_(summarise(*analysis_->profile)),
        muted_(muted_text(palette).name()) {
    html += "<h2>" + markup(snapshot.head.title) + "</h2>";
    if (const auto waits = summarise_waits(*analysis_->profile)) {
      write_split({{{"running", kRunningColour}, waits->running.value_or(0)},
                   {{"ready to run", kReadyColour}, waits->ready.value_or(0)},
                   {{"blocked", kWaitingColour}, waits->blocked}},
                  waits->total());
      write_waits(*waits);
    } else {
      write_split({{kind_legend(FrameKind::user), summary_.total - summary_.kernel},
                   {kind_legend(FrameKind::kernel), summary_.kernel}},
                  summary_.total);
    }
    if (const std::string heap = describe_heap(*analysis_->profile); !heap.empty())
      html += "<p>" + markup(heap) + "</p>";
    if (snapshot.comparison) write_comparison();
    write_trust();
    write_hottest();
    write_advice();
    write_metadata();
  }

  QString html;
  std::vector<SummaryPage::Link> links;

 private:
  QString link(const SummaryPage::Link& target, const QString& text) {
    links.push_back(target);
    return "<a style='text-decoration:none' href='link:" + QString::number(links.size() - 1) + "'>" +
           text.toHtmlEscaped() + "</a>";
  }

  QString function_link(std::string_view name, FrameKind kind) {
    return "<span style='color:" + to_qcolor(kind_legend(kind).fill).name() + "'>■</span> " +
           link({Symbol{std::string(name), kind}}, brief_name(name, 80));
  }

  QString quiet_cell(const QString& content, const char* align = "left") const {
    return "<td align='" + QString(align) + "' style='white-space:nowrap; color:" + muted_ + "'>" + content +
           "&nbsp;&nbsp;</td>";
  }

  void write_list(const std::vector<std::string>& sentences) {
    html += "<ul style='margin-top:0; -qt-list-indent:0; margin-left:16px'>";
    for (const std::string& sentence : sentences) html += "<li>" + markup(sentence) + "</li>";
    html += "</ul>";
  }

  void write_split(const std::vector<std::pair<LegendEntry, std::int64_t>>& parts, std::int64_t total) {
    if (total == 0) return;
    html += "<table width='100%' cellspacing='0' cellpadding='6'><tr>";
    for (const auto& [part, weight] : parts) {
      const double share = share_of(weight, total);
      if (share == 0) continue;
      const Colour fill = part.fill;
      html += "<td width='" + QString::number(std::clamp(qRound(100 * share), 1, 100)) + "%' bgcolor='" +
              to_qcolor(fill).name() +
              "' style='white-space:nowrap; color:" + to_qcolor(label_colour(fill)).name() + "'>" +
              markup(format_share(share)) + " " + markup(part.label) + "</td>";
    }
    html += "</tr></table>";
  }

  void write_waits(const WaitSummary& waits) {
    html += "<p>";
    for (const std::string& sentence : split_sentences(waits)) html += markup(sentence) + "<br>";
    html += "</p><table cellpadding='2'><tr>";
    for (const char* heading : {"Blocked", "Waits", "Longest"}) html += quiet_cell(heading, "right");
    html += quiet_cell("On") + quiet_cell("In") + "</tr>";
    for (const WaitPlace& place :
         std::span(waits.places).first(std::min(kSummaryRows, waits.places.size()))) {
      const auto& [blocked, count, longest] = place.total;
      html += "<tr>";
      for (const std::string& figure :
           {format_share(share_of(blocked, waits.total())), count > 0 ? with_commas(count) : "",
            longest > 0 ? format_duration(static_cast<double>(longest)) : ""})
        html += "<td align='right' style='white-space:nowrap'>" + markup(figure) + "&nbsp;&nbsp;</td>";
      html += quiet_cell(markup(kWaitCauseNames.at(index_of(place.cause)))) + "<td>" +
              markup(describe_path(place.path));
      if (!place.wakers.empty()) {
        const WaitParty& waker = place.wakers.front();
        html += "<br><span style='color:" + muted_ + "'>" +
                markup(format_share(share_of(waker.blocked, blocked))) + " woken by " +
                markup(waker.thread + ": " + describe_path(waker.path)) + "</span>";
      }
      html += "</td></tr>";
    }
    html += "</table><p>" + markup(idle_sentence(waits)) + "</p>";
  }

  void write_comparison() {
    const Comparison& comparison = *snapshot_.comparison;
    html += "<h3>Against " + markup(snapshot_.base->title) + "</h3><p>" + markup(verdict_line(comparison)) +
            "</p><p>";
    for (const std::string& sentence : verdict_details(comparison)) html += markup(sentence) + " ";
    html += markup(totals_sentence(comparison)) + "</p><p style='color:" + muted_ + "'>" +
            markup(method_sentence(comparison)) + "</p><table cellpadding='2'>";
    for (const Cause& cause :
         std::span(comparison.causes).first(std::min(kSummaryRows, comparison.causes.size()))) {
      if (cause.neutral()) break;
      const NamedChange& function = comparison.functions[cause.function];
      html += "<tr><td>" + function_link(function.name, function.kind) + "&nbsp;&nbsp;</td><td>" +
              markup(describe_shift(comparison.change_of(cause))) + (cause.in_self ? ", in itself" : "") +
              (cause.role == Role::offset ? ", made up for elsewhere" : "") + "</td></tr>";
    }
    html += "</table>";
  }

  void write_trust() {
    const Profile& profile = *analysis_->profile;
    std::vector<std::string> sentences = caveats(profile, summary_);
    if (!profile.metadata().counters) {
      sentences.emplace_back("The file does not say whether samples were lost or stacks were cut.");
    } else if (sentences.empty()) {
      sentences.emplace_back(
          "No sample was lost, every stack is complete, and every sample fell in a named function.");
    }
    if (snapshot_.comparison)
      sentences.insert(sentences.end(), snapshot_.comparison->warnings.begin(),
                       snapshot_.comparison->warnings.end());
    html += "<h3>How far to trust it</h3>";
    write_list(sentences);
  }

  void write_finding(const Finding& finding) {
    std::string pattern;
    for (const auto& evidence : finding.evidence)
      pattern += (pattern.empty() ? "" : "|") + Pattern::exactly(evidence.function);
    html += "<p><b>" + link({.pattern = pattern}, plain_text(finding.rule.title)) + "</b>&nbsp; " +
            markup(format_share(finding.share)) + "&nbsp; <span style='color:" + muted_ + "'>" +
            markup(describe_gain(finding)) + "</span><br>" + markup(finding.rule.explanation) + "</p>";
    std::vector<std::string> sentences = finding.rule.suggestions;
    if (const std::string risk = describe_risk(finding.rule); !risk.empty())
      sentences.push_back("Risk: " + risk);
    write_list(sentences);
  }

  void write_advice() {
    html += "<h3>What to try</h3>";
    try {
      const Advice advice = advise(*analysis_->profile, load_rules());
      for (const Finding& finding : advice.findings) write_finding(finding);
      if (advice.findings.empty()) html += "<p>None of the known costs is large here.</p>";
      for (const std::string& note : advice.notes) html += "<p>" + markup(note) + "</p>";
    } catch (const Error& error) {
      html += "<p>No advice: " + markup(error.problem().where) + " " + markup(error.problem().what) + "</p>";
    }
  }

  void write_hottest() {
    const SharedTable table = function_table(analysis_, Breadth::narrow);
    html += "<h3>Hottest functions</h3><table cellpadding='2'><tr>" + quiet_cell("Self", "right") +
            quiet_cell("Total", "right") + "</tr>";
    for (std::size_t row = 0;
         row < std::min(kSummaryRows, table->row_count) && table->columns[0].amount(row) > 0; ++row) {
      html += "<tr>";
      for (const int column : {0, 1})
        html += "<td align='right'>" + markup(table->columns[column].text(row)) + "&nbsp;&nbsp;</td>";
      html += "<td>" + function_link(table->subject(row).name, table->subject(row).kind) + "</td></tr>";
    }
    html += "</table>";
  }

  void write_metadata() {
    const Runs& runs = snapshot_.document->head;
    auto lines = info_lines(*analysis_->profile, summary_);
    if (runs.each.size() > 1) lines.emplace_back("Runs", std::to_string(runs.each.size()) + ", added up");
    lines.emplace_back("Format", runs.format);
    html += "<h3>What was recorded</h3><table cellpadding='2'>";
    for (const auto& [label, value] : lines)
      html += "<tr>" + quiet_cell(markup(label)) + "<td>" + markup(value) + "</td></tr>";
    html += "</table>";
  }

  const Snapshot& snapshot_;
  SharedAnalysis analysis_;
  Summary summary_;
  QString muted_;
};

}  // namespace

SummaryPage::SummaryPage(Session& session) : session_(session) {
  session.show_failures_of(job_);
  setAccessibleName("Summary");
  setFrameShape(QFrame::NoFrame);
  setOpenLinks(false);
  document()->setDocumentMargin(16);
  refresher_.follow(session, {&Session::changed});
  connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& url) {
    const Link link = links_.at(url.path().toUInt());
    session_.zoom_to(session_.appearance().direction, {});
    session_.zoom_to(Direction::top_down, {});
    session_.select(link.function ? std::optional(Selection{*link.function}) : std::nullopt);
    session_.set_search(link.pattern, !link.pattern.empty());
    if (on_link) on_link();
  });
}

void SummaryPage::refresh() {
  if (!session_.snapshot()) return;
  job_.start([this, snapshot = session_.snapshot(), colours = palette()](Observer&) {
    SummaryWriter writer(*snapshot, colours);
    return [this, html = std::move(writer.html), links = std::move(writer.links)] {
      links_ = links;
      setHtml(html);
    };
  });
}

void SummaryPage::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) refresher_.request();
  QTextBrowser::changeEvent(event);
}

}  // namespace flamewright::gui
