// The header, the toolbar and the keys. They change the state through update(), and mirror it.

const CHOICES = ['inverted', 'byName', 'widths', 'activity', 'colour', 'panel'];

function runFigures() {
  const {overview} = data;
  if (!overview.command) return [[formatAmount(overview.events[0].total), 'counted']];
  const event = overview.events[state.event];
  const {overhead_percent: overhead, throttle_percent: throttle} = overview;
  return [
    [formatSeconds(overview.elapsed_seconds), 'elapsed'],
    [formatAmount(event.total), event.name],
    [formatCount(event.samples), 'samples'],
    [formatCount(overview.lost_samples), 'lost', overview.lost_samples > 0],
    event.not_sampled > event.total / 100 && [
      formatPercent(event.not_sampled, event.total),
      'not sampled',
    ],
    overview.efficiency && [formatPercent(overview.efficiency.parallel_percent, 100), 'efficiency'],
    throttle > 0 && [formatPercent(throttle, 100), 'throttled', throttle >= 5],
    [overhead === null ? 'unknown' : formatPercent(overhead, 100), 'overhead', overhead >= 10],
  ];
}

function diffFigures() {
  const {before, after} = view.selection.root.sums;
  const isReal = verdicts.node[0];
  return [
    [formatAmount(before), 'before'],
    [formatAmount(after), 'after'],
    [
      formatChange(before, after),
      isReal ? 'a real change' : 'within noise',
      isReal && after > before,
    ],
  ];
}

function showFigures() {
  byId('figures').replaceChildren(
    ...(isDiff ? diffFigures() : runFigures())
      .filter(Boolean)
      .map(([value, label, isHigh]) =>
        element('span', {className: isHigh ? 'high' : ''}, element('b', {}, value), ` ${label}`),
      ),
  );
}

function showLegend() {
  if (isDiff) {
    return byId('legend').replaceChildren(
      swatch(changeColour('grew', 0.7), 'grew'),
      swatch(changeColour('shrank', 0.7), 'shrank'),
      swatch(changeColour('noise'), 'within noise'),
      element('span', {}, 'dashed: gone'),
    );
  }
  const {self} = sumFunctions(view.selection.stacks, view.selection.root.stacks);
  const modules = new Map();
  for (const fn of functions) {
    if (!fn.module) continue;
    if (!modules.has(fn.module)) modules.set(fn.module, {hsl: fn.hsl, amount: 0});
    modules.get(fn.module).amount += self[fn.id];
  }
  byId('legend').replaceChildren(
    ...largest([...modules.keys()], path => modules.get(path).amount, 5).map(path =>
      swatch(cssColour(modules.get(path).hsl), baseName(path)),
    ),
  );
}

function fillSelect(id, groups, parse) {
  const select = byId(id);
  for (const [label, options] of groups) {
    const parent =
      label && options.length > 0 ? select.appendChild(element('optgroup', {label})) : select;
    for (const [value, text] of options) parent.append(new Option(shorten(text, 80), value));
  }
  select.hidden = isDiff || select.length < 2;
  select.onchange = () => update({[id]: parse(select.value)});
}

function scopeGroups() {
  const processes = new Map();
  const threads = [];
  for (const lane of data.laneKind === 'thread' && data.overview?.command ? data.lanes : []) {
    const rank = 'rank' in lane ? `rank ${lane.rank}: ` : '';
    const scope = `process:${lane.run}:${lane.pid}`;
    if (lane.tid === lane.pid || !processes.has(scope))
      processes.set(scope, `${rank}${lane.program} (${lane.pid})`);
    threads.push([`thread:${lane.run}:${lane.tid}`, lane.name]);
  }
  const {kind, list} = unitsIn('');
  const hasRuns = kind !== 'thread';
  const hasProcesses = processes.size > data.runs.length && processes.size < threads.length;
  return [
    ['', [['', `All ${kind}s`]]],
    [kind === 'rank' ? 'Ranks' : 'Runs', hasRuns ? list.map(unit => [unit.scope, unit.name]) : []],
    ['Processes', hasProcesses ? [...processes] : []],
    ['Threads', threads.length > 1 ? threads : []],
  ];
}

function regionOptions() {
  const paths = [''];
  const isSampled = new Uint8Array(data.regions.length);
  data.regions.forEach(
    ({name, parent}, id) =>
      (paths[id] = parent > 0 ? `${paths[parent].slice(-200)}/${name}` : name),
  );
  for (let region of slices.region) {
    for (; region > 0 && !isSampled[region]; region = data.regions[region].parent)
      isSampled[region] = 1;
  }
  const options = [...paths.entries()]
    .filter(([id]) => isSampled[id])
    .sort((a, b) => (a[1] < b[1] ? -1 : 1));
  return [[0, 'All regions'], ...options];
}

function showWarnings() {
  const warnings = [...(data.overview?.warnings ?? [])];
  if (!isDiff && data.laneKind !== 'thread') {
    warnings.push(
      `This profile is too large to keep its ${data.laneKind ? 'threads' : 'ranks'} apart here. ` +
        'Make a page of fewer with --rank, --process or --thread.',
    );
  }
  byId('warnings').textContent = warnings.join('\n');
  byId('warnings').hidden = warnings.length === 0;
}

// Esc undoes the first of these that is in effect.
function undoOne() {
  if (state.search) update({search: ''});
  else if (view.zoomed.depth > 0) zoomTo(view.selection.root);
  else if (state.focus !== NONE) update({focus: NONE, zoom: []});
  else update({range: null});
}

const SHORTCUTS = {
  '/': () => byId('search').select(),
  '?': () => byId('helpDialog').showModal(),
  d: () => byId('detailsDialog').showModal(),
  i: () => update({inverted: !state.inverted, zoom: []}),
  o: () => update({byName: !state.byName}),
  s: () => byId('split').hidden || update({split: !state.split, zoom: []}),
  p: () => update({hasPanel: !state.hasPanel}),
  t: () => update({theme: isDark() ? 'light' : 'dark'}),
  m: () =>
    mergeCalls(functions[document.activeElement?.dataset.id] ?? (graph.pointed ?? view.zoomed).fn),
  c: () => navigator.clipboard?.writeText((graph.pointed ?? view.zoomed).fn.name),
  n: () => visitNextMatch(),
  Escape: undoOne,
  Backspace: () => zoomTo(view.zoomed.parent ?? view.zoomed),
};

function keyPressed(event) {
  const {key, target} = event;
  const hasCommand = event.ctrlKey || event.metaKey;
  const isInGraph = target === document.body || target === graph.scroller;
  if (document.querySelector('dialog[open]') || event.altKey) return;
  if (hasCommand && key === 'f') SHORTCUTS['/']();
  else if (hasCommand || target.tagName === 'SELECT') return;
  else if (target === byId('search') && key === 'Enter') visitNextMatch();
  else if (target === byId('search') && key === 'Escape')
    (graph.scroller.focus(), update({search: ''}));
  else if (target === byId('search')) return;
  else if (key.startsWith('Arrow') && target !== timeline.strip)
    (graph.scroller.focus(), graph.move(key));
  else if (isInGraph && key === 'Enter') zoomTo(graph.pointed ?? view.zoomed);
  else if (Object.hasOwn(SHORTCUTS, key)) SHORTCUTS[key]();
  else return;
  event.preventDefault();
}

function setUpControls() {
  document.title = byId('title').textContent = byId('title').title = data.title;
  byId('details').textContent = data.details;
  showWarnings();
  fillSelect('event', [['', data.events.map((event, id) => [id, event.name])]], Number);
  fillSelect('scope', scopeGroups(), String);
  fillSelect('region', [['', regionOptions()]], Number);
  for (const id of CHOICES) {
    for (const button of byId(id).children) {
      const value = typeof DEFAULTS[id] === 'boolean' ? button.value === 'true' : button.value;
      button.onclick = () => update({[id]: value, ...(id === 'inverted' && {zoom: []})});
    }
  }
  const clicks = {
    figures: SHORTCUTS.d,
    theme: SHORTCUTS.t,
    help: SHORTCUTS['?'],
    split: SHORTCUTS.s,
    focus: () => update({focus: NONE, zoom: []}),
    range: () => update({range: null}),
    unzoom: () => zoomTo(view.selection.root),
  };
  for (const [id, action] of Object.entries(clicks)) byId(id).onclick = action;
  for (const dialog of document.querySelectorAll('dialog')) {
    dialog.onclick = event => event.target === dialog && dialog.close();
  }
  byId('search').oninput = event => update({search: event.target.value});
  byId('widths').hidden = !isDiff;
  byId('balanceTab').hidden = byId('scope').hidden;
  addEventListener('keydown', keyPressed);
}

function mirrorState() {
  const {units, whole, root} = view.selection;
  for (const id of CHOICES) {
    for (const button of byId(id).children)
      button.setAttribute('aria-pressed', button.value === String(state[id]));
  }
  for (const id of ['event', 'scope', 'region', 'search']) {
    if (byId(id).value !== String(state[id])) byId(id).value = state[id];
  }
  byId('activity').hidden = isDiff || !data.events[state.event].isWall;
  byId('split').hidden = byId('scope').hidden || units.list.length < 2;
  byId('split').setAttribute('aria-pressed', state.split);
  byId('balanceTab').textContent = `${units.kind[0].toUpperCase()}${units.kind.slice(1)}s`;
  byId('unzoom').hidden = view.zoomed.depth === 0;
  byId('focus').hidden = state.focus === NONE;
  byId('focus').textContent =
    `${state.inverted ? 'Callers' : 'All calls'} of ${functions[state.focus]?.name}`;
  byId('range').hidden = !state.range;
  byId('range').textContent = state.range ? formatRange(state.range) : '';
  document.querySelector('aside').hidden = !state.hasPanel;

  const matched = view.search?.sizeWithin(root);
  byId('matched').value = !view.search
    ? ''
    : matched === 0
      ? 'No match'
      : `${formatPercent(matched, whole)} matched, ${formatAmount(matched)}`;
}
