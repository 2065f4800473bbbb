// The tables beside the graph. Both are of the stacks that pass through the zoomed frame.

const FUNCTION_ROWS = 60;
const UNIT_ROWS = 64;
const KEY_COLOURS = ['#e8833a', '#4c92d9', '#54b07c', '#b476d4', '#d9b73c', '#d9637f'];
const OTHER_COLOUR = '#9aa1ae80';

// The ids with the largest values, largest first.
function largest(ids, value, count) {
  const best = [];
  for (const id of ids) {
    const own = value(id);
    if (!(own > (best[count - 1]?.value ?? 0))) continue;
    let place = best.length;
    while (place > 0 && best[place - 1].value < own) place--;
    best.splice(place, 0, {id, value: own});
    if (best.length > count) best.pop();
  }
  return best.map(entry => entry.id);
}

function shareColumns() {
  const sums = sumFunctions(view.selection.stacks, view.zoomed.stacks);
  const {whole} = view.selection;
  return ['self', 'total'].map(key => ({
    key,
    value: id => sums[key][id],
    cell: id =>
      element(
        'td',
        {title: formatAmount(sums[key][id])},
        sums[key][id] > 0 ? formatPercent(sums[key][id], whole) : '',
      ),
  }));
}

// Real changes come first, whichever their size. Verdicts are of whole functions.
function changeColumns() {
  const {stacks} = view.selection;
  const [before, after] = stacks.sides.map(amounts =>
    sumFunctions(stacks, view.zoomed.stacks, amounts),
  );
  const whole = view.zoomed.sums.before + view.zoomed.sums.after;
  return ['self', 'total'].map(key => {
    const change = id => after[key][id] - before[key][id];
    return {
      key,
      size: id => Math.abs(change(id)),
      value: id => (change(id) === 0 ? 0 : Math.abs(change(id)) + verdicts[key][id] * whole),
      cell(id) {
        const sides = [before[key][id], after[key][id]];
        return element(
          'td',
          {
            className: changeClass(verdicts[key][id], ...sides),
            title: `${sides.map(formatAmount).join(' → ')}, ${formatChange(...sides)}`,
          },
          change(id) === 0 ? '' : (change(id) < 0 ? '−' : '+') + formatAmount(Math.abs(change(id))),
        );
      },
    };
  });
}

function functionRow(fn, columns, share) {
  const name = element(
    'td',
    {
      title: [
        fn.name,
        ...describePlace(fn),
        'Click to find it; Shift-click to merge its calls',
      ].join('\n'),
      style: `--share: ${100 * share}%`,
    },
    `${shorten(fn.name, 200)} `,
    element('small', {}, baseName(fn.module)),
  );
  const row = element(
    'tr',
    {tabIndex: 0, className: view.search?.isMatch[fn.id] ? 'matched' : ''},
    ...columns.map(column => column.cell(fn.id)),
    name,
  );
  const exact = `"${fn.name}"`;
  row.dataset.id = fn.id;
  row.onclick = event =>
    event.shiftKey ? mergeCalls(fn) : update({search: state.search === exact ? '' : exact});
  row.onmousedown = event => event.shiftKey && event.preventDefault();
  row.onkeydown = event => event.key === 'Enter' && row.onclick(event);
  return row;
}

function showFunctions() {
  const columns = isDiff ? changeColumns() : shareColumns();
  const sorted = columns.find(column => column.key === state.sort);
  const size = sorted.size ?? sorted.value;
  // A typed search narrows the table; a click in the table must not take the other rows away.
  const isNarrowed = view.search && !state.search.startsWith('"');
  const ids = functions
    .filter(fn => fn.kind !== KIND.label && (!isNarrowed || view.search.isMatch[fn.id]))
    .map(fn => fn.id);
  const value = isNarrowed ? id => sorted.value(id) + 1e-9 * columns[1].value(id) : sorted.value;
  const shown = largest(ids, value, FUNCTION_ROWS);
  const most = Math.max(...shown.map(size));

  const panel = byId('functions');
  const focusedId = document.activeElement?.dataset.id;
  const headings = columns.map(({key}) => {
    const button = element('button', {onclick: () => update({sort: key})}, key);
    button.dataset.id = key;
    button.setAttribute('aria-pressed', key === state.sort);
    return element('th', {style: isDiff ? 'width: 82px' : ''}, button);
  });
  panel
    .querySelector('thead')
    .replaceChildren(
      element(
        'tr',
        {},
        ...headings,
        element('th', {}, element('button', {disabled: true}, 'function')),
      ),
    );
  panel
    .querySelector('tbody')
    .replaceChildren(...shown.map(id => functionRow(functions[id], columns, size(id) / most || 0)));
  if (focusedId) panel.querySelector(`[data-id="${focusedId}"]`)?.focus();
}

// For each unit: its amount, then the part in each of the busiest functions.
function sumUnits(list) {
  const {selection} = view;
  const {self} = sumFunctions(selection.stacks, list);
  const busiest = largest([...self.keys()], id => self[id], KEY_COLOURS.length);
  const partOf = Int8Array.from(functions, fn => busiest.indexOf(fn.id));
  const rows = selection.units.list.map(unit => ({
    ...unit,
    amount: 0,
    work: 0,
    parts: busiest.map(() => 0),
  }));
  selection.forEachCell(list, cell => {
    const row = rows[selection.unitOf(cell)];
    const part = partOf[ownerOf(cells.node[cell])];
    row.amount += cells.amount[cell];
    if (data.activities[nodes.activity[cells.node[cell]]].isWork) row.work += cells.amount[cell];
    if (part >= 0) row.parts[part] += cells.amount[cell];
  });
  return {busiest, rows};
}

function unitRow(row, busiest, most) {
  const segment = (amount, colour, name) =>
    element('i', {
      style: `width: ${(100 * amount) / most || 0}%; background: ${colour}`,
      title: `${name}: ${formatAmount(amount)}`,
    });
  const other = Math.max(
    row.parts.reduce((left, part) => left - part, row.amount),
    0,
  );
  const bar = element(
    'span',
    {className: 'bar'},
    ...row.parts.map((part, i) => segment(part, KEY_COLOURS[i], functions[busiest[i]].name)),
    segment(other, OTHER_COLOUR, 'other functions'),
  );
  return element(
    'button',
    {className: 'unit', onclick: () => update({scope: row.scope})},
    element('span', {title: row.name}, row.name),
    bar,
    element('span', {}, formatAmount(row.amount)),
  );
}

function showBalance(list) {
  const {units} = view.selection;
  const {busiest, rows} = sumUnits(list);
  const bySize = [...rows].sort((a, b) => b.amount - a.amount);
  const most = bySize[0].amount;
  const mean = rows.reduce((sum, row) => sum + row.amount, 0) / rows.length;
  const mostWork = rows.reduce((most, row) => Math.max(most, row.work), 0);
  const saving = Math.max(mostWork - rows.reduce((sum, row) => sum + row.work, 0) / rows.length, 0);
  const paragraph = (...children) => element('p', {}, ...children);
  const toRows = some => some.map(row => unitRow(row, busiest, most));
  const content =
    rows.length <= UNIT_ROWS
      ? toRows(rows)
      : [
          ...toRows(bySize.slice(0, UNIT_ROWS / 2)),
          paragraph(`${plural(rows.length - UNIT_ROWS, units.kind)} between these`),
          ...toRows(bySize.slice(-UNIT_ROWS / 2)),
        ];
  content.unshift(
    element(
      'p',
      {className: 'keys'},
      ...busiest.map((id, i) => swatch(KEY_COLOURS[i], functions[id].name)),
    ),
  );
  if (rows.length > 1 && most > 0) {
    content.unshift(
      paragraph(
        `min ${formatAmount(bySize.at(-1).amount)}, mean ${formatAmount(mean)}, max ${formatAmount(most)} ` +
          `in ${bySize[0].name}. Balancing the work, without waits, would save `,
        element('b', {}, `${formatAmount(saving)} (${formatPercent(saving, most)})`),
        '.',
      ),
    );
  }
  if (state.scope !== '')
    content.push(paragraph(element('button', {onclick: () => update({scope: ''})}, 'Show all')));
  byId('balance').replaceChildren(...content);
}

// `marked` is the zoomed frame's stacks that match the search.
function showPanel(marked) {
  const isBalance = state.panel === 'balance' && !byId('balanceTab').hidden;
  const limits = [
    view.zoomed.depth > 0 && `through ${view.zoomed.fn.name}`,
    isBalance && view.search && `that match ${state.search}`,
  ].filter(Boolean);
  byId('within').textContent = limits.length > 0 ? `Stacks ${limits.join(' ')}` : 'All stacks';
  byId('functions').hidden = isBalance;
  byId('balance').hidden = !isBalance;
  if (state.hasPanel) isBalance ? showBalance(marked) : showFunctions();
}
