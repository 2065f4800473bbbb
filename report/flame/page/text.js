// Figures as people read them, and elements. Names only ever enter the page as text nodes.

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function swatch(colour, label) {
  return element(
    'span',
    {title: label},
    element('i', {className: 'swatch', style: `background: ${colour}`}),
    label,
  );
}

const themeColour = name => getComputedStyle(document.documentElement).getPropertyValue(name);

// Sizes a canvas in CSS pixels, sharp on any screen, and clears it.
function prepareCanvas(canvas, width, height) {
  const ratio = devicePixelRatio;
  const context = canvas.getContext('2d');
  const across = Math.round(width * ratio);
  const down = Math.round(height * ratio);
  if (canvas.width !== across || canvas.height !== down) {
    Object.assign(canvas, {width: across, height: down});
    Object.assign(canvas.style, {width: `${width}px`, height: `${height}px`});
  }
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.textBaseline = 'middle';
  return context;
}

const threeDigits = value => value.toFixed(value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);

function formatSeconds(seconds) {
  const units = ['s', 'ms', 'µs', 'ns'];
  if (seconds === 0) return '0 s';
  for (; seconds < 0.9995 && units.length > 1; units.shift()) seconds *= 1000;
  return `${threeDigits(seconds)} ${units[0]}`;
}

const groupDigits = count => String(count).replace(/(?<!\..*)\B(?=(\d{3})+(\.|$))/g, ',');

function formatCount(count) {
  const units = ['k', 'M', 'G', 'T', 'P', 'E'];
  if (count < 1e5) return groupDigits(Number(count.toPrecision(5)));
  for (count /= 1000; count >= 999.5 && units.length > 1; units.shift()) count /= 1000;
  return `${threeDigits(count)} ${units[0]}`;
}

const formatAmount = amount =>
  (data.events[state.event].isTime ? formatSeconds : formatCount)(amount);

function formatPercent(part, whole) {
  const percent = whole > 0 ? (100 * part) / whole : 0;
  return `${percent.toFixed(percent > 0 && percent < 0.995 ? 2 : 1)}%`;
}

function formatChange(before, after) {
  if (before === 0 || after === 0) return before === after ? '–' : before === 0 ? 'new' : 'gone';
  const percent = Math.abs(100 * (after / before - 1));
  return `${after < before ? '−' : '+'}${percent.toFixed(percent < 99.95 ? 1 : 0)}%`;
}

const changeClass = (isReal, before, after) =>
  !isReal ? 'noise' : after > before ? 'grew' : 'shrank';
const baseName = path => path.slice(path.lastIndexOf('/') + 1);
const shorten = (text, most) => (text.length > most ? `${text.slice(0, most)}…` : text);
const plural = (count, noun) => `${groupDigits(count)} ${noun}${count === 1 ? '' : 's'}`;

function showTip(event, ...children) {
  const tip = byId('tip');
  const gap = 14;
  if (children.length > 0) tip.replaceChildren(...children);
  tip.hidden = false;
  const x = Math.min(event.clientX + gap, innerWidth - tip.offsetWidth - gap);
  const fitsBelow = event.clientY + tip.offsetHeight + 2 * gap < innerHeight;
  const y = fitsBelow ? event.clientY + gap : event.clientY - tip.offsetHeight - gap;
  tip.style.transform = `translate(${Math.max(x, 0)}px, ${Math.max(y, 0)}px)`;
}

function hideTip() {
  byId('tip').hidden = true;
}
