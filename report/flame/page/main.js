// The state, which the page's address keeps, and the view that follows from it.

const DEFAULTS = {
  event: 0,
  scope: '',
  region: 0,
  activity: 'both',
  colour: 'activity', // Of the timeline's rows.
  range: null, // Bins: [from, until).
  focus: NONE,
  inverted: false,
  byName: false,
  split: false,
  widths: 'both',
  zoom: [], // The function ids of the zoomed frame's path.
  search: '',
  panel: hasRanks && data.runs.length > 1 ? 'balance' : 'functions',
  sort: 'self',
  hasPanel: true,
  theme: '',
};
const SELECTING = [
  'event',
  'scope',
  'region',
  'activity',
  'range',
  'focus',
  'inverted',
  'byName',
  'split',
  'widths',
];

// Ids mean nothing in the next page that is written to the same file.
const PAGE_KEY = `${nodes.count}.${cells.count}.${data.cells.length}`;

const state = {...DEFAULTS};
const view = {selection: null, zoomed: null, search: null, matches: null, isDark: false};
const prefersDark = matchMedia('(prefers-color-scheme: dark)');
const isDark = () => view.isDark;
const graph = new Graph();
const timeline = new Timeline();

function readAddress() {
  try {
    const {page, ...saved} = JSON.parse(decodeURIComponent(location.hash.slice(1)));
    const {search = '', theme = '', inverted = false} = saved;
    return {...DEFAULTS, ...(page === PAGE_KEY ? saved : {search, theme, inverted})};
  } catch {
    return DEFAULTS;
  }
}

function writeAddress(isStep) {
  const changed = Object.entries(state).filter(
    ([key, value]) => String(value) !== String(DEFAULTS[key]),
  );
  const saved =
    changed.length > 0 ? JSON.stringify({page: PAGE_KEY, ...Object.fromEntries(changed)}) : '';
  try {
    history[isStep ? 'pushState' : 'replaceState'](null, '', `#${encodeURIComponent(saved)}`);
  } catch {
    // A sandboxed frame, as in a notebook or a CI report, has no history to write.
  }
}

function show(changes) {
  const hasChanged = key =>
    !view.selection || (key in changes && String(changes[key]) !== String(state[key]));
  const [isSelecting, isSearching, isZooming, isTheming] = [
    SELECTING,
    ['search'],
    ['zoom'],
    ['theme'],
  ].map(keys => keys.some(hasChanged));
  Object.assign(state, changes);
  view.isDark = state.theme === 'dark' || (state.theme === '' && prefersDark.matches);
  document.documentElement.classList.toggle('dark', isDark());

  if (isSelecting) view.selection = new Selection(state);
  if (isSearching) view.search = state.search ? new Search(state.search) : null;
  if (isSelecting || isSearching) view.matches = null;
  if (isSelecting || isZooming) graph.pointed = null;
  view.zoomed = view.selection.root.follow(state.zoom);

  mirrorState();
  if (isSelecting) showFigures();
  if (isSelecting || isTheming) showLegend();
  const marked = view.search?.within(view.zoomed) ?? view.zoomed.stacks;
  showPanel(marked);
  timeline.mark(view.search || view.zoomed.depth > 0 ? marked : null);
  if (isSelecting || isZooming) graph.reveal(view.zoomed, 20);
  else graph.draw();
  return isSelecting || isZooming;
}

function update(changes) {
  writeAddress(show(changes));
}

function zoomTo(frame) {
  update({zoom: frame.path.slice(1).map(step => step.fn.id)});
}

function mergeCalls(fn) {
  if (fn.id > 0) update({focus: fn.id, zoom: []});
}

function visitNextMatch() {
  if (!view.search) return;
  let next = view.matches?.next().value;
  if (!next) {
    view.matches = view.search.frames(view.selection.root);
    next = view.matches.next().value;
  }
  if (next) zoomTo(next);
}

setUpControls();
show(readAddress());
addEventListener('popstate', () => show(readAddress()));
prefersDark.addEventListener('change', () => {
  show({});
  showLegend();
});
let drawnSize = `${graph.scroller.offsetWidth} ${graph.scroller.offsetHeight}`;
new ResizeObserver(() => {
  const size = `${graph.scroller.offsetWidth} ${graph.scroller.offsetHeight}`;
  if (size === drawnSize) return;
  drawnSize = size;
  timeline.draw();
  graph.draw();
}).observe(graph.scroller);
