// The text that tells an element from its twins.
import { isSecret } from './describe.js';
import { clip, squeeze } from './text.js';
import { parentOf } from './tree.js';
import { drawnChildren, UNSEEN } from './visibility.js';

/** A menu that opens in a row does not make it another row. @param {any} el */
const isPopup = (el) =>
  el.nodeType === 1 && el.matches('ul,[role=menu],[role=listbox],[role=tooltip]') && /absolute|fixed/.test(getComputedStyle(el).position);

/** The first pieces of text around an element, such as the cells of its row. @param {any} el */
export function contextOf(el) {
  const ticking = /\d:\d\d|\bago$|^just now$/i;
  /** @type {string[]} */
  const pieces = [];
  let steps = 0;
  const gather = (/** @type {any} */ parent, /** @type {Node} */ skip) => {
    for (const child of drawnChildren(parent)) {
      if (pieces.length >= 6 || ++steps > 200) return;
      if (child === skip || isPopup(child)) continue;
      let text = child.nodeType === 3 ? squeeze(child.data) : '';
      if (child.nodeType === 1 && !UNSEEN.has(child.localName) && !child.matches('button,[role=button],select,textarea')) {
        if (child.matches('input:read-only[type=text]') && !isSecret(child)) text = squeeze(child.value);
        else if (child.checkVisibility() || getComputedStyle(child).display === 'contents') gather(child, skip);
      }
      if (/[\p{L}\p{N}]/u.test(text) && !(pieces.length && ticking.test(text))) pieces.push(clip(text, 60));
    }
  };
  // Where twins share one parent, only the text just before each one tells them apart.
  const flat = [el.previousElementSibling, el.nextElementSibling].some((other) => other?.localName === 'br');
  if (flat && squeeze(el.previousSibling?.textContent)) return [clip(squeeze(el.previousSibling.textContent), 60)];
  const row = el.closest('tr,[role=row]');
  if (row) gather(row, el);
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
