// The script of a flame graph, part 4 of 4: pointer, keyboard, address, and the graphs that move together.
/* global View, widest, pathTo, escapePattern */

const graphs = [];

class Graph extends View {
  constructor(svg) {
    super(svg);
    this.standalone = svg === document.documentElement;
    this.byElement = new Map(this.frames.map(frame => [frame.element, frame]));
    this.addSearchField();
    this.listen();
    this.resize();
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

  // Whether a function is wide enough to be drawn.
  draws(name) {
    this.names = this.names || new Set(this.frames.slice(1).map(frame => frame.name));
    return this.names.has(name);
  }

  zoomToFunction(name) {
    this.zoom(widest(this.frames.filter(frame => frame.parent && frame.name === name)));
    this.find(name);
  }

  zoomToPath(names) {
    for (const graph of this.group()) graph.follow(names.map(name => ({name})));
    this.writeAddress('pushState');
    this.search('');
  }

  takeFocus() {
    this.svg.focus({preventScroll: true});
    this.moveCursor(this.zoomed);
    this.reveal();
  }

  // Zooming.

  zoom(frame) {
    if (frame === this.zoomed) return;
    for (const graph of this.group()) {
      if (graph !== this) graph.follow(pathTo(frame));
    }
    this.show(frame);
    this.writeAddress('pushState');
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

  // The field takes the place of the Search button. The button beside it leaves room, so it never moves.
  placeSearchField() {
    const button = this.part('search');
    const {size, controlsShift} = this.layout;
    const width = this.fieldWidth;
    const inset = Number(button.getAttribute('dx'));
    const open = Boolean(this.pattern || this.typing);
    const place = {
      x: this.width + inset - width,
      y: button.getAttribute('y') - 1.35 * size + controlsShift,
      width,
      height: 2 * size
    };
    for (const [name, value] of Object.entries(place)) this.holder.setAttribute(name, value || 0);
    this.holder.classList.toggle('fw-hidden', !open);
    button.classList.toggle('fw-hidden', open);
    this.part('unzoom').setAttribute('dx', inset - width - size || 0);
  }

  setTyping(typing) {
    this.typing = typing;
    this.placeSearchField();
    if (!typing) return;
    this.field.focus();
    this.field.select();
  }

  resize() {
    super.resize();
    this.placeSearchField();
  }

  showMatches(pattern, matchCase) {
    super.showMatches(pattern, matchCase);
    if (this.field.value !== pattern) this.field.value = pattern;
    this.placeSearchField();
  }

  // The address holds the zoom and the search, so that a view can be shared. On a page, they are those of the
  // graph that was used last.

  writeAddress(method) {
    const state = new URLSearchParams(this.standalone ? {} : {graph: this.svg.id});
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

  // Returns whether the address is about this graph.
  readAddress() {
    const state = new URLSearchParams(location.hash.slice(1) || location.search);
    const named = this.standalone ? this : this.group().find(graph => graph.svg.id === state.get('graph'));
    if (named && named !== this) return false;
    const get = key => (named ? state.get(key) : null);
    const wanted = frame =>
        String(frame.depth) === get('depth') && frame.rect.getAttribute('fg:x') === get('x');
    const frame = this.frames.find(wanted) || this.root;
    for (const graph of this.group()) {
      if (graph === this && frame !== this.zoomed) this.show(frame);
      if (graph !== this && (frame.parent || graph.zoomed.parent)) graph.follow(pathTo(frame));
      if (graph.pattern || get('s') || get('case')) graph.showMatches(get('s') || '', get('case') !== 'any');
    }
    return Boolean(get('x') || get('s'));
  }

  // Pointer and keyboard.

  listen() {
    const frameOf = event => this.byElement.get(event.target.parentNode);
    this.container.addEventListener('mouseover', event => this.hover(frameOf(event)));
    this.container.addEventListener('mouseout', () => this.hover(null));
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
    window.addEventListener('popstate', () => this.readAddress());
    if (this.standalone) {
      window.addEventListener('resize', () => this.resize());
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
}

function attach() {
  for (const svg of document.querySelectorAll('svg.flamewright:not(.fw-live)')) {
    if (svg.querySelector('.fw-frames > *')) graphs.push(new Graph(svg));
  }
  const shared = graphs.filter(graph => graph.readAddress())[0];
  // Later, since the page's own script may yet change what is above the graph.
  if (shared) requestAnimationFrame(() => shared.reveal());
}

window.flamewright = {
  attach,
  graph: id => graphs.find(graph => graph.svg.id === (id || ''))
};
if (document.documentElement.localName === 'svg')
  window.addEventListener('load', attach);
else
  attach();
