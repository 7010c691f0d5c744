// Sorting, filtering and links into the graphs, for report pages. html_page.hpp describes the markup.
(function() {
'use strict';

function onActivation(element, act) {
  element.tabIndex = 0;
  element.addEventListener('click', act);
  element.addEventListener('keydown', event => {
    if (event.key === 'Enter') act();
  });
}

// Numbers start with the largest and names with the first.
function sortBy(table, heading) {
  const rows = Array.from(table.tBodies[0].rows);
  const cell = row => row.cells[heading.cellIndex];
  const numeric = rows.some(row => 'value' in cell(row).dataset);
  const last = heading.getAttribute('aria-sort');
  const descending = last ? last === 'ascending' : numeric;
  const order = numeric ? (one, other) => cell(one).dataset.value - cell(other).dataset.value :
                          (one, other) => cell(one).textContent.localeCompare(cell(other).textContent);
  rows.sort((one, other) => (descending ? order(other, one) : order(one, other)));
  for (const row of rows) table.tBodies[0].appendChild(row);
  for (const other of table.querySelectorAll('th')) other.removeAttribute('aria-sort');
  heading.setAttribute('aria-sort', descending ? 'descending' : 'ascending');
}

for (const table of document.querySelectorAll('table.sortable')) {
  for (const heading of table.querySelectorAll('th')) onActivation(heading, () => sortBy(table, heading));
}

for (const field of document.querySelectorAll('input[data-filters]')) {
  field.addEventListener('input', () => {
    const wanted = field.value.toLowerCase();
    for (const row of document.getElementById(field.dataset.filters).tBodies[0].rows) {
      row.hidden = !row.textContent.toLowerCase().includes(wanted);
    }
  });
}

// In a narrow window a row is a card, and each figure has its heading beside it.
for (const table of document.querySelectorAll('table')) {
  if (!table.tHead) continue;
  table.classList.add('labelled');
  const headings = Array.from(table.tHead.rows[0].cells, heading => heading.textContent);
  for (const cell of table.querySelectorAll('td')) cell.dataset.label = headings[cell.cellIndex] || '';
}

for (const link of document.querySelectorAll('[data-graph]')) {
  const graph = window.flamewright.graph(link.dataset.graph);
  if (!graph || (!link.dataset.zoom && !graph.draws(link.dataset.find))) {
    link.classList.add('not-drawn');
    continue;
  }
  link.setAttribute('role', 'link');
  onActivation(link, () => {
    if (link.dataset.zoom)
      graph.zoomToPath(JSON.parse(link.dataset.zoom));
    else
      graph.zoomToFunction(link.dataset.find);
    graph.takeFocus();
  });
}
})();
