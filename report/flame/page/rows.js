// A row over time for each rank or thread, coloured by activity or by function.

const MOST_ROWS = 128; // Beyond this, neighbours share a row.
const ROWS_HEIGHT = 168;
const COLOURED_FUNCTIONS = 7;
const ACTIVITY_COLOURS = {
  compute: '#3fa45b',
  MPI: '#d6453d',
  'OpenMP waiting': '#f0a030',
  'OpenMP overhead': '#a86a1c',
  lock: '#c05bc8',
  'I/O': '#2aa7b8',
  allocation: '#8fae2f',
  'GPU runtime': '#6f62d9',
  kernel: '#7c8594',
  sleep: '#8db8ea',
  'not sampled': '#b9bec7',
};
const FUNCTION_COLOURS = Object.values(ACTIVITY_COLOURS).slice(0, COLOURED_FUNCTIONS + 1);
FUNCTION_COLOURS[3] = ACTIVITY_COLOURS['GPU runtime'];
FUNCTION_COLOURS[COLOURED_FUNCTIONS] = ACTIVITY_COLOURS['not sampled'];

// A chosen thread, or rank of one thread, is shown among its peers.
function scopeOfRows(scope) {
  const candidates = scope === '' ? [''] : [scope, `rank:${scope.split(':')[1]}`, ''];
  const isBusy = each => each === '' || busyUnits(unitsIn(each)).length > 1;
  return candidates.find(isBusy);
}

// A helper thread that hardly ran gets no row, but every rank does.
function busyUnits(units) {
  const amounts = new Float64Array(units.list.length);
  laneAmounts.forEach((amount, lane) => {
    if (units.ofLane[lane] !== NONE) amounts[units.ofLane[lane]] += amount;
  });
  const least = amounts.reduce((most, amount) => Math.max(most, amount), 0) / 200;
  return [...amounts.keys()].filter(unit => units.kind !== 'thread' || amounts[unit] > least);
}

const laneAmounts = new Float64Array(data.lanes.length);
for (let cell = 0; data.binCount > 1 && cell < cells.count; cell++) {
  const slice = cells.slice[cell];
  if (slices.event[slice] === 0 && hasTime[nodes.fn[cells.node[cell]]])
    laneAmounts[slices.lane[slice]] += cells.amount[cell];
}

class Rows {
  constructor(timeline) {
    this.timeline = timeline;
    this.box = byId('rows');
    this.strip = byId('rowStrip');
    this.box.hidden = isDiff || data.binCount < 2 || busyUnits(unitsIn('')).length < 2;
    timeline.listen(this.strip, {
      click: event => {
        const {scope} = this.rowAt(event);
        update({scope: scope === state.scope ? this.scope : scope});
      },
      describe: (event, range) => this.describe(event, range),
    });
  }

  // Sums the cells by row, bin and colour. The range only dims the rest, so it is left out.
  sum() {
    const scope = this.box.hidden ? '' : scopeOfRows(state.scope);
    const key = [state.event, state.region, state.colour, scope].join();
    if (this.box.hidden || key === this.key) return;
    Object.assign(this, {key, scope});
    const units = unitsIn(scope);
    const busy = busyUnits(units);
    const rowOfUnit = new Int32Array(units.list.length).fill(NONE);
    const count = Math.min(busy.length, MOST_ROWS);
    this.rows = [];
    busy.forEach((unit, place) => {
      const row = (rowOfUnit[unit] = Math.floor((place * count) / busy.length));
      (this.rows[row] ??= {...units.list[unit], count: 0}).count++;
    });

    const hasSlice = chooseSlices({...state, scope});
    const forEachCell = visit => {
      for (let cell = 0; cell < cells.count; cell++) {
        const slice = cells.slice[cell];
        const row = hasSlice[slice] ? rowOfUnit[units.ofLane[slices.lane[slice]]] : NONE;
        if (row !== NONE && hasTime[nodes.fn[cells.node[cell]]]) visit(cell, row, slices.bin[slice]);
      }
    };
    const colourOf = this.chooseColours(forEachCell);
    this.amounts = new Float64Array(count * data.binCount * this.colours.length);
    forEachCell((cell, row, bin) => {
      const colour = colourOf(cells.node[cell]);
      this.amounts[this.place(row, bin) + colour] += cells.amount[cell] / this.rows[row].count;
      this.colours[colour].isUsed = true;
    });
    this.sums = Float64Array.from({length: count * data.binCount}, (_, place) =>
      this.amounts
        .subarray(place * this.colours.length, (place + 1) * this.colours.length)
        .reduce((sum, amount) => sum + amount),
    );
    // A row's height stands for a usual busy bin, since one heavy sample can far outdo that.
    const sorted = this.sums.filter(sum => sum > 0).sort();
    this.full = sorted[Math.floor(sorted.length * 0.6)];
    byId('rowLegend').replaceChildren(
      ...this.colours
        .filter(colour => colour.isUsed)
        .map(colour => swatch(colour.css, shorten(colour.name, 40))),
    );
  }

  // Sets this.colours, and returns what gives a node its place among them.
  chooseColours(forEachCell) {
    if (state.colour === 'activity') {
      this.colours = data.activities.map(({name}) => ({name, css: ACTIVITY_COLOURS[name]}));
      return node => nodes.activity[node];
    }
    const self = new Float64Array(functions.length);
    forEachCell(cell => (self[ownerOf(cells.node[cell])] += cells.amount[cell]));
    const top = largest([...self.keys()], id => self[id], COLOURED_FUNCTIONS);
    const places = new Uint8Array(functions.length).fill(COLOURED_FUNCTIONS);
    top.forEach((id, place) => (places[id] = place));
    this.colours = FUNCTION_COLOURS.map((css, place) => ({
      name: functions[top[place]]?.name ?? 'others',
      css,
    }));
    return node => places[ownerOf(node)];
  }

  place(row, bin) {
    return (row * data.binCount + bin) * this.colours.length;
  }

  get rowHeight() {
    return Math.max(Math.min(Math.floor(ROWS_HEIGHT / this.rows.length), 18), 1);
  }

  rowAt(event) {
    const row = Math.floor((event.clientY - this.strip.getBoundingClientRect().top) / this.rowHeight);
    return this.rows[Math.min(Math.max(row, 0), this.rows.length - 1)];
  }

  describe(event, [from, until]) {
    const row = this.rowAt(event);
    const amounts = this.colours.map(() => 0);
    for (let bin = from; bin < until; bin++) {
      const first = this.place(this.rows.indexOf(row), bin);
      amounts.forEach((_, colour) => (amounts[colour] += this.amounts[first + colour]));
    }
    const all = amounts.reduce((sum, amount) => sum + amount);
    const shares = largest([...amounts.keys()], colour => amounts[colour], 4).map(
      colour => `${shorten(this.colours[colour].name, 60)} ${formatPercent(amounts[colour], all)}`,
    );
    const name = row.count > 1 ? `${row.name} and ${row.count - 1} more` : row.name;
    return [`, ${name}: ${shares.join(', ') || 'no samples'}`, 'Drag for a range, click for this row'];
  }

  draw() {
    if (this.box.hidden) return;
    const {rowHeight, colours} = this;
    const width = this.strip.clientWidth;
    const context = prepareCanvas(this.strip.firstElementChild, width, rowHeight * this.rows.length);
    const inner = rowHeight - (rowHeight > 4 ? 1 : 0);
    const left = bin => Math.round((bin * width) / data.binCount);
    context.font = '10px system-ui, sans-serif';
    this.rows.forEach((row, index) => {
      const isChosen = state.scope === this.scope || state.scope === row.scope;
      context.globalAlpha = isChosen ? 1 : 0.3;
      for (let bin = 0; bin < data.binCount; bin++) {
        const full = Math.max(this.full, this.sums[index * data.binCount + bin]);
        let y = index * rowHeight + inner;
        colours.forEach((colour, place) => {
          const height = (this.amounts[this.place(index, bin) + place] / full) * inner;
          if (!(height > 0)) return;
          context.fillStyle = colour.css;
          context.fillRect(left(bin), (y -= height), left(bin + 1) - left(bin), height);
        });
      }
      context.globalAlpha = 1;
      if (rowHeight < 11) return;
      const name = shorten(row.name, 40);
      context.fillStyle = `${themeColour('--raised')}cc`;
      context.fillRect(0, index * rowHeight, context.measureText(name).width + 8, inner);
      context.fillStyle = themeColour('--ink');
      context.fillText(name, 4, index * rowHeight + inner / 2 + 1);
    });
    this.timeline.drawRange(context, width, rowHeight * this.rows.length);
  }
}
