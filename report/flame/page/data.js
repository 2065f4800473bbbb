// Decodes what page.c wrote into columns. Nodes are in depth-first order, as in profile.h.

const byId = id => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);
const isDiff = 'verdicts' in data;
const hasRanks = data.runs.some(run => 'rank' in run);
const KIND = {code: 0, label: 1, region: 2, marker: 3, remainder: 4};

class Varints {
  constructor(base64) {
    this.bytes = atob(base64);
    this.place = 0;
  }

  next() {
    let byte = this.bytes.charCodeAt(this.place++);
    let value = byte & 127;
    for (let factor = 128; byte > 127; factor *= 128) {
      byte = this.bytes.charCodeAt(this.place++);
      value += (byte & 127) * factor;
    }
    return value;
  }

  // Reads rows whose members are the keys of `types` into an array for each.
  columns(count, types) {
    const columns = Object.values(types).map(Type => new Type(count));
    for (let row = 0; row < count; row++) {
      for (let i = 0; i < columns.length; i++) columns[i][row] = this.next();
    }
    return {count, ...Object.fromEntries(Object.keys(types).map((key, i) => [key, columns[i]]))};
  }
}

function readFunctions() {
  const numbers = new Varints(data.functions);
  return data.names.map((name, id) => ({
    id,
    name,
    fullName: data.fullNames[id],
    module: data.paths[numbers.next()],
    file: data.paths[numbers.next()],
    line: numbers.next(),
    kind: numbers.next(),
    isWaiting: numbers.next() === 1,
    isInlined: numbers.next() === 1,
    hsl: [numbers.next(), numbers.next(), numbers.next()],
  }));
}

function readNodes() {
  const count = data.nodeCount;
  const numbers = new Varints(data.nodes);
  const fn = new Int32Array(count);
  const activity = new Uint8Array(count);
  const parent = new Int32Array(count);
  const end = new Int32Array(count).fill(count);
  for (let node = 1; node < count; node++) {
    const first = numbers.next();
    let above = node - 1;
    for (let climb = first & 1 ? numbers.next() : 0; climb > 0; climb--) {
      end[above] = node;
      above = parent[above];
    }
    fn[node] = Math.floor((first >>> 1) / data.activities.length);
    activity[node] = (first >>> 1) % data.activities.length;
    parent[node] = above;
  }
  return {count, fn, activity, parent, end};
}

// A cell is the sum of one stack's samples in one slice. Cells are sorted by node.
function readCells() {
  const count = data.cellCount;
  const numbers = new Varints(data.cells);
  const node = new Int32Array(count);
  const slice = new Int32Array(count);
  const amount = new Float64Array(count);
  const samples = new Float64Array(count);
  const scales = data.events.map(event => event.scale);
  for (let cell = 0, last = 0; cell < count; cell++) {
    node[cell] = last += numbers.next();
    slice[cell] = numbers.next();
    amount[cell] = numbers.next() * scales[slices.event[slice[cell]]];
    samples[cell] = numbers.next();
  }
  return {count, node, slice, amount, samples};
}

function readVerdicts() {
  const numbers = new Varints(data.verdicts);
  return {
    node: numbers.columns(nodes.count, {isReal: Uint8Array}).isReal,
    ...numbers.columns(functions.length, {self: Uint8Array, total: Uint8Array}),
  };
}

const functions = readFunctions();
const nodes = readNodes();
// A slice is one lane (a thread or rank), event, region and bin of time, as in cells.h.
const slices = new Varints(data.slices).columns(data.sliceCount, {
  lane: Int32Array,
  event: Uint8Array,
  region: Int32Array,
  bin: Uint16Array,
});
const cells = readCells();
const verdicts = isDiff ? readVerdicts() : null;
