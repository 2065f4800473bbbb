'use strict';
// Drives headless Chromium through its debugging pipe, with real mouse and key events.

const {spawn} = require('node:child_process');
const {once} = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const {pathToFileURL} = require('node:url');

const FLAGS = [
  '--headless',
  '--remote-debugging-pipe',
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  ...(process.getuid() === 0 ? ['--no-sandbox'] : []),
];
const SHIFT = 8;

class Browser {
  // Runs `body` with a browser, and fails if a page threw or asked for anything but a file.
  static async use(body) {
    const browser = new Browser();
    try {
      await browser.attach();
      await body(browser);
      if (browser.faults.length > 0) throw new Error(browser.faults.join('\n'));
    } catch (error) {
      console.error(error, ...browser.faults);
      process.exitCode = 1;
    }
    await browser.close();
  }

  constructor() {
    this.home = fs.mkdtempSync(path.join(os.tmpdir(), 'chromium-'));
    this.child = spawn(
      process.env.CHROMIUM ?? 'chromium',
      [...FLAGS, `--user-data-dir=${this.home}`],
      {stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']},
    );
    this.exited = once(this.child, 'exit');
    this.waiting = new Map();
    this.lastId = 0;
    this.faults = [];
    let rest = '';
    this.child.stdio[4].setEncoding('utf8').on('data', text => {
      const messages = (rest + text).split('\0');
      rest = messages.pop();
      for (const message of messages) this.receive(JSON.parse(message));
    });
    // If the browser dies, nothing is left to wait for, and node would end as if all were well.
    this.exited.then(() => (process.exitCode ||= Number(!this.isClosing)));
  }

  receive({id, method, params, result, error}) {
    if (method === 'Runtime.exceptionThrown') {
      this.faults.push(
        params.exceptionDetails.exception?.description ?? params.exceptionDetails.text,
      );
    } else if (method === 'Network.requestWillBeSent' && !params.request.url.startsWith('file:')) {
      this.faults.push(`asked for ${params.request.url}`);
    } else if (method === 'Log.entryAdded' && params.entry.level === 'error') {
      this.faults.push(params.entry.text);
    }
    const waiter = this.waiting.get(id ?? method);
    this.waiting.delete(id ?? method);
    if (error) waiter.reject(new Error(error.message));
    else waiter?.resolve(result);
  }

  wait(key) {
    return new Promise((resolve, reject) => this.waiting.set(key, {resolve, reject}));
  }

  send(method, params = {}, sessionId = this.session) {
    this.child.stdio[3].write(
      `${JSON.stringify({id: ++this.lastId, method, params, sessionId})}\0`,
    );
    return this.wait(this.lastId);
  }

  async attach() {
    const {targetId} = await this.send('Target.createTarget', {url: 'about:blank'});
    this.session = (await this.send('Target.attachToTarget', {targetId, flatten: true})).sessionId;
    for (const domain of ['Page', 'Runtime', 'Network', 'Log']) await this.send(`${domain}.enable`);
    await this.resize(1440, 900);
  }

  async close() {
    this.isClosing = true;
    this.session = undefined;
    this.send('Browser.close');
    await this.exited;
    fs.rmSync(this.home, {recursive: true, force: true, maxRetries: 10});
  }

  resize(width, height) {
    return this.send('Emulation.setDeviceMetricsOverride', {
      width,
      height,
      deviceScaleFactor: 1,
      mobile: false,
    });
  }

  prefer(scheme) {
    return this.send('Emulation.setEmulatedMedia', {
      features: [{name: 'prefers-color-scheme', value: scheme}],
    });
  }

  async load(method, params) {
    await Promise.all([this.wait('Page.loadEventFired'), this.send(method, params)]);
  }

  open(file) {
    return this.load('Page.navigate', {url: pathToFileURL(file).href});
  }

  // Calls a function in the page.
  async run(body, ...values) {
    const expression = `(${body})(...${JSON.stringify(values)})`;
    const {result, exceptionDetails} = await this.send('Runtime.evaluate', {
      expression,
      returnByValue: true,
      awaitPromise: true,
    });
    if (exceptionDetails) throw new Error(`${result.description} in ${expression}`);
    return result.value;
  }

  text(selector) {
    return this.run(selector => document.querySelector(selector).textContent, selector);
  }

  // The point at `fraction` of an element's width.
  locate(selector, fraction = 0.5) {
    return this.run(
      (selector, fraction) => {
        const {left, top, width, height} = document.querySelector(selector).getBoundingClientRect();
        if (width === 0) throw new Error(`${selector} is hidden`);
        return {x: left + width * fraction, y: top + height / 2};
      },
      selector,
      fraction,
    );
  }

  mouse(type, point, withShift = false) {
    const button = type === 'mouseMoved' && !this.isPressed ? 'none' : 'left';
    if (type !== 'mouseMoved') this.isPressed = type === 'mousePressed';
    return this.send('Input.dispatchMouseEvent', {
      type,
      ...point,
      button,
      clickCount: 1,
      modifiers: withShift ? SHIFT : 0,
    });
  }

  async click(where, withShift = false) {
    const point = typeof where === 'string' ? await this.locate(where) : where;
    await this.mouse('mousePressed', point, withShift);
    await this.mouse('mouseReleased', point, withShift);
  }

  async drag(from, to) {
    await this.mouse('mousePressed', from);
    await this.mouse('mouseMoved', to);
    await this.mouse('mouseReleased', to);
  }

  async press(...keys) {
    for (const key of keys) {
      await this.send('Input.dispatchKeyEvent', {
        type: 'keyDown',
        key,
        text: key.length === 1 ? key : undefined,
      });
      await this.send('Input.dispatchKeyEvent', {type: 'keyUp', key});
    }
  }

  // The frames on the screen, row by row, each with a point to click.
  frames() {
    return this.run(() => {
      const corner = byId('extent').getBoundingClientRect();
      return [...graph.boxes]
        .sort((a, b) => a.y - b.y || a.x - b.x)
        .map(({frame, x, y, width}) => ({
          name: frame.fn.name,
          depth: frame.depth,
          percent: Math.round((1000 * width) / corner.width) / 10,
          point: {x: corner.left + x + width / 2, y: corner.top + y + ROW / 2},
        }));
    });
  }

  async screenshot(file) {
    fs.writeFileSync(file, (await this.send('Page.captureScreenshot')).data, 'base64');
  }
}

module.exports = {Browser};
