// An element that the page replaces at once with an exact copy is the same element to a person, and keeps its number.
import { passOn } from './nodes.js';
import { parentOf } from './tree.js';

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
    if (removed.length && added.length && parent.querySelectorAll('*').length <= LARGEST) pairUp(removed, added);
  }
}

/** @param {any[]} removed @param {any[]} added */
function pairUp(removed, added) {
  // The words beside a button give it its meaning: the next question has its own "Yes".
  const textIn = (/** @type {Node[]} */ list) => list.map((one) => one.textContent).join('');
  if (textIn(removed) !== textIn(added)) return;
  const [before, after] = [removed, added].map((list) => list.filter((one) => one.nodeType === 1));
  if (before.map(markupOf).join() !== after.map(markupOf).join()) return;
  before.forEach((old, at) => {
    const copies = partsOf(after[at]);
    partsOf(old).forEach((part, n) => copies[n] && passOn(part, copies[n]));
  });
}

/** The controls that were listed in a toolbar, each with that toolbar. @type {Map<Element, Element>} */
const tools = new Map();

/** @param {Element} el */
const labelOfTool = (el) => `${el.localName} ${el.getAttribute('role')} ${el.getAttribute('aria-label') ?? el.getAttribute('title')} ${el.textContent?.trim()}`;

/** @param {Element} el a control that is being listed */
export function noteIfTool(el) {
  const bar = tools.size < LARGEST && parentOf(el)?.closest('[role=toolbar],[role=menubar]');
  if (bar && (el.matches('[aria-label],[title]') || el.textContent?.trim())) tools.set(el, bar);
}

/** In a toolbar, a control's name is all its meaning, however often it is drawn again. */
export function followTools() {
  const all = [...tools];
  for (const [el, bar] of all.filter(([one]) => !one.isConnected)) {
    const alike = bar.isConnected ? [...bar.querySelectorAll(el.localName)].filter((other) => labelOfTool(other) === labelOfTool(el)) : [];
    const hadTwin = all.some(([other, itsBar]) => other !== el && itsBar === bar && labelOfTool(other) === labelOfTool(el));
    tools.delete(el);
    if (alike.length !== 1 || hadTwin) continue;
    passOn(el, alike[0]);
    tools.set(alike[0], bar);
  }
}
