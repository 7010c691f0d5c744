// The script of a flame graph, part 2 of 4: the text around the frames, wrapped to the window's width.
/* exported TextLayout */

// Under this many pixels, the name of the frame under the pointer gets several lines.
const PHONE_WIDTH = 640;
const DETAILS_LINES = 4;

const ruler = document.createElementNS('http://www.w3.org/1999/xhtml', 'canvas').getContext('2d');

function widthOf(text, element) {
  ruler.font = getComputedStyle(element).font;
  return ruler.measureText(text).width;
}

// Breaks after a space where it can. The lines add up to `text`.
function wrap(text, element, pixels) {
  if (widthOf(text, element) <= pixels) return [text];
  const lines = [''];
  const fits = line => ruler.measureText(line.trimEnd()).width <= pixels;
  for (const word of text.match(/\S+\s*|\s+/g)) {
    for (const piece of fits(word) ? [word] : Array.from(word)) {
      if (!fits(lines[lines.length - 1] + piece)) lines.push('');
      lines[lines.length - 1] += piece;
    }
  }
  return lines;
}

// Each row keeps the place that it has in the file, and is moved down by what the rows above it have gained.
class TextLayout {
  constructor(svg) {
    this.svg = svg;
    this.size = Number(svg.getAttribute('font-size'));
    this.lineHeight = Math.floor(1.5 * this.size) + 2;
    this.height = Number(svg.getAttribute('height'));
    this.part = name => svg.querySelector('.fw-' + name);
    this.title = this.paragraphs('title')[0];
    this.subtitles = this.paragraphs('subtitle');
    this.caveats = this.paragraphs('caveat');
    this.controlsShift = 0;
    this.detailsLines = 1;
    this.pixels = Infinity;
  }

  // The file has one element for each line.
  paragraphs(name) {
    const found = [];
    for (const element of this.svg.querySelectorAll('.fw-' + name)) {
      if (element.hasAttribute('fg:continues')) {
        found[found.length - 1].text += ' ' + element.textContent;
        found[found.length - 1].lines += 1;
        element.remove();
      } else {
        found.push({element, text: element.textContent, lines: 1});
      }
    }
    return found;
  }

  // Returns the number of lines.
  write(element, text, lineHeight = this.lineHeight) {
    const lines = wrap(text, element, this.pixels);
    element.textContent = lines[0];
    for (const line of lines.slice(1)) {
      const span = element.appendChild(document.createElementNS(this.svg.namespaceURI, 'tspan'));
      span.setAttribute('x', element.getAttribute('x'));
      span.setAttribute('dy', lineHeight);
      span.textContent = line;
    }
    return lines.length;
  }

  // `controlsWidth` and `matchedWidth` are the most that those can take.
  arrange(width, margin, controlsWidth, matchedWidth) {
    this.pixels = width - 2 * margin;
    let shift = 0;
    const move = (element, x = 0) => element.setAttribute('transform', `translate(${x} ${shift})`);
    const flow = (paragraph, lineHeight = this.lineHeight) => {
      move(paragraph.element);
      shift += (this.write(paragraph.element, paragraph.text, lineHeight) - paragraph.lines) * lineHeight;
    };
    const placeDetails = () => {
      move(this.part('details'));
      this.detailsLines = width < PHONE_WIDTH ? DETAILS_LINES : 1;
      shift += (this.detailsLines - 1) * this.lineHeight;
    };

    flow(this.title, 2 * this.size);
    if (widthOf(this.title.text, this.title.element) + controlsWidth > this.pixels) shift += 2.5 * this.size;
    this.controlsShift = shift;
    for (const control of this.svg.querySelectorAll('.fw-control')) move(control);
    this.subtitles.forEach(paragraph => flow(paragraph));

    let left = 0, right = margin;
    for (const entry of this.svg.querySelectorAll('.fw-legend > g')) {
      const label = entry.lastElementChild;
      const x = Number(label.getAttribute('x'));
      right = x + widthOf(label.textContent, label);
      if (right - left > width - margin) {
        left = x - 1.5 * this.size - margin;
        shift += this.lineHeight;
      }
      move(entry, -left);
    }
    const matchedLines = Math.ceil(matchedWidth / this.pixels);
    if (right - left + this.size + matchedWidth > width - margin) shift += this.lineHeight;
    move(this.part('matched'));
    shift += (matchedLines - 1) * this.lineHeight;

    const inverted = this.svg.getAttribute('fg:inverted');
    if (inverted) placeDetails();
    this.part('frames').setAttribute('y', shift);
    if (!inverted) placeDetails();
    this.caveats.forEach(paragraph => flow(paragraph));
    this.svg.setAttribute('height', this.height + shift);
  }
}
