// Chooses cells by the controls, and sums them into stacks.

const NONE = -1;

// For each node, the outermost node of its stack whose function is marked, or 0.
function outermost(isMarked) {
  const found = new Int32Array(nodes.count);
  const {parent, fn} = nodes;
  for (let node = 1; node < nodes.count; node++) {
    found[node] = found[parent[node]] || (isMarked[fn[node]] ? node : 0);
  }
  return found;
}

// A scope is '' or "KIND:RUN:ID".
function isInScope(lane, scope) {
  const [kind, run, id] = scope.split(':');
  return (
    scope === '' ||
    (lane.run === Number(run) &&
      (kind === 'rank' || (kind === 'process' ? lane.pid : lane.tid) === Number(id)))
  );
}

// What stands side by side: the ranks, or the threads of the chosen rank or process.
function unitsIn(scope) {
  if (scope === '' && data.runs.length > 1 && data.lanes.length > 0) {
    return {
      kind: hasRanks ? 'rank' : 'run',
      list: data.runs.map((run, id) => ({name: run.name, scope: `rank:${id}`})),
      ofLane: data.lanes.map(lane => lane.run),
    };
  }
  const list = [];
  const ofLane = data.lanes.map(lane => {
    const unit = {name: lane.name, scope: `thread:${lane.run}:${lane.tid}`};
    return isInScope(lane, scope) ? list.push(unit) - 1 : NONE;
  });
  return {kind: 'thread', list, ofLane};
}

function chooseSlices(state) {
  const hasRegion = [];
  data.regions.forEach((region, id) => {
    hasRegion[id] = id === state.region || (id > 0 && hasRegion[region.parent]);
  });
  const hasLane = data.lanes.map(lane => isInScope(lane, state.scope));
  return Uint8Array.from(
    slices.lane,
    (lane, slice) =>
      (isDiff || slices.event[slice] === state.event) &&
      hasRegion[slices.region[slice]] &&
      hasLane[lane] !== false,
  );
}

const isWaiting = Uint8Array.from(functions, fn => fn.isWaiting);
// Whether a function belongs on the timeline. A remainder is recorded at one moment but was not
// spent then, unless it is a wait.
const hasTime = Uint8Array.from(functions, fn => fn.kind !== KIND.remainder || fn.isWaiting);

// The cells that the controls let through. Those of one node, and of one unit if the graph is
// split, are summed into a stack, so that the graph's work does not grow with the run's length.
class Selection {
  constructor(state) {
    this.inverted = state.inverted;
    this.byName = state.byName;
    this.units = unitsIn(state.scope);
    this.isSplit = state.split && this.units.list.length > 1;
    this.focused =
      state.focus === NONE ? null : outermost(functions.map(fn => fn.id === state.focus));
    // What an amount of each event adds to a width.
    this.factors = isDiff
      ? {before: [1, 0], both: [0.5, 0.5], after: [0, 1]}[state.widths]
      : data.events.map(() => 1);
    this.running = new Float64Array(data.binCount);
    this.waiting = new Float64Array(data.binCount);
    this.chooseCells(state);
    this.sumStacks();
    this.root = new FrameBuilder(this).root;
  }

  chooseCells(state) {
    const hasSlice = chooseSlices(state);
    const chosen = new Int32Array(cells.count);
    const [from, until] = state.range ?? [0, data.binCount];
    const unwanted = data.events[state.event].isWall
      ? {running: 1, waiting: 0}[state.activity]
      : NONE;
    const {focused, factors, running, waiting} = this;
    let count = 0;
    let whole = 0;
    for (let cell = 0; cell < cells.count; cell++) {
      const node = cells.node[cell];
      const slice = cells.slice[cell];
      const fn = nodes.fn[node];
      if (!hasSlice[slice] || isWaiting[fn] === unwanted) continue;
      const bin = slices.bin[slice];
      const isInRange = bin >= from && bin < until;
      if (isInRange) whole += cells.amount[cell] * factors[slices.event[slice]];
      if (focused && !focused[node]) continue;
      if (hasTime[fn]) (isWaiting[fn] ? waiting : running)[bin] += cells.amount[cell];
      if (isInRange) chosen[count++] = cell;
    }
    this.cells = chosen.subarray(0, count);
    this.whole = whole;
  }

  unitOf(cell) {
    return this.units.ofLane[slices.lane[cells.slice[cell]]];
  }

  sumStacks() {
    const chosen = this.cells;
    const starts = new Int32Array(chosen.length + 1);
    let count = 0;
    for (let i = 0; i < chosen.length; i++) {
      const isSame =
        i > 0 &&
        cells.node[chosen[i]] === cells.node[chosen[i - 1]] &&
        (!this.isSplit || this.unitOf(chosen[i]) === this.unitOf(chosen[i - 1]));
      if (!isSame) starts[count++] = i;
    }
    starts[count] = chosen.length;

    const node = new Int32Array(count);
    const size = new Float64Array(count);
    const samples = new Float64Array(count);
    const sides = isDiff ? [new Float64Array(count), new Float64Array(count)] : [];
    for (let stack = 0; stack < count; stack++) {
      node[stack] = cells.node[chosen[starts[stack]]];
      for (let i = starts[stack]; i < starts[stack + 1]; i++) {
        const cell = chosen[i];
        const event = slices.event[cells.slice[cell]];
        size[stack] += cells.amount[cell] * this.factors[event];
        samples[stack] += cells.samples[cell];
        if (isDiff) sides[event][stack] += cells.amount[cell];
      }
    }
    this.stacks = {count, starts, node, size, samples, sides};
  }

  // Calls `visit` with each cell of these stacks.
  forEachCell(list, visit) {
    const {starts} = this.stacks;
    const chosen = this.cells;
    for (let i = 0; i < list.length; i++) {
      for (let place = starts[list[i]]; place < starts[list[i] + 1]; place++) visit(chosen[place]);
    }
  }
}

function sumOver(list, amounts) {
  let sum = 0;
  for (let i = 0; i < list.length; i++) sum += amounts[list[i]];
  return sum;
}

// By node; all zero between calls of sumFunctions().
const amountsBelow = new Float64Array(nodes.count);

// Each function's self and total amount in these stacks.
function sumFunctions(stacks, list, amounts = stacks.size) {
  const self = new Float64Array(functions.length);
  const total = new Float64Array(functions.length);
  const below = amountsBelow;
  const {parent, end, fn} = nodes;
  let first = nodes.count;
  let last = 0;
  for (let i = 0; i < list.length; i++) {
    const node = stacks.node[list[i]];
    below[node] += amounts[list[i]];
    self[ownerOf(node)] += amounts[list[i]];
    first = Math.min(first, node);
    last = Math.max(last, node);
  }
  // Before the first of these nodes, only its ancestors have anything.
  for (let node = last; node > 0; node = node > first ? node - 1 : parent[node]) {
    below[parent[node]] += below[node];
  }
  below[0] = 0;
  const countedUntil = new Int32Array(functions.length);
  for (let node = 1; node <= last;) {
    if (below[node] === 0) {
      node = end[node];
      continue;
    }
    if (node >= countedUntil[fn[node]]) {
      total[fn[node]] += below[node];
      countedUntil[fn[node]] = end[node];
    }
    below[node++] = 0;
  }
  return {self, total};
}

// Waiting is the own time of the function that waits.
function ownerOf(node) {
  const fn = nodes.fn[node];
  return isWaiting[fn] && functions[fn].kind === KIND.marker ? nodes.fn[nodes.parent[node]] : fn;
}
