#include "gui/widgets/bars.hpp"

#include <QAction>
#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPainter>
#include <QProgressBar>
#include <QToolButton>

#include "gui/models/text.hpp"
#include "gui/widgets/plain_label.hpp"
#include "gui/widgets/theme.hpp"

namespace flamewright::gui {
namespace {

QHBoxLayout* row_in(QWidget* bar, int margin) {
  auto* row = new QHBoxLayout(bar);
  row->setContentsMargins(6, margin, 6, margin);
  row->setSpacing(6);
  return row;
}

QToolButton* small_button(const QString& text, const QString& meaning) {
  auto* button = new QToolButton;
  button->setText(text);
  button->setToolTip(meaning);
  button->setAccessibleName(meaning);
  return button;
}

QString message_of(const Problem& problem) {
  const QString head = plain_text(Problem{problem.where, problem.what, {}}.describe());
  return problem.remedy.empty() ? head : head + "\n" + plain_text(problem.remedy);
}

QString describe_matches(const Search& search) {
  if (!search.fault.empty()) return "Not a valid pattern";
  if (!search.head_share) return {};
  if (search.base_share)
    return plain_text("Matched " + format_share(*search.base_share) + " → " +
                      format_share(*search.head_share));
  return *search.head_share == 0 ? "No match" : plain_text("Matched " + format_share(*search.head_share));
}

void add_chip(QHBoxLayout& row, Session& session, const std::string& label, const FilterState& without) {
  QToolButton* chip = small_button(menu_text(plain_text(label)) + "  ×", "Remove this filter");
  chip->setMinimumWidth(30);
  QObject::connect(
      chip, &QToolButton::clicked, &session, [&session, without] { session.set_filter_state(without); },
      Qt::QueuedConnection);
  row.addWidget(chip);
}

void fill_filter_bar(QHBoxLayout& row, Session& session) {
  while (QLayoutItem* item = row.takeAt(0)) {
    delete item->widget();
    delete item;
  }
  const FilterState& filter_state = session.filter_states().now();
  row.addWidget(new QLabel("Filters:"));
  for (std::size_t index = 0; index < filter_state.steps.size(); ++index) {
    FilterState without = filter_state;
    without.steps.erase(without.steps.begin() + static_cast<std::ptrdiff_t>(index));
    add_chip(row, session, filter_state.steps[index].label, without);
  }
  if (filter_state.range)
    add_chip(row, session, describe_range(*filter_state.range),
             {filter_state.steps, filter_state.baseline, std::nullopt});
  if (filter_state.baseline)
    add_chip(row, session, "Against " + describe_range(*filter_state.baseline),
             {filter_state.steps, filter_state.range, std::nullopt});
  row.addStretch();
  row.parentWidget()->setVisible(filter_state != FilterState{});
}

}  // namespace

QWidget* search_bar(Session& session) {
  auto* field = new QLineEdit;
  field->setObjectName("search");
  field->setAccessibleName("Search");
  field->setPlaceholderText("Search functions (Ctrl+F)");
  field->setClearButtonEnabled(true);
  field->setMaximumWidth(360);
  QToolButton* as_pattern = small_button(".*", "Search by regular expression (Alt+R)");
  as_pattern->setObjectName("as pattern");
  as_pattern->setCheckable(true);
  as_pattern->setShortcut(QKeySequence("Alt+R"));
  QLabel* matches = plain_label();
  matches->setObjectName("matches");

  auto* bar = new QWidget;
  QHBoxLayout* row = row_in(bar, 0);
  row->addWidget(field, 3);
  row->addWidget(as_pattern);
  row->addWidget(matches, 2);
  const auto search = [&session, field, as_pattern] {
    session.set_search(field->text().toStdString(), as_pattern->isChecked());
  };
  QObject::connect(field, &QLineEdit::textEdited, &session, search);
  QObject::connect(as_pattern, &QToolButton::clicked, &session, search);
  QObject::connect(&session, &Session::search_changed, bar, [&session, field, as_pattern] {
    const QString text = QString::fromStdString(session.search().text);
    if (field->text() != text) field->setText(text);
    as_pattern->setChecked(session.search().is_pattern);
  });
  QObject::connect(&session, &Session::matches_counted, bar, [&session, matches] {
    matches->setText(describe_matches(session.search()));
    matches->setToolTip(tooltip_text(session.search().fault.empty() ? "The share of samples that hold a match"
                                                                    : plain_text(session.search().fault)));
  });
  return bar;
}

QWidget* filter_bar(Session& session) {
  auto* bar = new QWidget;
  bar->setObjectName("filters");
  bar->hide();
  QHBoxLayout* row = row_in(bar, 3);
  QObject::connect(&session, &Session::filter_state_changed, bar,
                   [row, &session] { fill_filter_bar(*row, session); });
  return bar;
}

QWidget* progress_bar(Session& session) {
  QLabel* activity = plain_label();
  auto* meter = new QProgressBar;
  meter->setTextVisible(false);
  meter->setFixedSize(140, 12);
  QToolButton* cancel = small_button("Cancel", "Stop, and keep what is open (Esc)");
  cancel->setObjectName("cancel");
  cancel->setFixedHeight(activity->fontMetrics().height() + 4);

  auto* bar = new QWidget;
  bar->hide();
  QHBoxLayout* row = row_in(bar, 0);
  row->addWidget(activity);
  row->addWidget(meter);
  row->addWidget(cancel);
  QObject::connect(cancel, &QToolButton::clicked, &session, &Session::cancel);
  QObject::connect(&session, &Session::settled, bar, &QWidget::hide);
  QObject::connect(&session, &Session::progressed, bar,
                   [bar, activity, meter](const QString& text, double done) {
                     activity->setText(text.left(60));
                     meter->setMaximum(done < 0 ? 0 : 1000);
                     meter->setValue(qRound(done * 1000));
                     bar->show();
                   });
  return bar;
}

Banner::Banner(Session& session) : label_(plain_label()) {
  hide();
  label_->setObjectName("banner");
  label_->setWordWrap(true);
  label_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  QToolButton* close = small_button("Dismiss", "Dismiss this message");
  QHBoxLayout* row = row_in(this, 6);
  row->addSpacing(6);
  row->addWidget(label_, 1);
  row->addWidget(close);
  connect(close, &QToolButton::clicked, this, [this] { dismiss(); });
  connect(&session, &Session::opening, this, [this] { dismiss(); });
  connect(&session, &Session::changed, this, [this] {
    if (!failure_.isEmpty()) dismiss();
  });
  connect(&session, &Session::warned, this,
          [this](const Problem& problem) { add(message_of(problem), false); });
  connect(&session, &Session::failed, this,
          [this](const Problem& problem) { add(message_of(problem), true); });
}

void Banner::add(const QString& message, bool failure) {
  constexpr int kWarningsShown = 2;
  constexpr int kGistCharacters = 130;
  constexpr int kWarningsInTooltip = 30;
  if (failure) {
    failure_ = message;
  } else {
    warnings_.push_back(message);
  }
  QStringList lines;
  for (const QString& warning : warnings_.mid(0, kWarningsShown)) {
    const QString gist = warning.section('\n', 0, 0);
    lines.push_back(gist.size() > kGistCharacters ? gist.left(kGistCharacters) + "…" : gist);
  }
  if (warnings_.size() > kWarningsShown)
    lines.push_back("And " + QString::number(warnings_.size() - kWarningsShown) +
                    " more: point here to see them.");
  if (!failure_.isEmpty()) lines.push_front(failure_);
  label_->setText(lines.join("\n"));
  label_->setToolTip(warnings_.isEmpty() ? QString()
                                         : tooltip_text(warnings_.mid(0, kWarningsInTooltip).join("\n")));
  show();
  update();
}

void Banner::dismiss() {
  warnings_.clear();
  failure_.clear();
  hide();
}

void Banner::paintEvent(QPaintEvent* /*event*/) {
  const QColor accent = failure_.isEmpty() ? QColor(230, 165, 30) : QColor(220, 60, 50);
  QPainter painter(this);
  painter.fillRect(rect(), mix(palette().color(QPalette::Window), accent, 0.2));
  painter.fillRect(0, 0, 4, height(), accent);
}

}  // namespace flamewright::gui
