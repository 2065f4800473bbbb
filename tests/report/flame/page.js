'use strict';
// Uses the pages of page.sh as a person would, and reads what they then show.

const {deepStrictEqual: equal, match, ok} = require('node:assert');
const fs = require('node:fs');
const {Browser} = require('./browser.js');

let browser;
const text = selector => browser.text(selector);
const frame = async (name, depth) =>
  (await browser.frames()).find(f => f.name === name && f.depth === depth);
const row = async depth =>
  (await browser.frames()).filter(f => f.depth === depth).map(f => `${f.name} ${f.percent}`);
const rows = selector =>
  browser.run(
    selector =>
      [...document.querySelectorAll(selector)].map(line =>
        [...line.children].map(cell => cell.firstChild?.textContent ?? '').join('|'),
      ),
    selector,
  );
const table = () => rows('#functions tbody tr');
const isHidden = id => browser.run(id => document.getElementById(id).hidden, id);

const choose = (id, label) =>
  browser.run(
    (id, label) => {
      const select = document.getElementById(id);
      select.value = [...select.options].find(option => option.text === label).value;
      select.dispatchEvent(new Event('change'));
    },
    id,
    label,
  );

const WHOLE = ['solve 60', 'parse 20', 'report 20'];

const tests = {
  async 'opens on the whole run'() {
    await browser.open('known.html');
    equal(await text('h1'), 'app second');
    match(await text('#figures'), /1\.00 s cpu-time1,000 samples0 lost0\.0% overhead/);
    equal(await row(3), WHOLE);
    equal(await table(), [
      '65.0%|65.0%|dot ',
      '20.0%|20.0%|parse ',
      '10.0%|60.0%|solve ',
      '5.0%|20.0%|report ',
    ]);
    await browser.mouse('mouseMoved', (await frame('solve', 3)).point);
    match(
      await text('#tip'),
      /^solve60\.0% of all, 600 ms, 600 samples10\.0% self, 100 ms.*libnames\.so$/,
    );
  },

  async 'zooms, and keeps that over a reload and Back'() {
    await browser.click((await frame('solve', 3)).point);
    equal(await row(3), ['solve 100']);
    equal(await row(4), ['dot 50', 'solve 33.3']);
    equal(await table(), ['50.0%|50.0%|dot ', '10.0%|60.0%|solve ']);
    await browser.load('Page.reload');
    equal(await row(3), ['solve 100']);
    await browser.run(
      () =>
        new Promise(done => {
          addEventListener('popstate', () => done());
          history.back();
        }),
    );
    equal(await row(3), WHOLE);
  },

  async 'searches, counting each stack once'() {
    for (const [query, shown] of [
      ['solve', '60.0% matched, 600 ms'],
      ['^(dot|solve)$', '75.0% matched, 750 ms'],
      ['par', '20.0% matched, 200 ms'],
      ['PAR', 'No match'],
      ['dot(', 'No match'],
    ]) {
      await browser.press('/', ...query);
      equal(await text('#matched'), shown);
      await browser.press('Escape');
    }
    await browser.press('/', ...'dot');
    for (const share of [30, 20, 15, 30]) {
      await browser.press('Enter');
      match(await text('#status'), new RegExp(`^dot: ${share}\\.0%`));
    }
    await browser.press('Escape', 'Escape');
    await browser.click('#functions tbody tr:nth-child(2)');
    equal(await text('#matched'), '20.0% matched, 200 ms');
    await browser.press('Escape');
  },

  async 'selects a range of time'() {
    await browser.drag(
      await browser.locate('#timeline', 0.102),
      await browser.locate('#timeline', 0.298),
    );
    equal(await text('#range'), '0.100–0.300 s');
    equal(await row(3), ['parse 50', 'solve 50']);
    await browser.press('ArrowRight');
    equal(await row(3), ['solve 62.5', 'parse 37.5']);
    await browser.click('#timeline');
    equal(await row(3), WHOLE);
  },

  async 'inverts, orders and merges'() {
    await browser.click('#inverted [value=true]');
    equal(await row(1), ['dot 65', 'parse 20', 'solve 10', 'report 5']);
    equal((await row(2)).slice(0, 2), ['solve 50', 'report 15']);
    await browser.press('i', 'o');
    equal(await row(3), ['parse 20', 'report 20', 'solve 60']);
    await browser.press('o');
    await browser.click((await frame('dot', 4)).point, true);
    equal(await row(1), ['dot 100']);
    match(await text('#status'), /65\.0% of all/);
    await browser.press('i');
    equal(await row(2), ['solve 76.9', 'report 23.1']);
    await browser.press('i', 'Escape');
  },

  async 'moves by the keys'() {
    await browser.click({x: 300, y: 800});
    await browser.press('ArrowDown', 'ArrowDown', 'ArrowDown', 'ArrowRight', 'ArrowRight');
    match(await text('#status'), /^report: 20\.0%/);
    await browser.press('Enter');
    equal(await row(4), ['dot 75']);
    await browser.press('Backspace');
    equal(await row(3), WHOLE);
    await browser.press('Escape');
  },

  async 'chooses threads, regions and events'() {
    await choose('scope', 'second (101)');
    equal(await row(3), ['report 50', 'solve 50']);
    await choose('scope', 'All threads');
    await browser.press('s');
    equal(await row(1), ['first (100) 60', 'second (101) 40']);
    await browser.press('s');
    await choose('region', 'step');
    match(await text('#status'), /600 ms/);
    await choose('region', 'step/second');
    equal(await row(4), ['dot 100']);
    await choose('region', 'All regions');
    await choose('event', 'page-faults');
    equal(await row(3), ['parse 75', 'report 25']);
    ok(await isHidden('activity'));
    await choose('event', 'wall');
    equal((await table())[0], '75.0%|75.0%|lock ');
    await browser.click('#activity [value=running]');
    equal(await row(3), ['solve 100']);
    await browser.click('#activity [value=waiting]');
    equal(await row(3), ['lock 100']);
  },

  async 'follows the theme of the system until one is chosen'() {
    const paper = () =>
      browser.run(
        () =>
          new Promise(done =>
            requestAnimationFrame(() => done(getComputedStyle(document.body).backgroundColor)),
          ),
      );
    await browser.prefer('dark');
    equal(await paper(), 'rgb(21, 23, 28)');
    await browser.click('#theme');
    equal(await paper(), 'rgb(255, 255, 255)');
  },

  async 'shows ranks side by side'() {
    await browser.open('job.html');
    match(
      await text('#balance p'),
      /^min 140 ms, mean 280 ms, max 440 ms in rank 3\. Balancing the work, without waits, would save 160 ms/,
    );
    await browser.click('#split');
    equal(await row(1), ['rank 0 12.5', 'rank 1 21.4', 'rank 2 26.8', 'rank 3 39.3']);
    await browser.press('/', ...'parse');
    match(await text('#balance p'), /^min 0 s, mean 30\.0 ms, max 40\.0 ms/);
    await browser.press('Escape');
    await browser.click('.unit');
    equal(await rows('.unit'), ['rank 0: first (100)||100 ms', 'rank 0: second (101)||40.0 ms']);
  },

  async 'shows what grew and what vanished'() {
    await browser.open('diff.html');
    equal(await row(2), ['parse 24.4', 'lock 24.2', 'dot 24.1', 'solve 18.2', 'old 6.1', 'new 3']);
    for (const [name, shown] of [
      ['old', /gone, a real/],
      ['solve', /\+100%, a real/],
      ['parse', /within noise/],
    ]) {
      await browser.mouse('mouseMoved', (await frame(name, 2)).point);
      match(await text('#tip'), shown);
    }
    equal((await table()).slice(0, 3).sort(), [
      '+1,000|+1,000|solve ',
      '+500|+500|new ',
      '−1,000|−1,000|old ',
    ]);
    await browser.click('#widths [value=after]');
    equal(await frame('old', 2), undefined);
  },

  async 'keeps hostile names as text'() {
    const {SHOWN} = process.env;
    const strays = () => browser.run(() => document.querySelectorAll('img').length);
    await browser.open('hostile.html');
    await browser.mouse('mouseMoved', (await frame(SHOWN, 3)).point);
    equal(await text('#tip b'), SHOWN);
    ok((await table()).includes(`10.0%|60.0%|${SHOWN} `));
    for (const selector of ['h1', '#scope', '#region', '#details'])
      match(await text(selector), /<\/script><!-- ]]> <img/);
    await browser.click('#balanceTab');
    equal(await strays(), 0);
    await browser.open('hostile-diff.html');
    ok(await frame(SHOWN, 3));
    equal(await strays(), 0);
    await browser.open('hostile.svg');
    equal(await browser.run(() => document.querySelectorAll('img, parsererror').length), 0);
  },

  async 'zooms the picture'() {
    await browser.open('known.svg');
    await browser.click('g:nth-of-type(7) rect');
    const widths = await browser.run(() =>
      [...document.querySelectorAll('g')]
        .filter(g => g.style.display === '')
        .map(
          g =>
            `${g.querySelector('text').textContent} ${Math.round(g.querySelector('rect').getAttribute('width'))}`,
        ),
    );
    equal(widths, [
      'all 1180',
      'app 1180',
      'start 1180',
      'solve 1180',
      'dot 590',
      'solve 393',
      'dot 393',
    ]);
  },

  async 'agrees with plain sums over random stacks, in every view'() {
    const stacks = fs
      .readFileSync('random.folded', 'utf8')
      .trim()
      .split('\n')
      .map(line => line.split(' '));
    const focus = 'space7::function_7';
    const views = [
      [{}, names => names],
      [{inverted: true}, names => names.reverse()],
      [{focus}, names => (names.includes(focus) ? names.slice(names.indexOf(focus)) : [])],
      [{focus, inverted: true}, names => names.slice(0, names.indexOf(focus) + 1).reverse()],
    ];
    await browser.open('random.html');
    for (const [changes, arrange] of views) {
      const expected = {};
      for (const [stack, count] of stacks) {
        let path = '';
        for (const name of arrange(stack.split(';')))
          expected[(path += `;${name}`)] = (expected[path] ?? 0) + Number(count);
      }
      ok(Object.keys(expected).length > 50);
      equal(
        await browser.run(({focus, inverted = false}) => {
          update({focus: data.names.indexOf(focus), inverted});
          const sizes = {};
          const visit = (frame, path) =>
            frame.children.forEach(child => {
              sizes[`${path};${child.fn.name}`] = child.size;
              visit(child, `${path};${child.fn.name}`);
            });
          visit(view.selection.root, '');
          return sizes;
        }, changes),
        expected,
      );
    }
  },

  async 'has a row for each rank, which drives the graph'() {
    await browser.open('job.html');
    const strip = await browser.run(() => byId('rowStrip').getBoundingClientRect().toJSON());
    const point = (rank, fraction) => ({
      x: strip.left + strip.width * fraction,
      y: strip.top + (strip.height * (rank + 0.5)) / 4,
    });
    // Rank r solves for 100 (r + 1) ms and then parses for 40, but for rank 2.
    await browser.mouse('mouseMoved', point(1, 0.25));
    match(await text('#tip'), /rank 1: compute 100\.0%/);
    await browser.click('#colour button[value=function]');
    equal(await text('#rowLegend'), 'solveparse');
    await browser.mouse('mouseMoved', point(1, 0.5));
    match(await text('#tip'), /rank 1: parse 100\.0%/);
    await browser.mouse('mouseMoved', point(0, 0.5));
    match(await text('#tip'), /rank 0: no samples/);
    await browser.click(point(2, 0.25));
    equal(await row(3), ['solve 100']);
    await browser.click(point(2, 0.25));
    await browser.drag(point(3, 0.94), point(3, 0.99));
    equal(await row(3), ['parse 100']);
  },

  async 'reaches the end of a very deep stack'() {
    await browser.open('deep.html');
    await browser.press('/', ...'"f9000"', 'Enter');
    ok(await frame('f9000', 9000));
  },
};

Browser.use(async opened => {
  browser = opened;
  for (const [name, test] of Object.entries(tests)) {
    console.log(name);
    await test();
  }
});
