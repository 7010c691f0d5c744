#include "gui/widgets/report_page.hpp"

#include <QBoxLayout>
#include <QPlainTextEdit>
#include <QSvgRenderer>
#include <QSvgWidget>

namespace flamewright::gui {

QWidget* report_page(Session& session) {
  auto* page = new QWidget;
  auto* chart = new QSvgWidget;
  auto* text = new QPlainTextEdit;
  chart->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  text->setObjectName("report");
  text->setReadOnly(true);
  text->setFrameShape(QFrame::NoFrame);
  auto* column = new QVBoxLayout(page);
  column->addWidget(chart, 1);
  column->addWidget(text, 1);
  QObject::connect(&session, &Session::opened, page, [&session, chart, text] {
    const Overview shown = session.snapshot()->document->overview.value_or(Overview());
    chart->setVisible(!shown.chart.empty());
    if (!shown.chart.empty()) chart->load(QByteArray::fromStdString(shown.chart));
    chart->renderer()->setAspectRatioMode(Qt::KeepAspectRatio);
    text->setPlainText(QString::fromStdString(shown.text));
  });
  return page;
}

}  // namespace flamewright::gui
