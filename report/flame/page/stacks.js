// Chooses cells, and grows frames from them only as far as the graph looks.

const NONE = -1;

// For each node, the outermost node of its stack whose function is marked, or 0.
function outermost(isMarked) {
  const found = new Int32Array(nodes.count),
    {parent, fn} = nodes;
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
      kind: data.overview?.job ? 'rank' : 'run',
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
// Other remainders are booked at one moment, but were not spent then.
const hasTime = Uint8Array.from(functions, fn => fn.kind !== KIND.remainder || fn.isWaiting);

// The cells that the controls let through, as a tree.
class Selection {
  constructor(state) {
    this.inverted = state.inverted;
    this.byName = state.byName;
    this.units = unitsIn(state.scope);
    this.isSplit = state.split && this.units.list.length > 1;
    this.focused =
      state.focus === NONE ? null : outermost(functions.map(fn => fn.id === state.focus));
    this.sizes = !isDiff
      ? cells.amount
      : cells.amount.map((amount, cell) => {
          const side = ['before', 'after'][slices.event[cells.slice[cell]]];
          return state.widths === 'both' ? amount / 2 : state.widths === side ? amount : 0;
        });
    // For each cell: top-down, the node that its frame has reached; inverted, the next one.
    this.cursors = new Int32Array(cells.count);
    this.keys = new Int32Array(cells.count);
    this.scratch = new Int32Array(cells.count);
    this.childOfKey = new Int32Array(Math.max(functions.length, this.units.list.length) + 1);
    this.running = new Float64Array(data.binCount);
    this.waiting = new Float64Array(data.binCount);
    this.root = new Frame(this, null, functions[0]);
    this.choose(state);
  }

  choose(state) {
    const hasSlice = chooseSlices(state),
      chosen = new Int32Array(cells.count);
    const [from, until] = state.range ?? [0, data.binCount];
    const unwanted = data.events[state.event].isWall
      ? {running: 1, waiting: 0}[state.activity]
      : NONE;
    const {focused, cursors, sizes, running, waiting, inverted} = this;
    let count = 0,
      size = 0,
      unfocused = 0;
    for (let cell = 0; cell < cells.count; cell++) {
      const node = cells.node[cell],
        slice = cells.slice[cell],
        fn = nodes.fn[node];
      if (!hasSlice[slice] || isWaiting[fn] === unwanted) continue;
      const bin = slices.bin[slice],
        isInRange = bin >= from && bin < until;
      if (isInRange) unfocused += sizes[cell];
      if (focused && !focused[node]) continue;
      if (hasTime[fn]) (isWaiting[fn] ? waiting : running)[bin] += sizes[cell];
      if (!isInRange) continue;
      if (inverted) cursors[cell] = focused ? focused[node] : node;
      else cursors[cell] = focused ? nodes.parent[focused[node]] : 0;
      chosen[count++] = cell;
      size += sizes[cell];
    }
    this.root.cells = chosen.subarray(0, count);
    this.root.size = size;
    this.whole = unfocused;
  }

  // These set the key of each cell of a frame: its next function plus 1, or 0 if it ends here.
  stepToCallers(list) {
    const {cursors, keys} = this;
    for (let i = 0; i < list.length; i++) {
      const cell = list[i],
        next = cursors[cell];
      keys[i] = next === 0 ? 0 : nodes.fn[next] + 1;
      cursors[cell] = nodes.parent[next];
    }
  }

  stepToCallees(list) {
    const {cursors, keys} = this,
      {parent, end, fn} = nodes;
    for (let i = 0, child = 0; i < list.length; i++) {
      const cell = list[i],
        at = cursors[cell],
        leaf = cells.node[cell];
      if (leaf === at) {
        keys[i] = 0;
        continue;
      }
      // Cells come in the order of their nodes, so the search goes on where it stopped.
      if (parent[child] !== at || child <= at || child > leaf) child = at + 1;
      while (end[child] <= leaf) child = end[child];
      cursors[cell] = child;
      keys[i] = fn[child] + 1;
    }
  }

  stepToUnits(list) {
    for (let i = 0; i < list.length; i++) {
      this.keys[i] = this.units.ofLane[slices.lane[cells.slice[list[i]]]] + 1;
    }
  }

  // Sorts the frame's cells by key, stably and in place, and makes a child of each run of them.
  expand(frame) {
    const list = frame.cells,
      {keys, scratch, childOfKey, sizes} = this;
    const isByUnit = this.isSplit && frame === this.root;
    if (isByUnit) this.stepToUnits(list);
    else if (this.inverted) this.stepToCallers(list);
    else this.stepToCallees(list);

    const groups = [];
    for (let i = 0; i < list.length; i++) {
      const key = keys[i];
      if (childOfKey[key] === 0) childOfKey[key] = groups.push({key, count: 0, size: 0, next: 0});
      const group = groups[childOfKey[key] - 1];
      group.count++;
      group.size += sizes[list[i]];
    }
    let start = 0;
    for (const group of groups) {
      group.next = start;
      start += group.count;
    }
    for (let i = 0; i < list.length; i++) scratch[groups[childOfKey[keys[i]] - 1].next++] = list[i];
    list.set(scratch.subarray(0, list.length));

    const children = [];
    for (const {key, count, size, next} of groups) {
      childOfKey[key] = 0;
      if (key === 0) frame.ownSize = size;
      if (key === 0 || size === 0) continue;
      const unit = isByUnit && {...functions[0], id: -1 - key, name: this.units.list[key - 1].name};
      const child = new Frame(this, frame, unit || functions[key - 1]);
      child.cells = list.subarray(next - count, next);
      child.size = size;
      child.node = this.inverted || this.focused ? NONE : this.cursors[child.cells[0]];
      children.push(child);
    }
    if (isByUnit) return children.sort((a, b) => b.fn.id - a.fn.id);
    const byName = (a, b) => (a.fn.name < b.fn.name ? -1 : Number(a.fn.name > b.fn.name));
    return children.sort(this.byName ? byName : (a, b) => b.size - a.size || byName(a, b));
  }
}

class Frame {
  constructor(selection, parent, fn) {
    this.selection = selection;
    this.parent = parent;
    this.fn = fn;
    this.depth = parent ? parent.depth + 1 : 0;
    this.cells = null;
    this.size = 0;
    this.ownSize = 0; // Known once it has its children.
    this.node = 0; // NONE if it stands for several.
    this.knownChildren = null;
    this.knownSums = null;
  }

  get children() {
    return (this.knownChildren ??= this.selection.expand(this));
  }

  // From the root down to this frame.
  get path() {
    const path = [];
    for (let frame = this; frame; frame = frame.parent) path.push(frame);
    return path.reverse();
  }

  // Its samples, and in a differential graph its amounts before and after.
  get sums() {
    if (this.knownSums) return this.knownSums;
    const amounts = data.events.map(() => 0);
    let samples = 0;
    for (const cell of this.cells) {
      amounts[slices.event[cells.slice[cell]]] += cells.amount[cell];
      samples += cells.samples[cell];
    }
    return (this.knownSums = {samples, before: amounts[BEFORE], after: amounts[AFTER]});
  }

  // A frame that merges call paths takes its verdict from a function.
  get isReal() {
    if (this.node !== NONE) return verdicts.node[this.node];
    const {inverted, focused} = this.selection,
      outer = this.path[1].fn.id;
    return !inverted ? verdicts.total[this.fn.id] : verdicts[focused ? 'total' : 'self'][outer];
  }

  // The frame that a path of function ids leads to, or the last one that it reaches.
  follow(ids) {
    let frame = this;
    for (const id of ids) {
      const child = frame.children.find(candidate => candidate.fn.id === id);
      if (!child) break;
      frame = child;
    }
    return frame;
  }
}

// Each function's self and total amount in these cells, of one side if given.
function sumFunctions(list, side = NONE) {
  const self = new Float64Array(functions.length),
    total = new Float64Array(functions.length);
  const below = (sumFunctions.below ??= new Float64Array(nodes.count)),
    {parent, end, fn} = nodes;
  let first = nodes.count,
    last = 0;
  for (let i = 0; i < list.length; i++) {
    const cell = list[i],
      node = cells.node[cell];
    if (side !== NONE && slices.event[cells.slice[cell]] !== side) continue;
    below[node] += cells.amount[cell];
    self[ownerOf(node)] += cells.amount[cell];
    first = Math.min(first, node);
    last = Math.max(last, node);
  }
  // Before the first of these nodes, only its ancestors have anything.
  for (let node = last; node > 0; node = node > first ? node - 1 : parent[node]) {
    below[parent[node]] += below[node];
  }
  below[0] = 0;
  const countedUntil = new Int32Array(functions.length);
  for (
    let node = 1;
    node <= last;
    node = below[node] > 0 ? ((below[node] = 0), node + 1) : end[node]
  ) {
    if (node < countedUntil[fn[node]] || below[node] === 0) continue;
    total[fn[node]] += below[node];
    countedUntil[fn[node]] = end[node];
  }
  return {self, total};
}

// Waiting is the own time of the function that waits.
function ownerOf(node) {
  const fn = nodes.fn[node];
  return isWaiting[fn] && functions[fn].kind === KIND.marker ? nodes.fn[nodes.parent[node]] : fn;
}

// The functions that a search names. In quotes it is a whole name; capitals make case count.
class Search {
  constructor(text) {
    const exact = /^"(.*)"$/s.exec(text)?.[1],
      hasCapitals = text !== text.toLowerCase();
    let regex = null;
    try {
      // As a regular expression, "[kernel time]" would match nearly everything.
      if (!/^\[[a-z -]{3,}\]$/.test(text)) regex = new RegExp(text, hasCapitals ? '' : 'i');
    } catch {
      // Then it is plain text, such as "operator(".
    }
    const matches = name =>
      exact !== undefined
        ? name === exact
        : (hasCapitals ? name : name.toLowerCase()).includes(text) || regex?.test(name);
    this.isMatch = Uint8Array.from(functions, fn => fn.id > 0 && matches(fn.name));
    this.inStack = outermost(this.isMatch);
  }

  within(frame) {
    return frame.cells.filter(cell => this.inStack[cells.node[cell]] !== 0);
  }

  sizeWithin(frame) {
    const {sizes} = frame.selection,
      list = frame.cells;
    let size = 0;
    for (let i = 0; i < list.length; i++) {
      if (this.inStack[cells.node[list[i]]] !== 0) size += sizes[list[i]];
    }
    return size;
  }

  // Yields the outermost matching frames, the largest first.
  *frames(root) {
    const open = [{frame: root, size: root.size}];
    while (open.length > 0) {
      const {frame} = open.pop();
      if (this.isMatch[frame.fn.id]) {
        yield frame;
        continue;
      }
      for (const child of frame.children) {
        const size = this.sizeWithin(child);
        if (size > 0) open.push({frame: child, size});
      }
      open.sort((a, b) => a.size - b.size);
    }
  }
}
