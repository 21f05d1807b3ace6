// An element that the page replaces at once with an exact copy is the same element to a person, and keeps its number.
import { passOn } from './nodes.js';

const LARGEST = 3000; // elements

/** @param {Element} el */
const markupOf = (el) => el.outerHTML.replace(/ (style|tabindex)="[^"]*"/g, '');
/** @param {Element} el */
const partsOf = (el) => [el, ...el.querySelectorAll('*')];

/** @param {MutationRecord[]} records */
export function followRedrawn(records) {
  /** @type {Map<any, { removed: any[], added: any[] }>} */
  const byParent = new Map();
  for (const { target, removedNodes, addedNodes } of records) {
    if (!removedNodes.length && !byParent.has(target)) continue;
    const changes = byParent.get(target) ?? { removed: [], added: [] };
    byParent.set(target, changes);
    for (const one of removedNodes) if (!one.isConnected) changes.removed.push(one);
    for (const one of addedNodes) if (one.parentNode === target) changes.added.push(one);
  }
  for (const [parent, { removed, added }] of byParent) {
    if (removed.length && added.length && parent.querySelectorAll('*').length <= LARGEST) pairUp(parent, removed, added);
  }
}

/** @param {any} parent @param {any[]} removed @param {any[]} added */
function pairUp(parent, removed, added) {
  const textIn = (/** @type {Node[]} */ list) => list.map((one) => one.textContent).join('');
  const isToolbar = parent.closest?.('[role=toolbar],[role=menubar],[role=tablist]');
  // Elsewhere the words beside a button give it its meaning: the next question has its own "Yes".
  if (!isToolbar && textIn(removed) !== textIn(added)) return;
  const [before, after] = [removed, added].map((list) => list.filter((one) => one.nodeType === 1));
  const [oldMarkup, newMarkup] = [before.map(markupOf), after.map(markupOf)];
  const isSame = oldMarkup.join() === newMarkup.join();
  if (!isSame && !isToolbar) return;
  const isSingle = (/** @type {string[]} */ list, /** @type {string} */ one) => list.includes(one) && list.indexOf(one) === list.lastIndexOf(one);
  oldMarkup.forEach((markup, at) => {
    if (!isSame && !(isSingle(oldMarkup, markup) && isSingle(newMarkup, markup))) return;
    const copies = partsOf(after[isSame ? at : newMarkup.indexOf(markup)]);
    partsOf(before[at]).forEach((part, n) => copies[n] && passOn(part, copies[n]));
  });
}
