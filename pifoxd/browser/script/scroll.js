// Scrolling: which pane a person's wheel would move, and how far it went.

import { page } from './changes.js';
import { hostOf } from './concealed.js';
import { query } from './find.js';
import { node } from './nodes.js';
import { action, begin, nextPaint } from './settle.js';
import { squeeze } from './text.js';
import { elementAt, elementsIn, holds, parentOf } from './tree.js';
import { isShown } from './visibility.js';

const rootPane = () => document.scrollingElement ?? document.documentElement;

/** @param {Element} el @param {boolean} down along which side */
function scrolls(el, down) {
  const isRoomy = down ? el.scrollHeight > el.clientHeight + 1 : el.scrollWidth > el.clientWidth + 1;
  const overflow = (/** @type {Element} */ one) => getComputedStyle(one)[down ? 'overflowY' : 'overflowX'];
  if (el !== rootPane()) return isRoomy && /auto|scroll/.test(overflow(el)) && (el !== document.body || overflow(document.documentElement) !== 'visible');
  const own = overflow(document.documentElement);
  return isRoomy && !/hidden|clip/.test(own === 'visible' && document.body ? overflow(document.body) : own);
}

/** The middle of the part of an element that is in view. @param {Element} el */
function middleOf(el) {
  const box = el.getBoundingClientRect();
  return { x: (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2, y: (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2 };
}

/** @param {any} el @returns {any[]} */
const upFrom = (el) => (el ? [el, ...upFrom(parentOf(el))] : []);

/** @param {Element} within @param {boolean} down */
function largestPane(within, down) {
  const panes = [within, ...within.querySelectorAll('*')].filter((el) => el !== rootPane() && scrolls(el, down) && isShown(el));
  return panes.sort((a, b) => b.clientWidth * b.clientHeight - a.clientWidth * a.clientHeight)[0];
}

/** The pane with a scroll bar that is meant, or else the element over which to turn the wheel. @param {number | null} id @param {boolean} down */
function scrollTarget(id, down) {
  const modal = (query('dialog[open],[aria-modal=true],[role=dialog],[role=alertdialog]') ?? []).findLast((el) => {
    const { x, y } = middleOf(el);
    return isShown(el) && holds(el, elementAt(x, y)) && (el.matches(':modal,[aria-modal=true]') || holds(el, elementAt(innerWidth / 2, innerHeight / 2)));
  });
  if (id) {
    const el = hostOf(node(id)) ?? node(id);
    if (scrolls(el, down)) return { pane: el, over: el };
    el.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
    const { x, y } = middleOf(el);
    const under = upFrom(elementAt(x, y));
    return { pane: under.slice(0, under.indexOf(el) + 1).find((one) => scrolls(one, down)), over: el };
  }
  if (modal) return { pane: largestPane(modal, down) ?? upFrom(modal).find((el) => scrolls(el, down)), over: modal };
  if (scrolls(rootPane(), down)) return { pane: rootPane(), over: document.documentElement };
  const under = upFrom(elementAt(innerWidth / 2, innerHeight / 2));
  const largest = under.find((el) => scrolls(el, down)) ?? largestPane(document.documentElement, down);
  const isMain = largest && (under.includes(largest) || largest.clientWidth * largest.clientHeight > (innerWidth * innerHeight) / 4);
  return { pane: isMain ? largest : undefined, over: document.documentElement };
}

/** @param {Element} pane @param {boolean} down */
const placeOf = (pane, down) => ({
  at: Math.abs(Math.round(down ? pane.scrollTop : pane.scrollLeft)),
  end: down ? pane.scrollHeight - pane.clientHeight : pane.scrollWidth - pane.clientWidth,
});

/** Where the elements under the wheel were before it turned. @type {{ el: Element, at: number, box: DOMRect }[]} */
let underWheel = [];
let textUnderWheel = '';

const textNearWheel = () => underWheel.findLast(({ el }) => el.isConnected)?.el.textContent ?? '';

/**
 * Scrolls an element, or else what a person would mean. With no scroll bar there, it gives the point for the wheel.
 * @param {number | null} id @param {number} dx @param {number} dy @param {boolean} byScreen only the signs count
 */
export async function scrollPane(id, dx, dy, byScreen) {
  const down = Math.abs(dy) >= Math.abs(dx);
  const { pane, over } = scrollTarget(id, down);
  begin();
  const screen = (pane ?? over)[down ? 'clientHeight' : 'clientWidth'] * 0.9;
  if (!pane) {
    const { x, y } = over === document.documentElement ? { x: innerWidth / 2, y: innerHeight / 2 } : middleOf(over);
    underWheel = upFrom(elementAt(x, y)).map((el) => ({ el, at: placeOf(el, down).at, box: el.getBoundingClientRect() }));
    textUnderWheel = textNearWheel();
    return { wheel: { x, y, screen } };
  }
  const from = placeOf(pane, down).at;
  pane.scrollBy({ left: byScreen ? Math.sign(dx) * screen : dx, top: byScreen ? Math.sign(dy) * screen : dy, behavior: 'instant' });
  await nextPaint();
  await nextPaint();
  const place = placeOf(pane, down);
  return { ...place, moved: Math.abs(place.at - from) };
}

/** What the wheel did, once that has come to rest. @param {boolean} down */
export async function afterWheel(down) {
  let last = '';
  for (let still = 0, frames = 0; frames < 60 && still < (last === '{"moved":0}' && page.changes === action.changes ? 10 : 3); frames++) {
    await nextPaint();
    const now = JSON.stringify(wheelMove(down));
    still = now === last ? still + 1 : 0;
    last = now;
  }
  return { ...wheelMove(down), answered: page.changes > action.changes, new_text: textNearWheel() !== textUnderWheel };
}

/** @param {boolean} down */
function wheelMove(down) {
  const [side, length] = /** @type {['top', 'height']} */ (down ? ['top', 'height'] : ['left', 'width']);
  const staying = underWheel.filter(({ el }) => el.isConnected);
  const pane = staying.find(({ el, at }) => placeOf(el, down).at !== at);
  if (pane) return { ...placeOf(pane.el, down), moved: Math.abs(placeOf(pane.el, down).at - pane.at) };
  // A page that scrolls by itself shifts a long sheet behind a short window.
  const sheet = staying.findLast(({ el, box }) => box[length] > 2 * (parentOf(el)?.getBoundingClientRect()[length] || Infinity) && box[length] === el.getBoundingClientRect()[length]);
  return { moved: sheet ? Math.round(Math.abs(sheet.el.getBoundingClientRect()[side] - sheet.box[side])) : 0 };
}

/** Brings some text into view if it is drawn in what would be scrolled. @param {number | null} id @param {boolean} down @param {string} text */
export function revealText(id, down, text) {
  const { pane, over } = scrollTarget(id, down);
  const wanted = squeeze(text).toLowerCase();
  const says = (/** @type {any} */ el) => squeeze(el.innerText ?? el.textContent).toLowerCase().includes(wanted);
  let el = pane && holds(over, pane) ? pane : over;
  if (!says(el)) el = (query(`text=${text}`) ?? []).find((one) => one.getRootNode() !== document && holds(el, one) && isShown(one));
  if (!el) return false;
  for (let inner = el; inner; inner = elementsIn(el).find((child) => (isShown(child) || child.childElementCount) && child.checkVisibility() && says(child))) el = inner;
  if (pane) el.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  return true;
}
