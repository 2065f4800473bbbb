// Builds the graph's frames from a selection's stacks, only as far as the graph looks. Each frame
// holds the list of stacks that pass through it. To find its children, each of those stacks moves
// on by one function, and the list is grouped by that function. An inverted graph is built the same
// way, with the stacks moving towards their callers.

class FrameBuilder {
  constructor(selection) {
    const {stacks, focused, inverted} = selection;
    this.selection = selection;
    // For each stack: top-down, the node that its frame has reached; inverted, the next one.
    this.cursors = stacks.node.map(node => {
      if (inverted) return focused ? focused[node] : node;
      return focused ? nodes.parent[focused[node]] : 0;
    });
    this.keys = new Int32Array(stacks.count);
    this.scratch = new Int32Array(stacks.count);
    this.childOfKey = new Int32Array(Math.max(functions.length, selection.units.list.length) + 1);
    this.root = new Frame(this, null, functions[0]);
    this.root.stacks = stacks.node.map((_, stack) => stack);
    this.root.size = sumOver(this.root.stacks, stacks.size);
  }

  // These set the key of each stack of a frame: its next function plus 1, or 0 if it ends here.
  stepToCallers(list) {
    const {cursors, keys} = this;
    for (let i = 0; i < list.length; i++) {
      const stack = list[i];
      const next = cursors[stack];
      keys[i] = next === 0 ? 0 : nodes.fn[next] + 1;
      cursors[stack] = nodes.parent[next];
    }
  }

  stepToCallees(list) {
    const {cursors, keys} = this;
    const leaves = this.selection.stacks.node;
    const {parent, end, fn} = nodes;
    for (let i = 0, child = 0; i < list.length; i++) {
      const stack = list[i];
      const at = cursors[stack];
      const leaf = leaves[stack];
      if (leaf === at) {
        keys[i] = 0;
        continue;
      }
      // Stacks come in the order of their nodes, so the search goes on where it stopped.
      if (parent[child] !== at || child <= at || child > leaf) child = at + 1;
      while (end[child] <= leaf) child = end[child];
      cursors[stack] = child;
      keys[i] = fn[child] + 1;
    }
  }

  stepToUnits(list) {
    const {selection} = this;
    for (let i = 0; i < list.length; i++) {
      this.keys[i] = selection.unitOf(selection.cells[selection.stacks.starts[list[i]]]) + 1;
    }
  }

  // Sorts the stacks by group, stably and in place. A group's `next` ends up after its last.
  gather(list, groups) {
    const {keys, scratch, childOfKey} = this;
    let start = 0;
    for (const group of groups) {
      group.next = start;
      start += group.count;
    }
    for (let i = 0; i < list.length; i++) scratch[groups[childOfKey[keys[i]] - 1].next++] = list[i];
    for (let i = 0; i < list.length; i++) list[i] = scratch[i];
  }

  // Makes a child of the stacks of each key.
  expand(frame) {
    const list = frame.stacks;
    const {keys, childOfKey, selection} = this;
    const sizes = selection.stacks.size;
    const isByUnit = selection.isSplit && frame === this.root;
    if (isByUnit) this.stepToUnits(list);
    else if (selection.inverted) this.stepToCallers(list);
    else this.stepToCallees(list);

    const groups = [];
    for (let i = 0; i < list.length; i++) {
      const key = keys[i];
      if (childOfKey[key] === 0) childOfKey[key] = groups.push({key, count: 0, size: 0, next: 0});
      const group = groups[childOfKey[key] - 1];
      group.count++;
      group.size += sizes[list[i]];
    }
    if (groups.length > 1) this.gather(list, groups);

    const children = [];
    for (const {key, count, size, next} of groups) {
      childOfKey[key] = 0;
      if (key === 0) frame.ownSize = size;
      if (key === 0 || size === 0) continue;
      const unit = isByUnit && {
        ...functions[0],
        id: -1 - key,
        name: selection.units.list[key - 1].name,
      };
      const child = new Frame(this, frame, unit || functions[key - 1]);
      child.stacks = count === list.length ? list : list.subarray(next - count, next);
      child.size = size;
      child.node = selection.inverted || selection.focused ? NONE : this.cursors[child.stacks[0]];
      children.push(child);
    }
    if (children.length < 2) return children;
    if (isByUnit) return children.sort((a, b) => b.fn.id - a.fn.id);
    const byName = (a, b) => (a.fn.name < b.fn.name ? -1 : Number(a.fn.name > b.fn.name));
    // Rounded, so that equal sums tie whatever the order of their terms.
    const bySize = (a, b) => Math.fround(b.size) - Math.fround(a.size) || byName(a, b);
    return children.sort(selection.byName ? byName : bySize);
  }
}

class Frame {
  constructor(builder, parent, fn) {
    this.builder = builder;
    this.selection = builder.selection;
    this.parent = parent;
    this.fn = fn;
    this.depth = parent ? parent.depth + 1 : 0;
    this.stacks = null;
    this.size = 0;
    this.ownSize = 0; // Known once it has its children.
    this.node = 0; // NONE if it stands for several.
    this.knownChildren = null;
    this.knownSums = null;
  }

  get children() {
    return (this.knownChildren ??= this.builder.expand(this));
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
    const {samples, sides} = this.selection.stacks;
    const [before, after] = sides.map(amounts => sumOver(this.stacks, amounts));
    return (this.knownSums = {samples: sumOver(this.stacks, samples), before, after});
  }

  // A frame that merges call paths takes its verdict from a function.
  get isReal() {
    if (this.node !== NONE) return verdicts.node[this.node];
    const {inverted, focused} = this.selection;
    const outer = this.path[1].fn.id;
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
