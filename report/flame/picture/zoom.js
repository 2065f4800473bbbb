'use strict';
// A click widens a frame to the whole picture. The sizes are those of svg.c.
const TEXT_INSET = 3;
const CHARACTER_WIDTH = 6.7;
const ROUNDING = 0.02;

const frames = [...document.querySelectorAll('g')].map(group => {
  const rect = group.querySelector('rect');
  const [x, y, width] = ['x', 'y', 'width'].map(key => Number(rect.getAttribute(key)));
  const name = group.firstChild.textContent.replace(/ \([^(]*\)$/, '');
  return {group, rect, x, y, width, name};
});

function place(frame, x, width) {
  const text =
    frame.group.querySelector('text') ??
    frame.group.appendChild(document.createElementNS(frame.group.namespaceURI, 'text'));
  const room = Math.floor((width - 2 * TEXT_INSET) / CHARACTER_WIDTH);
  frame.rect.setAttribute('x', x);
  frame.rect.setAttribute('width', width);
  text.setAttribute('x', x + TEXT_INSET);
  text.setAttribute('y', frame.y + 12);
  text.textContent =
    room < 3 ? '' : frame.name.length > room ? frame.name.slice(0, room - 1) + '…' : frame.name;
}

function zoom(target) {
  const root = frames[0];
  const scale = root.width / target.width;
  for (const frame of frames) {
    const left = Math.max(frame.x - target.x, 0);
    const right = Math.min(frame.x + frame.width - target.x, target.width);
    const isShown = frame === target || right - left > ROUNDING;
    frame.group.style.display = isShown ? '' : 'none';
    frame.group.style.opacity = frame.y > target.y ? 0.55 : 1;
    if (isShown) place(frame, root.x + left * scale, (right - left) * scale);
  }
}

for (const frame of frames) frame.group.addEventListener('click', () => zoom(frame));
// A deep graph is taller than the window, and starts at the bottom.
scrollTo(0, document.documentElement.height.baseVal.value);
addEventListener('keydown', event => event.key === 'Escape' && zoom(frames[0]));
