// The script of a flame graph, part 3 of 4: what is shown. Names reach the document as text nodes only.
/* global percent, widest, readFrames, pathTo, compile, withReadableTime, TextLayout */
/* exported View */

const LABEL_INSET = 3;
const LEAST_OUTLINED = 3;
const HINT = 'Click a frame to zoom. Ctrl+F searches, arrow keys move, Esc resets.';

function toggleAttribute(element, name, value) {
  if (value)
    element.setAttribute(name, value);
  else
    element.removeAttribute(name);
}

class View {
  constructor(svg) {
    this.svg = svg;
    this.container = this.part('frames');
    this.frames = readFrames(this.container, Number(this.setting('row-height')));
    this.root = this.zoomed = this.frames[0];
    this.cursor = this.hovered = null;
    this.pattern = '';
    this.matchCase = true;
    this.restingText = HINT;
    this.hasSides = this.root.rect.hasAttribute('fg:before');
    this.layout = new TextLayout(svg);
    if (this.setting('fluid')) {
      svg.removeAttribute('viewBox');
      svg.setAttribute('width', '100%');
    }
    svg.classList.add('fw-live');
  }

  part(name) {
    return this.svg.querySelector('.fw-' + name);
  }
  setting(name) {
    return this.svg.getAttribute('fg:' + name);
  }

  resize() {
    const margin = Number(this.container.getAttribute('x'));
    const width =
        this.setting('fluid') ? this.svg.getBoundingClientRect().width : this.svg.viewBox.baseVal.width;
    if (width <= 2 * margin || width === this.width) return;
    this.width = width;
    this.pixels = width - 2 * margin;
    this.container.setAttribute('width', this.pixels);
    const {size} = this.layout;
    this.fieldWidth = Math.min(18 * size, width / 3);
    this.layout.arrange(width, margin, this.fieldWidth + 12 * size, (this.hasSides ? 46 : 25) * size);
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
    this.showDetails(this.cursor || this.hovered);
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
      this.layout.write(line, this.restingText);
      return;
    }
    const name = frame.tooltip.startsWith(frame.name) ? frame.name : frame.tooltip;
    const prefix = this.setting('name-type') ? this.setting('name-type') + ' ' : '';
    const figures = withReadableTime(frame.tooltip.slice(name.length));
    const taken = (prefix + figures).length * Number(this.setting('character-width'));
    const room = Math.max(this.layout.detailsLines * this.pixels - taken, this.pixels / 3);
    this.layout.write(line, prefix + this.fit(name, room, false) + figures);
  }

  show(frame, restingText = HINT) {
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
    return this.show(frame);
  }

  showMatches(pattern, matchCase) {
    Object.assign(this, {pattern, matchCase});
    const expression = pattern && compile(pattern, matchCase);
    for (const frame of this.frames) {
      frame.matches = Boolean(expression && frame.parent && expression.test(frame.name));
      frame.element.classList.toggle('fw-match', frame.matches);
      frame.rect.style.fill = frame.matches ? this.setting('match-colour') : '';
    }
    this.svg.classList.toggle('fw-searching', Boolean(pattern));
    this.part('ignorecase').classList.toggle('fw-on', matchCase);
    this.part('ignorecase').textContent = matchCase ? 'Aa' : 'aa';
    this.showMatchedShare();
  }

  // A match above another adds nothing: its samples are counted already. `weight` names a field of the
  // frames.
  matchedShare(top, weight) {
    if (top[weight] > 0 && pathTo(top).some(frame => frame.matches)) return percent(1, 1);
    let matched = 0;
    for (const pending = [top]; pending.length > 0;) {
      const frame = pending.pop();
      if (frame.matches)
        matched += frame[weight];
      else
        frame.children.forEach(child => pending.push(child));
    }
    return percent(matched / (top[weight] || 1), 1);
  }

  showMatchedShare() {
    // The widths of a diff are those of neither side.
    const within = top => this.hasSides ?
        `${this.matchedShare(top, 'before')} before, ${this.matchedShare(top, 'after')} after` :
        this.matchedShare(top, 'width');
    let text = '';
    if (this.pattern) {
      text = `Matched: ${this.setting('frames-left-out') ? 'at least ' : ''}${within(this.root)}`;
      if (this.zoomed !== this.root)
        text += ` (${within(this.zoomed)}${this.hasSides ? ',' : ''} of this zoom)`;
    }
    this.layout.write(this.part('matched'), text);
  }

  // Scrolls to the zoomed frame. In a tall graph, much of the page is empty.
  reveal() {
    const inverted = this.setting('inverted');
    this.part('details').scrollIntoView({block: inverted ? 'start' : 'end'});
    const place = this.zoomed.rect.getBoundingClientRect().top / window.innerHeight;
    if (inverted ? place > 2 / 3 : place < 1 / 3) this.zoomed.rect.scrollIntoView({block: 'center'});
  }

  hover(frame) {
    this.hovered = frame;
    this.showDetails(frame || this.cursor);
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
