// The script of a flame graph, part 1 of 4: frames as data. The parts share one scope.
/* exported percent, widest, readFrames, pathTo, compile, withReadableTime */

const percent = (share, digits) => (100 * share).toFixed(digits) + '%';
const widest = frames =>
    frames.reduce((best, next) => (best && best.width >= next.width ? best : next), null);

// Frames come depth first, so a frame's caller is the last one seen a row nearer the root.
function readFrames(container, rowHeight) {
  const latest = [];
  let rootY = null;
  return Array.from(container.children, element => {
    const [title, rect, text, line] = element.children;
    const y = Number(rect.getAttribute('y'));
    if (rootY === null) rootY = y;
    const depth = Math.round(Math.abs(y - rootY) / rowHeight);
    const tooltip = title.textContent;
    const name = rect.getAttribute('fg:name') || tooltip.slice(0, tooltip.lastIndexOf(' ('));
    const frame = {
      element,
      rect,
      text,
      line,
      depth,
      tooltip,
      name,
      label: rect.getAttribute('fg:label') || name,
      kernel: rect.getAttribute('fg:kind') === 'kernel',
      x: Number(rect.getAttribute('fg:x')),
      width: Number(rect.getAttribute('fg:w')),
      before: Number(rect.getAttribute('fg:before')),
      after: Number(rect.getAttribute('fg:after')),
      parent: latest[depth - 1] || null,
      children: [],
    };
    if (frame.parent) frame.parent.children.push(frame);
    latest[depth] = frame;
    return frame;
  });
}

function pathTo(frame) {
  const path = [];
  for (; frame.parent; frame = frame.parent) path.push(frame);
  return path.reverse();
}

// Text that is no regular expression, such as "operator(", is looked for as it stands.
function compile(pattern, matchCase) {
  const flags = matchCase ? '' : 'i';
  try {
    return new RegExp(pattern, flags);
  } catch (malformed) {
    return new RegExp(escapePattern(pattern), flags);
  }
}

function escapePattern(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

function withReadableTime(details) {
  return details.replace(/^ \(([\d,]+) nanoseconds,/, (whole, digits) => {
    const value = Number(digits.replace(/,/g, ''));
    const [size, unit] = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs']].find(pair => value >= pair[0]) || [1, 'ns'];
    return ` (${Number((value / size).toPrecision(4))} ${unit},`;
  });
}
