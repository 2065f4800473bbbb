// The functions that a search names. In quotes it is a whole name; capitals make case count.
class Search {
  constructor(text) {
    const exact = /^"(.*)"$/s.exec(text)?.[1];
    const hasCapitals = text !== text.toLowerCase();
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
    const {node} = frame.selection.stacks;
    const list = frame.stacks;
    const found = new Int32Array(list.length);
    let count = 0;
    for (let i = 0; i < list.length; i++) {
      if (this.inStack[node[list[i]]] !== 0) found[count++] = list[i];
    }
    return found.subarray(0, count);
  }

  sizeWithin(frame) {
    return sumOver(this.within(frame), frame.selection.stacks.size);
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
