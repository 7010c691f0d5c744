// Zoom, search and hover for Flamewright's graphs, in an SVG file or inline in a page.
// Names reach the document as text nodes only.
(function() {
'use strict';

const LABEL_INSET = 3;
const LEAST_OUTLINED = 3;
const HINT = 'Click a frame to zoom. Ctrl+F searches, arrow keys move, Esc resets.';
const graphs = [];

const percent = (share, digits) => (100 * share).toFixed(digits) + '%';
const widest = frames =>
    frames.reduce((best, next) => (best && best.width >= next.width ? best : next), null);

function toggleAttribute(element, name, value) {
  if (value)
    element.setAttribute(name, value);
  else
    element.removeAttribute(name);
}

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

class Graph {
  constructor(svg) {
    this.svg = svg;
    this.standalone = svg === document.documentElement;
    this.container = this.part('frames');
    this.frames = readFrames(this.container, Number(this.setting('row-height')));
    this.byElement = new Map(this.frames.map(frame => [frame.element, frame]));
    this.root = this.zoomed = this.frames[0];
    this.cursor = null;
    this.pattern = '';
    this.matchCase = true;
    this.restingText = HINT;
    if (this.setting('fluid')) {
      svg.removeAttribute('viewBox');
      svg.setAttribute('width', '100%');
    }
    svg.classList.add('fw-live');
    this.addSearchField();
    this.listen();
    this.resize();
    if (this.standalone) this.readAddress();
  }

  part(name) {
    return this.svg.querySelector('.fw-' + name);
  }
  setting(name) {
    return this.svg.getAttribute('fg:' + name);
  }

  // This graph, and those that zoom and search with it.
  group() {
    const name = this.setting('link-group');
    return graphs.filter(graph => graph !== this && name && graph.setting('link-group') === name)
        .concat(this);
  }

  // What a page may call.

  search(pattern, matchCase = this.matchCase) {
    for (const graph of this.group()) graph.showMatches(pattern, matchCase);
    this.writeAddress('replaceState');
  }

  find(name) {
    this.search(`^${escapePattern(name)}$`, true);
  }

  zoomTo(names) {
    for (const graph of this.group()) graph.follow(names.map(name => ({name})));
  }

  reset() {
    this.search('');
    this.zoom(this.root);
  }

  // Drawing.

  resize() {
    const margin = Number(this.container.getAttribute('x'));
    const width =
        this.setting('fluid') ? this.svg.getBoundingClientRect().width : this.svg.viewBox.baseVal.width;
    if (width <= 2 * margin || width === this.width) return;
    this.width = width;
    this.pixels = width - 2 * margin;
    this.container.setAttribute('width', this.pixels);
    this.placeSearchField();
    this.draw();
  }

  draw() {
    const {zoomed} = this;
    const callers = new Set(pathTo(zoomed)).add(this.root);
    for (const frame of this.frames) {
      frame.inZoom = frame === zoomed || Boolean(frame.parent && frame.parent.inZoom);
      const caller = !frame.inZoom && callers.has(frame);
      frame.element.classList.toggle('fw-caller', caller);
      frame.element.classList.toggle('fw-hidden', !frame.inZoom && !caller);
      if (caller || frame === zoomed)
        this.place(frame, 0, 1);
      else if (frame.inZoom)
        this.place(frame, (frame.x - zoomed.x) / zoomed.width, frame.width / zoomed.width);
    }
    this.part('unzoom').classList.toggle('fw-hidden', zoomed === this.root);
    this.showMatchedShare();
    this.showDetails(this.cursor);
  }

  place(frame, left, share) {
    const pixels = share * this.pixels;
    frame.rect.setAttribute('x', percent(left, 4));
    frame.rect.setAttribute('width', percent(share, 4));
    if (!this.setting('outlined')) toggleAttribute(frame.rect, 'stroke', pixels < LEAST_OUTLINED && 'none');
    frame.text.setAttribute('x', percent(left, 4));
    frame.text.textContent = this.fit(frame.label, pixels - 2 * LABEL_INSET, this.setting('keep-label-ends'));
    if (!frame.line) return;
    frame.line.setAttribute('x1', percent(left, 4));
    frame.line.setAttribute('x2', percent(left + share, 4));
  }

  fit(text, pixels, keepEnd) {
    const room = Math.floor(pixels / Number(this.setting('character-width')));
    if (text.length <= room) return text;
    if (!(room >= 3)) return '';
    const characters = Array.from(text);
    if (characters.length <= room) return text;
    return keepEnd ? '…' + characters.slice(1 - room).join('') : characters.slice(0, room - 1).join('') + '…';
  }

  // A long name gives way, so that the figures after it stay in sight.
  showDetails(frame) {
    const line = this.part('details');
    line.style.opacity = frame ? 1 : 0.6;
    if (!frame) {
      line.textContent = this.restingText;
      return;
    }
    const name = frame.tooltip.startsWith(frame.name) ? frame.name : frame.tooltip;
    const prefix = this.setting('name-type') ? this.setting('name-type') + ' ' : '';
    const figures = withReadableTime(frame.tooltip.slice(name.length));
    const taken = (prefix + figures).length * Number(this.setting('character-width'));
    line.textContent = prefix + this.fit(name, this.pixels - taken, false) + figures;
  }

  // Zooming.

  zoom(frame) {
    if (frame === this.zoomed) return;
    for (const graph of this.group()) {
      if (graph !== this) graph.follow(pathTo(frame));
    }
    this.show(frame, HINT);
    this.writeAddress('pushState');
  }

  show(frame, restingText) {
    this.zoomed = frame;
    this.restingText = restingText;
    this.draw();
  }

  // Zooms as far along another graph's call path as this one has it.
  follow(path) {
    let frame = this.root;
    for (const step of path) {
      const named = frame.children.filter(child => child.name === step.name);
      const next = widest(named.filter(child => child.kernel === step.kernel)) || widest(named);
      if (!next) return this.show(frame, `${step.name} is not drawn here, so its nearest caller is shown.`);
      frame = next;
    }
    return this.show(frame, HINT);
  }

  // Searching.

  addSearchField() {
    this.field = document.createElementNS('http://www.w3.org/1999/xhtml', 'input');
    this.field.setAttribute('placeholder', 'Search (regular expression)');
    this.field.setAttribute('aria-label', 'Search frames');
    this.field.setAttribute('spellcheck', 'false');
    this.field.addEventListener('input', () => this.search(this.field.value));
    this.holder = document.createElementNS(this.svg.namespaceURI, 'foreignObject');
    this.holder.classList.add('fw-hidden');
    this.holder.appendChild(this.field);
    this.svg.appendChild(this.holder);
  }

  // The field takes the place of the Search button, and pushes the button beside that away.
  placeSearchField() {
    const button = this.part('search');
    const size = Number(this.svg.getAttribute('font-size'));
    const width = Math.min(18 * size, this.width / 3);
    const inset = Number(button.getAttribute('dx'));
    const open = Boolean(this.pattern || this.typing);
    const place =
        {x: this.width + inset - width, y: button.getAttribute('y') - 1.35 * size, width, height: 2 * size};
    for (const [name, value] of Object.entries(place)) this.holder.setAttribute(name, value || 0);
    this.holder.classList.toggle('fw-hidden', !open);
    button.classList.toggle('fw-hidden', open);
    this.part('unzoom').setAttribute('dx', inset - (open ? width + size : 5 * size) || 0);
  }

  setTyping(typing) {
    this.typing = typing;
    this.placeSearchField();
    if (!typing) return;
    this.field.focus();
    this.field.select();
  }

  showMatches(pattern, matchCase) {
    Object.assign(this, {pattern, matchCase});
    const expression = pattern && compile(pattern, matchCase);
    for (const frame of this.frames) {
      frame.matches = Boolean(expression && frame.parent && expression.test(frame.name));
      frame.element.classList.toggle('fw-match', frame.matches);
      frame.rect.style.fill = frame.matches ? this.setting('match-colour') : '';
    }
    if (this.field.value !== pattern) this.field.value = pattern;
    this.svg.classList.toggle('fw-searching', Boolean(pattern));
    this.part('ignorecase').classList.toggle('fw-on', matchCase);
    this.part('ignorecase').textContent = matchCase ? 'Aa' : 'aa';
    this.placeSearchField();
    this.showMatchedShare();
  }

  // A match above another adds nothing: its samples are counted already.
  matchedShare(top) {
    let weight = 0;
    for (const pending = [top]; pending.length > 0;) {
      const frame = pending.pop();
      if (frame.matches)
        weight += frame.width;
      else
        frame.children.forEach(child => pending.push(child));
    }
    return percent(weight / (top.width || 1), 1);
  }

  showMatchedShare() {
    let text = '';
    if (this.pattern) {
      text = `Matched: ${this.setting('frames-left-out') ? 'at least ' : ''}${this.matchedShare(this.root)}`;
      if (this.zoomed !== this.root) text += ` (${this.matchedShare(this.zoomed)} of this zoom)`;
    }
    this.part('matched').textContent = text;
  }

  // The address of a file of its own holds the zoom and the search, so that a view can be shared.

  writeAddress(method) {
    if (!this.standalone) return;
    const state = new URLSearchParams();
    if (this.zoomed !== this.root) {
      state.set('x', this.zoomed.rect.getAttribute('fg:x'));
      state.set('depth', this.zoomed.depth);
    }
    if (this.pattern) state.set('s', this.pattern);
    if (!this.matchCase) state.set('case', 'any');
    try {
      history[method](null, '', location.pathname + '#' + state);
    } catch (refused) {
      // A sandbox, a data: address or too many changes. The view works without.
    }
  }

  readAddress() {
    const state = new URLSearchParams(location.hash.slice(1) || location.search);
    const wanted = frame =>
        String(frame.depth) === state.get('depth') && frame.rect.getAttribute('fg:x') === state.get('x');
    const frame = this.frames.find(wanted) || this.root;
    if (frame !== this.zoomed) this.show(frame, HINT);
    if (this.pattern || state.toString()) this.showMatches(state.get('s') || '', state.get('case') !== 'any');
  }

  // Pointer and keyboard.

  listen() {
    const frameOf = event => this.byElement.get(event.target.parentNode);
    this.container.addEventListener('mouseover', event => this.showDetails(frameOf(event)));
    this.container.addEventListener('mouseout', () => this.showDetails(this.cursor));
    this.container.addEventListener('click', event => {
      const frame = frameOf(event);
      if (!frame || (frame.element.localName === 'a' && !event.ctrlKey)) return;
      event.preventDefault();
      this.moveCursor(null);
      this.zoom(frame);
    });
    this.part('unzoom').addEventListener('click', () => this.zoom(this.root));
    this.part('search').addEventListener('click', () => this.setTyping(true));
    this.part('ignorecase').addEventListener('click', () => this.search(this.pattern, !this.matchCase));
    this.field.addEventListener('blur', () => this.setTyping(false));
    (this.standalone ? window : this.svg).addEventListener('keydown', event => {
      if (this.handleKey(event)) event.preventDefault();
    });
    if (this.standalone) {
      window.addEventListener('resize', () => this.resize());
      window.addEventListener('popstate', () => this.readAddress());
    } else {
      this.svg.setAttribute('tabindex', '0');
      new ResizeObserver(() => this.resize()).observe(this.svg);
    }
  }

  // Returns whether the key was ours.
  handleKey(event) {
    const command = event.ctrlKey || event.metaKey;
    const inField = event.target === this.field;
    if ((command && event.key === 'f') || event.key === 'F3' || (event.key === '/' && !inField)) {
      this.setTyping(true);
    } else if (command && event.key === 'i') {
      this.search(this.pattern, !this.matchCase);
    } else if (inField) {
      if (event.key !== 'Escape' && event.key !== 'Enter') return false;
      if (event.key === 'Escape') this.search('');
      this.field.blur();
      this.svg.focus({preventScroll: true});
    } else if (event.key === 'Escape') {
      this.moveCursor(null);
      if (this.pattern)
        this.search('');
      else
        this.zoom(this.root);
    } else {
      return !command && !event.altKey && this.navigate(event.key);
    }
    return true;
  }

  // Up and down scroll the page as ever, until left or right has brought out the cursor.
  navigate(key) {
    const step = {ArrowLeft: -1, ArrowRight: 1}[key];
    const {cursor} = this;
    const [toCallee, toCaller] =
        this.setting('inverted') ? ['ArrowDown', 'ArrowUp'] : ['ArrowUp', 'ArrowDown'];
    const shown = frames => frames.filter(frame => !frame.element.classList.contains('fw-hidden'));
    if (!cursor) {
      if (step) this.moveCursor(this.zoomed);
      return Boolean(step);
    }
    if (step) {
      const row = shown(this.frames.filter(frame => frame.depth === cursor.depth));
      this.moveCursor(row[row.indexOf(cursor) + step] || cursor);
    } else if (key === toCallee) {
      this.moveCursor(widest(shown(cursor.children)) || cursor);
    } else if (key === toCaller) {
      this.moveCursor(cursor.parent || cursor);
    } else if (key === 'Enter') {
      this.zoom(cursor);
    } else {
      return false;
    }
    return true;
  }

  moveCursor(frame) {
    if (this.cursor) this.cursor.element.classList.remove('fw-cursor');
    this.cursor = frame;
    if (!frame) return;
    frame.element.classList.add('fw-cursor');
    frame.rect.scrollIntoView({block: 'nearest'});
    this.showDetails(frame);
  }
}

function attach() {
  for (const svg of document.querySelectorAll('svg.flamewright:not(.fw-live)')) {
    if (svg.querySelector('.fw-frames > *')) graphs.push(new Graph(svg));
  }
}

window.flamewright = {
  attach,
  graph: id => graphs.find(graph => graph.svg.id === (id || ''))
};
if (document.documentElement.localName === 'svg')
  window.addEventListener('load', attach);
else
  attach();
})();
