'use strict';
// flame.js PAGE...: times opening, zooming and searching in headless Chromium, up to the painted frame.

const {Browser} = require('../../tests/report/flame/browser.js');

function report(label, results) {
  const figures = ['elapsed', 'cpu'].map(key => {
    const times = results.map(result => result[key]).sort((a, b) => a - b);
    const [median, worst] = [times[times.length >> 1], times.at(-1)].map(time =>
      time.toFixed(0).padStart(5),
    );
    return `${key} ${median} ms, worst ${worst}`;
  });
  console.log(`  ${label.padEnd(8)} ${figures.join('   ')}   of ${results.length}`);
}

// In the page: does something just before a frame is drawn, and waits until that frame is done.
function timeInPage(action, ...values) {
  return new Promise(done =>
    requestAnimationFrame(() => {
      const start = performance.now();
      const channel = new MessageChannel();
      action(...values);
      channel.port1.onmessage = () => done(performance.now() - start);
      channel.port2.postMessage(null);
    }),
  );
}

Browser.use(async browser => {
  // The CPU time of the page's main thread since it was opened, which other load leaves alone.
  await browser.send('Performance.enable', {timeDomain: 'threadTicks'});
  const cpuTime = async () => {
    const {metrics} = await browser.send('Performance.getMetrics');
    return 1000 * metrics.find(metric => metric.name === 'TaskDuration').value;
  };
  const time = async (action, ...values) => {
    const start = await cpuTime();
    const elapsed = await browser.run(
      `(...values) => (${timeInPage})(${action}, ...values)`,
      ...values,
    );
    return {elapsed, cpu: (await cpuTime()) - start};
  };
  const click = ({x, y}) =>
    graph.canvas.dispatchEvent(new MouseEvent('click', {clientX: x, clientY: y}));
  for (const page of process.argv.slice(2)) {
    const opens = [];
    const zooms = [];
    const searches = [];
    const inversions = [];
    for (let round = 0; round < 5; round++) {
      await browser.load('Page.navigate', {url: 'about:blank'});
      await browser.open(page);
      await time(() => {});
      opens.push({elapsed: await browser.run(() => performance.now()), cpu: await cpuTime()});
      // The widest frame of a row has the most stacks to sum.
      for (const depth of [2, 5, 9, 14, 20, 0]) {
        const row = (await browser.frames()).filter(
          frame => frame.depth === depth + (depth > 0) * round,
        );
        const widest = row.sort((a, b) => b.percent - a.percent)[0];
        zooms.push(
          await (depth > 0 && widest
            ? time(click, widest.point)
            : time(() => byId('unzoom').click())),
        );
      }
      searches.push(await time(() => update({search: 'e.*1'})));
      await time(() => update({search: ''}));
      inversions.push(await time(() => update({inverted: true})));
    }
    console.log(
      page,
      await browser.run(() => `${new Set(cells.node).size} stacks, ${nodes.count} frames`),
    );
    report('open', opens);
    report('zoom', zooms);
    report('search', searches);
    report('invert', inversions);
  }
});
