// The selection over time. A drag or the arrow keys choose a range of its bins.

const AXIS_HEIGHT = 15;

function formatMoment(bin) {
  const decimals = Math.max(0, Math.ceil(-Math.log10(data.binSeconds) - 1e-9));
  return (bin * data.binSeconds).toFixed(decimals);
}

const formatRange = ([from, until]) => `${formatMoment(from)}–${formatMoment(until)} s`;

class Timeline {
  constructor() {
    this.strip = byId('timeline');
    this.strip.hidden = data.binCount < 2;
    this.anchor = null;
    this.dragged = null;
    this.listen(this.strip, {
      click: () => update({range: null}),
      describe: (event, range) => this.describe(range),
    });
    this.strip.addEventListener('keydown', event => this.keyPressed(event));
    this.rows = new Rows(this);
  }

  // Lets a drag in `strip`, which is as wide as ours, choose the range.
  listen(strip, {click, describe}) {
    strip.addEventListener('pointerdown', event => {
      strip.setPointerCapture(event.pointerId);
      this.anchor = {bin: this.binAt(event), x: event.clientX};
    });
    strip.addEventListener('pointermove', event => this.pointerMoved(event, describe));
    strip.addEventListener('pointerup', event => {
      const range = this.dragged;
      this.anchor = this.dragged = null;
      if (range) update({range});
      else click(event);
    });
    strip.addEventListener('pointerleave', hideTip);
  }

  binAt(event) {
    const {left, width} = this.strip.getBoundingClientRect();
    return Math.min(
      Math.max(Math.floor(((event.clientX - left) / width) * data.binCount), 0),
      data.binCount - 1,
    );
  }

  pointerMoved(event, describe) {
    const bin = this.binAt(event);
    if (this.anchor && (this.dragged || Math.abs(event.clientX - this.anchor.x) > 3)) {
      this.dragged = [Math.min(bin, this.anchor.bin), Math.max(bin, this.anchor.bin) + 1];
      this.draw();
    }
    const range = this.dragged ?? [bin, bin + 1];
    const [text, hint] = describe(event, range);
    showTip(
      event,
      element('b', {}, formatRange(range)),
      text,
      element('small', {}, this.dragged ? '' : hint),
    );
  }

  describe([from, until]) {
    const {running, waiting} = view.selection;
    let amount = 0;
    for (let i = from; i < until; i++) amount += running[i] + waiting[i];
    return [
      `: ${formatAmount(amount)} ${data.events[state.event].name}`,
      state.range ? 'Click for the whole run' : 'Drag to select a range',
    ];
  }

  keyPressed(event) {
    const direction = {ArrowLeft: -1, ArrowRight: 1}[event.key];
    if (!direction) return;
    event.preventDefault();
    const step = Math.ceil(data.binCount / 40);
    if (!state.range) return update({range: [0, Math.min(4 * step, data.binCount)]});
    const [from, until] = state.range;
    const shift = Math.min(
      Math.max(direction * step, event.shiftKey ? from + 1 - until : -from),
      data.binCount - until,
    );
    update({range: [event.shiftKey ? from : from + shift, until + shift]});
  }

  // Marks when the stacks that were zoomed into, or that match the search, ran.
  mark(list) {
    const marked = list && !this.strip.hidden ? new Float64Array(data.binCount) : null;
    view.selection.forEachCell(marked ? list : [], cell => {
      if (hasTime[nodes.fn[cells.node[cell]]])
        marked[slices.bin[cells.slice[cell]]] += cells.amount[cell];
    });
    this.marked = marked;
    this.draw();
  }

  draw() {
    if (this.strip.hidden) return;
    const {clientWidth: width, clientHeight: height} = this.strip;
    const {running, waiting} = view.selection;
    const context = prepareCanvas(this.strip.firstElementChild, width, height);
    const both = running.map((amount, bin) => amount + waiting[bin]);
    const floor = height - AXIS_HEIGHT;
    const scale = (floor - 4) / Math.max(...both);
    const binWidth = width / data.binCount;
    const layers = [
      [both, '--waiting'],
      [running, '--bars'],
      [this.marked, view.search ? '--match' : '--accent'],
    ];
    for (const [amounts, colour] of layers) {
      context.fillStyle = themeColour(colour);
      amounts?.forEach((amount, bin) => {
        if (amounts === both && waiting[bin] === 0) return;
        const left = Math.round(bin * binWidth);
        const right = Math.round((bin + 1) * binWidth);
        context.fillRect(
          left,
          floor - amount * scale,
          right - left - (binWidth > 4 ? 1 : 0),
          amount * scale,
        );
      });
    }

    this.drawRange(context, width, floor);
    this.drawAxis(context, width, floor);
    this.rows.sum();
    this.rows.draw();
  }

  drawRange(context, width, height) {
    const range = this.dragged ?? state.range;
    if (!range) return;
    const [left, right] = range.map(bin => Math.round((bin * width) / data.binCount));
    context.fillStyle = `${themeColour('--raised')}bb`;
    context.fillRect(0, 0, left, height);
    context.fillRect(right, 0, width - right, height);
    context.strokeStyle = themeColour('--accent');
    context.lineWidth = 2;
    context.strokeRect(left, 1, right - left, height - 1);
  }

  drawAxis(context, width, floor) {
    const seconds = data.binCount * data.binSeconds;
    const least = (seconds * 90) / width;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].find(factor => factor * power >= least) * power;
    context.fillStyle = themeColour('--faint');
    context.font = '10px system-ui, sans-serif';
    for (let tick = 0; (tick + 0.4) * step < seconds; tick++) {
      const x = Math.round(((tick * step) / seconds) * width);
      if (tick > 0) context.fillRect(x, floor, 1, 5);
      context.fillText(
        `${Number((tick * step).toPrecision(6))} s`,
        x + 4,
        floor + AXIS_HEIGHT / 2 + 1,
      );
    }
  }
}
