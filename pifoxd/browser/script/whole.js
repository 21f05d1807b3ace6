// All the text of one element. A grid or a virtual list is scrolled through for it, and then put back.

import { clearCache } from './cache.js';
import { hostOf } from './concealed.js';
import { cellsOf, numberedRows } from './grids.js';
import { editorText } from './lines.js';
import { node } from './nodes.js';
import { portionOfEditable, portionOfPane, portionOfSet } from './portion.js';
import { isSecret, kindOf } from './roles.js';
import { nextPaint, nextTask } from './settle.js';
import { squeeze } from './text.js';
import { holds, parentOf } from './tree.js';
import { Walk } from './walk.js';

const MOST_CHARACTERS = 5_000_000;

/** An element's lines of text, and how far up and down they reach. @param {Element} el */
function drawnText(el) {
  const walk = new Walk(null, { onlyText: true });
  return { lines: walk.itemsIn(el), reach: walk.listing.reach };
}

/** The element's text on one line. @param {Element} el */
export const shownText = (el) => squeeze(drawnText(el).lines.map((line) => line.name).join(' '));

/** @param {Element} el @param {'Height' | 'Width'} side */
function paneIn(el, side) {
  const scrolls = (/** @type {Element} */ one) => one[`scroll${side}`] > one[`client${side}`] + 4 && /auto|scroll/.test(getComputedStyle(one)[side === 'Height' ? 'overflowY' : 'overflowX']);
  const panes = [el, ...el.querySelectorAll('*')].filter((one) => one.clientHeight > 30 && scrolls(one));
  let around = el;
  for (let hops = 0; around && hops < 3 && !scrolls(around); hops++) around = parentOf(around);
  return panes.sort((a, b) => b.clientWidth * b.clientHeight - a.clientWidth * a.clientHeight)[0] ?? (around && scrolls(around) ? around : null);
}

/** Scrolls, and waits until the page has drawn what belongs there. @param {Element} pane @param {ScrollToOptions} place @param {() => boolean} isDrawn */
async function moveTo(pane, place, isDrawn) {
  pane.scrollTo({ ...place, behavior: 'instant' });
  for (let frames = 0; frames < 40; frames++) {
    await nextPaint();
    await nextTask();
    clearCache();
    if (isDrawn()) return;
  }
}

/**
 * Calls `gather` at each stop from the top of a pane to its end. Gives whether it got there.
 * @param {Element} pane @param {number} end the time to give up @param {() => { top: number, bottom: number }} reach @param {() => Promise<void> | void} gather
 */
async function sweep(pane, end, reach, gather) {
  const start = pane.scrollTop;
  const isDrawn = () => {
    const [{ top, bottom }, frame] = [reach(), pane.getBoundingClientRect()];
    return top < frame.top + pane.clientHeight / 3 && bottom > frame.top + (pane.clientHeight * 2) / 3;
  };
  let isWhole = false;
  for (let top = 0; !isWhole && performance.now() < end; ) {
    await moveTo(pane, { top }, isDrawn);
    await gather();
    isWhole = pane.scrollTop + pane.clientHeight >= pane.scrollHeight - 2;
    top = pane.scrollTop + Math.max(reach().bottom - pane.getBoundingClientRect().top - 60, pane.clientHeight / 3);
  }
  await moveTo(pane, { top: start }, isDrawn);
  return isWhole;
}

/** @param {Element} grid @param {number} end */
async function rowsOf(grid, end) {
  /** @type {Map<number, Map<number, string>>} */
  const rows = new Map();
  const gatherDrawn = () => {
    for (const [number, [row]] of numberedRows(grid)) {
      const cells = rows.get(number) ?? new Map();
      rows.set(number, cells);
      cellsOf(row).forEach((cell, at) => {
        const column = Number(cell.ariaColIndex ?? at);
        if (!cells.get(column)) cells.set(column, shownText(cell));
      });
    }
  };
  const [pane, across] = [paneIn(grid, 'Height'), paneIn(grid, 'Width')];
  const gather = async () => {
    gatherDrawn();
    const drawn = Math.max(...[...numberedRows(grid).values()].map(([row]) => cellsOf(row).length));
    if (!across || drawn >= Number(grid.ariaColCount)) return;
    const start = across.scrollLeft;
    for (let left = 0; left < across.scrollWidth; left += across.clientWidth * 0.8) {
      await moveTo(across, { left }, () => true);
      await nextPaint();
      clearCache();
      gatherDrawn();
    }
    await moveTo(across, { left: start }, () => true);
  };
  const reach = () => {
    const body = [...numberedRows(grid).values()].filter((parts) => parts.some((part) => pane?.contains(part) && part.textContent && !part.querySelector('[role=columnheader]')));
    // The row with the focus may stay drawn, far from the others.
    const boxes = body.map(([row]) => row.getBoundingClientRect()).filter((box, at, all) => all.length < 2 || [all[at - 1], all[at + 1]].some((other) => other && Math.abs(other.top - box.top) < 300));
    return { top: boxes[0]?.top ?? Infinity, bottom: boxes.at(-1)?.bottom ?? -Infinity };
  };
  const reachedEnd = pane ? await sweep(pane, end, reach, gather) : await gather().then(() => true);
  const inOrder = (/** @type {Map<number, any>} */ map) => [...map].sort((a, b) => a[0] - b[0]).map(([, value]) => value);
  const lines = inOrder(rows).map((cells) => inOrder(cells).map((text) => text.replaceAll('|', '\\|')).join(' | '));
  return { lines, whole: reachedEnd && rows.size >= Number(grid.ariaRowCount) };
}

/** @param {Element} el @param {Element} pane @param {number} end */
async function sweptLines(el, pane, end) {
  /** @type {{ text: string, y: number }[]} */
  const found = [];
  const gather = () => {
    const recent = found.slice(-2000);
    const shift = pane.scrollTop - pane.getBoundingClientRect().top;
    for (const { name, top } of drawnText(el).lines.filter((line) => line.id)) {
      if (!recent.some(({ text, y }) => text === name && Math.abs(y - top - shift) < 8)) found.push({ text: name, y: top + shift });
    }
  };
  const whole = await sweep(pane, end, () => drawnText(el).reach, gather);
  return { lines: found.map(({ text }) => text), whole };
}

/** `whole` is false if only a part could be drawn within `ms`. @param {number} id @param {number} ms */
export async function wholeText(id, ms) {
  const [el, end] = [node(id), performance.now() + ms];
  const isEditor = /editor|proxy/.test(kindOf(el));
  let found;
  if (isEditor) found = { lines: [editorText(el).replaceAll('\xa0', ' ')], whole: !(el.isContentEditable ? portionOfEditable(el) : hostOf(el)) };
  else if (el.matches('input,textarea')) found = { lines: [isSecret(el) ? '' : el.value], whole: true };
  else if (el.localName === 'select') found = { lines: [...el.options].map((option) => option.label), whole: true };
  else {
    const grid = el.closest('[aria-rowcount]') && !el.matches('[role=row],tr,[role=row] *,tr *') ? el.closest('[aria-rowcount]') : el.querySelector(':scope > [aria-rowcount]');
    const { lines, reach } = drawnText(hostOf(el) ?? el);
    const pane = paneIn(el, 'Height');
    if (grid && numberedRows(grid).size) found = await rowsOf(grid, end);
    else if (pane && holds(el, pane) && portionOfPane(pane, reach)) found = await sweptLines(el, pane, end);
    else found = { lines: lines.map((line) => line.name), whole: !portionOfSet(el) };
  }
  const text = found.lines.join('\n');
  return { text: text.slice(0, MOST_CHARACTERS), whole: found.whole && text.length <= MOST_CHARACTERS };
}
