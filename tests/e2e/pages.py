"""Checks on a page or a picture that is open in Chromium."""

# Labels inside frames are left out: they are cut to their boxes on purpose.
TEXT_FAULTS = """
const boxes = [], faults = [];
const walker = document.createTreeWalker(document.documentElement, NodeFilter.SHOW_TEXT);
while (walker.nextNode()) {
  const node = walker.currentNode, range = document.createRange(), text = node.data.trim();
  if (!text || node.parentElement.closest('.fw-frames, script, style, title, desc')) continue;
  range.selectNodeContents(node);
  const frame = node.parentElement.closest('svg, .panel, .card, .verdict, html').getBoundingClientRect();
  const scrolls = node.parentElement.closest('.scrolling');
  for (const box of range.getClientRects()) {
    if (!box.width || (scrolls && box.bottom > frame.bottom)) continue;
    if (box.left < frame.left - 1 || box.right > Math.min(frame.right, innerWidth) + 1 ||
        box.bottom > frame.bottom + 1)
      faults.push('cut off: ' + text);
    const overlap = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]) > 3;
    const other = boxes.find(([b]) => overlap(box, b, 'left', 'right') && overlap(box, b, 'top', 'bottom'));
    if (other) faults.push(`${text} overlaps ${other[1]}`);
    boxes.push([box, text]);
  }
}
return faults;
"""


def text_faults(browser):
    """Text that overlaps other text, or reaches out of its panel or the window."""
    return browser.execute_script(TEXT_FAULTS)
