// The text that tells an element from its twins.

import { partsOfRow } from './grids.js';
import { isSecret } from './roles.js';
import { clip, squeeze } from './text.js';
import { parentOf } from './tree.js';
import { drawnChildren, sightOf, UNSEEN } from './visibility.js';

const ROWS = 'tr,[role=row],li,[role=listitem],article';
const STATUSES = 'output,progress,[role=status],[role=timer],[role=progressbar],[aria-live=polite],[aria-live=assertive]';

/** A menu that opens in a row does not make it another row. @param {any} el */
const isPopup = (el) =>
  el.nodeType === 1 && el.matches('ul,[role=menu],[role=listbox],[role=tooltip]') && /absolute|fixed/.test(getComputedStyle(el).position);

/** @param {Element} el */
function isInSight(el) {
  const style = getComputedStyle(el);
  return /shown|transparent/.test(sightOf(el, style, style.display));
}

/** The first pieces of text around an element, such as the cells of its row. @param {any} el @param {Element | null} row the only place to look */
export function contextOf(el, row = null) {
  const ticking = /\d:\d\d|\bago$|^just now$/i;
  /** @type {string[]} */
  const pieces = [];
  let steps = 0;
  const gather = (/** @type {any} */ parent, /** @type {Node} */ skip) => {
    for (const child of drawnChildren(parent)) {
      if (pieces.length >= 6 || ++steps > 200) return;
      if (child === skip || isPopup(child) || child.matches?.(STATUSES)) continue;
      let text = child.nodeType === 3 ? squeeze(child.data) : '';
      if (child.nodeType === 1 && !UNSEEN.has(child.localName) && !child.matches('button,[role=button],select,textarea')) {
        if (child.matches('input:read-only[type=text]') && !isSecret(child)) text = squeeze(child.value);
        else if (isInSight(child)) gather(child, skip);
      }
      if (/[\p{L}\p{N}]/u.test(text) && !(pieces.length && ticking.test(text))) pieces.push(clip(text, 60));
    }
  };
  if (row) {
    for (const part of partsOfRow(row)) gather(part, el);
    return pieces;
  }
  // Where twins share one parent, only the text just before each one tells them apart.
  const flat = [el.previousElementSibling, el.nextElementSibling].some((other) => other?.localName === 'br');
  if (flat && squeeze(el.previousSibling?.textContent)) return [clip(squeeze(el.previousSibling.textContent), 60)];
  const tableRow = el.closest('tr,[role=row]');
  if (tableRow) for (const part of partsOfRow(tableRow)) gather(part, el);
  for (let from = el, hops = 0; !pieces.length && parentOf(from) && hops < 8; from = parentOf(from), hops++) {
    gather(parentOf(from), from);
  }
  return pieces;
}

/** A link within a sentence, or to a place on this page: its words and its place say enough. @param {any} el */
export function isCitation(el) {
  if (/^#./.test(el.getAttribute('href')) && document.getElementById(el.hash.slice(1))) return true;
  const worded = (/** @type {Node | null} */ side) => side?.nodeType === 3 && /\p{L}/u.test(side.textContent ?? '');
  return worded(el.previousSibling) && worded(el.nextSibling);
}

/** @param {any} el */
function isRepeated(el) {
  const isLike = (/** @type {any} */ other) => other?.localName === el.localName && other.getAttribute('class') === el.getAttribute('class');
  return el.hasAttribute('class') && el.childElementCount > 1 && (isLike(el.previousElementSibling) || isLike(el.nextElementSibling));
}

/** What names the row that a control is in: its text up to the first words. What follows those may be a status. @param {any} el */
export function rowOf(el) {
  if (el.matches('tr,[role=row]')) return leadOf(contextOf(null, el));
  let row = parentOf(el)?.closest(`${ROWS},[role=toolbar],[role=menu],[role=tree],nav`);
  if (row && !row.matches(ROWS)) return [];
  for (let up = el.parentElement, hops = 0; !row && up && hops < 2; up = up.parentElement, hops++) if (isRepeated(up)) row = up;
  return leadOf(row ? contextOf(el, row) : []);
}

const leadOf = (/** @type {string[]} */ pieces) => pieces.slice(0, pieces.findIndex((piece) => /\p{L}/u.test(piece)) + 1);

/** Twins in like rows have the same of this. @param {any} el */
export function settingOf(el) {
  let setting = '';
  for (let up = el, hops = 0; up && hops < 3; up = parentOf(up), hops++) setting += `${up.localName}:${up.getAttribute('role')} `;
  return setting;
}
