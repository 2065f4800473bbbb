// Draws the frames that are in sight, and finds them again for the mouse and the keys.

const ROW = 20;
const TOP = 8;
const LEAST_WIDTH = 1;
const TEXT_INSET = 5;

function cssColour([hue, saturation, lightness]) {
  if (!isDark()) return `hsl(${hue} ${saturation}% ${lightness + 3}%)`;
  const darkened = lightness > 75 ? 108 - lightness : lightness * 0.6 - 7;
  return `hsl(${hue} ${saturation * 0.68}% ${darkened}%)`;
}

// `strength` is from 0 to 1.
function changeColour(className, strength) {
  if (className === 'noise') return isDark() ? '#363a44' : '#e2e4e8';
  const hue = className === 'grew' ? 6 : 212;
  return isDark()
    ? `hsl(${hue} 62% ${30 + 16 * strength}%)`
    : `hsl(${hue} 88% ${84 - 22 * strength}%)`;
}

function describeChange(frame) {
  const {before, after} = frame.sums;
  const className = changeClass(frame.isReal, before, after);
  return {before, after, className, strength: Math.abs(after - before) / Math.max(before, after)};
}

// Returns the lines that describe a frame: its name, its figures, and where its code is.
function describeFrame(frame) {
  const {fn, selection} = frame;
  const figures = [];
  if (isDiff) {
    const {before, after} = frame.sums;
    const whole = selection.root.sums;
    const verdict = frame.node === NONE ? '' : frame.isReal ? ', a real change' : ', within noise';
    figures.push(
      `${formatAmount(before)} → ${formatAmount(after)}, ${formatChange(before, after)}${verdict}`,
      `${formatPercent(before, whole.before)} → ${formatPercent(after, whole.after)} of all`,
    );
  } else {
    const {samples} = frame.sums;
    const hasSelf = frame.children.length > 0 && frame.ownSize > 0;
    const isBelowZoom = view.zoomed.depth > 0 && frame.depth > view.zoomed.depth;
    figures.push(
      `${formatPercent(frame.size, selection.whole)} of all, ${formatAmount(frame.size)}` +
        (samples > 0
          ? `, ${plural(samples, 'sample')}`
          : fn.kind === KIND.remainder
            ? ', measured but not sampled'
            : ''),
    );
    if (isBelowZoom) {
      figures.push(
        `${formatPercent(frame.size, view.zoomed.size)} of ${shorten(view.zoomed.fn.name, 60)}`,
      );
    }
    if (hasSelf && !selection.inverted) {
      figures.push(
        `${formatPercent(frame.ownSize, selection.whole)} self, ${formatAmount(frame.ownSize)}`,
      );
    }
  }
  return {name: fn.name, figures, notes: describePlace(fn)};
}

function describePlace(fn) {
  const source = fn.file && fn.line ? `${fn.file}:${fn.line}` : fn.file;
  return [shorten(fn.fullName, 400), source, fn.module + (fn.isInlined ? ', inlined' : '')].filter(
    Boolean,
  );
}

class Graph {
  constructor() {
    this.scroller = byId('graph');
    this.extent = byId('extent');
    this.canvas = this.extent.querySelector('canvas');
    this.boxes = [];
    this.textWidths = new Map();
    this.colours = [functions.map(() => null), functions.map(() => null)]; // Light and dark.
    this.pointed = null;
    this.scroller.addEventListener('scroll', () => {
      if (this.scroller.scrollTop !== this.drawnTop) this.draw();
    });
    this.canvas.addEventListener('mousemove', event => this.hover(event));
    this.canvas.addEventListener('mouseleave', () => this.point(null));
    this.canvas.addEventListener('click', event => {
      const frame = this.frameAt(event);
      if (frame) event.shiftKey ? mergeCalls(frame.fn) : zoomTo(frame);
    });
    this.canvas.addEventListener('mousedown', event => event.shiftKey && event.preventDefault());
  }

  // Scrolls if need be, so that `rowsBelow` rows under the frame are in sight too.
  reveal(frame, rowsBelow) {
    const {scroller} = this;
    const top = TOP + frame.depth * ROW;
    const needed = Math.min((rowsBelow + 1) * ROW, scroller.clientHeight - 3 * ROW);
    const least = top + needed - scroller.clientHeight;
    const most = Math.max(top - 2 * ROW, 0);
    this.draw(Math.min(Math.max(scroller.scrollTop, least), most));
  }

  draw(top = this.scroller.scrollTop) {
    const width = this.extent.clientWidth;
    const height = this.scroller.clientHeight;
    const context = (this.context = prepareCanvas(this.canvas, width, height));
    context.translate(0, -top);
    context.font = '12px system-ui, sans-serif';
    this.ink = isDark() ? '#f4f1ec' : '#1d1a16';
    this.matchColour = isDark() ? '#9a45c9' : '#dda2fa';
    this.firstRow = Math.floor((top - TOP) / ROW);
    this.lastRow = Math.ceil((top + height - TOP) / ROW);
    this.deepest = 0;
    this.boxes = [];

    const {zoomed} = view;
    byId('empty').hidden = zoomed.size > 0;
    for (const frame of zoomed.path.slice(0, -1)) this.drawFrame(frame, 0, width);
    // Not recursive, since a stack may be ten thousand frames deep.
    const open = zoomed.size > 0 ? [{frame: zoomed, x: 0}] : [];
    while (open.length > 0) this.drawWithChildren(open.pop(), width / zoomed.size, open);

    // What lies below the window is not known yet, so leave room to scroll on.
    const rows = this.deepest < this.lastRow ? this.deepest + 2 : this.deepest + height / ROW;
    this.extent.style.height = `${Math.max(TOP + rows * ROW, top + height)}px`;
    this.scroller.scrollTop = top;
    this.drawnTop = this.scroller.scrollTop;
    this.point(this.pointed);
  }

  // Draws a frame, and as grey bars its children that are too narrow to draw (slivers). Adds the
  // other children to `open`.
  drawWithChildren({frame, x}, scale, open) {
    this.drawFrame(frame, x, frame.size * scale);
    this.deepest = Math.max(this.deepest, frame.depth);
    if (frame.depth >= this.lastRow) return;
    let sliversFrom = x;
    let slivers = 0;
    for (const child of frame.children) {
      const width = child.size * scale;
      if (width >= LEAST_WIDTH) {
        this.drawSlivers(slivers, frame.depth + 1, sliversFrom, x - sliversFrom);
        open.push({frame: child, x});
        sliversFrom = x + width;
      }
      slivers = width >= LEAST_WIDTH ? 0 : slivers + 1;
      x += width;
    }
    this.drawSlivers(slivers, frame.depth + 1, sliversFrom, x - sliversFrom);
  }

  drawSlivers(count, depth, x, width) {
    if (width < LEAST_WIDTH) return;
    const {context} = this;
    const y = TOP + depth * ROW;
    context.globalAlpha = 0.22;
    context.fillStyle = '#8a909c';
    context.fillRect(x, y, width - 0.5, ROW - 1);
    if (width < 150) return;
    context.globalAlpha = 0.6;
    context.fillStyle = this.ink;
    context.fillText(plural(count, 'narrower frame'), x + TEXT_INSET, y + ROW / 2);
  }

  drawFrame(frame, x, width) {
    if (frame.depth < this.firstRow || frame.depth > this.lastRow) return;
    const {context} = this;
    const y = TOP + frame.depth * ROW;
    const {search, zoomed} = view;
    const isMatch = search?.isMatch[frame.fn.id];
    const change = isDiff ? describeChange(frame) : null;
    const isFaded = search ? !isMatch : frame.depth < zoomed.depth;
    const inner = width > 3 ? width - 1 : width - 0.3;
    this.boxes.push({frame, x, y, width});

    context.globalAlpha = isFaded ? 0.42 : 1;
    context.fillStyle = isMatch
      ? this.matchColour
      : change
        ? changeColour(change.className, change.strength)
        : this.colourOf(frame.fn);
    if (width > 8 && context.roundRect) {
      context.beginPath();
      context.roundRect(x, y, inner, ROW - 1, 3);
      context.fill();
    } else {
      context.fillRect(x, y, inner, ROW - 1);
    }
    if (change?.after === 0 && width > 4) {
      context.strokeStyle = this.ink;
      context.setLineDash([3, 3]);
      context.strokeRect(x + 0.5, y + 0.5, inner - 1, ROW - 2);
    }
    if (width < 28) return;

    let room = inner - 2 * TEXT_INSET;
    context.globalAlpha = isFaded ? 0.7 : 1;
    context.fillStyle = this.ink;
    const figure = !change
      ? formatPercent(frame.size, frame.selection.whole)
      : change.className === 'noise'
        ? ''
        : formatChange(change.before, change.after);
    const figureWidth = this.measure(figure);
    context.fillText(this.fit(frame.fn.name, room), x + TEXT_INSET, y + ROW / 2, room);
    if (room > this.measure(frame.fn.name) + figureWidth + 16) {
      context.globalAlpha *= change ? 1 : 0.62;
      context.fillText(figure, x + TEXT_INSET + room - figureWidth, y + ROW / 2);
    }
  }

  colourOf(fn) {
    return (this.colours[Number(isDark())][Math.max(fn.id, 0)] ??= cssColour(fn.hsl));
  }

  measure(text) {
    if (!this.textWidths.has(text)) this.textWidths.set(text, this.context.measureText(text).width);
    return this.textWidths.get(text);
  }

  // Drops a name's qualifiers before its end.
  fit(name, room) {
    if (this.measure(name) <= room) return name;
    const last = /::([^:]+)$/.exec(name.slice(-200))?.[1];
    if (last && this.measure(`…${last}`) <= room) return `…${last}`;
    const text = last ?? name;
    const length = Math.floor((text.length * (room - 10)) / this.measure(text));
    return length < 2 ? '' : `${text.slice(0, length)}…`;
  }

  frameAt(event) {
    const corner = this.extent.getBoundingClientRect();
    const x = event.clientX - corner.left;
    const y = event.clientY - corner.top;
    return this.boxes.find(
      box => y >= box.y && y < box.y + ROW && x >= box.x && x < box.x + box.width,
    )?.frame;
  }

  hover(event) {
    const frame = this.frameAt(event) ?? null;
    this.canvas.style.cursor = frame ? 'pointer' : '';
    if (frame !== this.pointed) this.point(frame);
    if (!frame) return;
    const {name, figures, notes} = describeFrame(frame);
    showTip(
      event,
      element('b', {}, shorten(name, 400)),
      ...figures.map(line => element('div', {}, line)),
      ...notes.map(line => element('small', {}, line)),
    );
  }

  // Outlines the frame that the mouse or the keys are on, and describes it in the status line.
  point(frame) {
    this.pointed = frame;
    hideTip();
    const box = this.boxes.find(candidate => candidate.frame === frame);
    const outline = byId('outline');
    outline.hidden = !box;
    if (box) {
      outline.style.cssText = `left: ${box.x}px; top: ${box.y}px; width: ${Math.max(box.width - 1, 1)}px; height: ${ROW - 1}px`;
    }
    const {name, figures} = describeFrame(frame ?? view.zoomed);
    byId('status').textContent = view.zoomed.size > 0 ? `${name}: ${figures.join('; ')}` : '';
  }

  move(key) {
    const from = this.pointed ?? view.zoomed;
    const row = this.boxes.filter(box => box.frame.depth === from.depth).sort((a, b) => a.x - b.x);
    const place = row.findIndex(box => box.frame === from);
    const below =
      from.depth < view.zoomed.depth ? [view.zoomed.path[from.depth + 1]] : from.children;
    const to = {
      ArrowUp: from.parent,
      ArrowDown: below.reduce((best, child) => (child.size > best.size ? child : best), below[0]),
      ArrowLeft: row[place - 1]?.frame,
      ArrowRight: row[place + 1]?.frame,
    }[key];
    this.pointed = to ?? from;
    this.reveal(this.pointed, 2);
  }
}
