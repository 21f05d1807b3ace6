// The tree as it is drawn: across slots and open shadow roots.
import { cache } from './cache.js';

export const HEADINGS = 'h1,h2,h3,h4,h5,h6';
/**
 * A form's fields and a document's images hide its properties of the same name, so these go round them.
 * @param {any} type @param {string} name @returns {() => any}
 */
export const getter = (type, name) => /** @type {any} */ (Object.getOwnPropertyDescriptor(type.prototype, name)).get;
const firstChild = getter(Node, 'firstChild');
const nextSibling = getter(Node, 'nextSibling');
const children = getter(Element, 'children');
const shadowRoot = getter(Element, 'shadowRoot');

const parentElement = getter(Node, 'parentElement');
const ASKED = 'nodeType textContent parentElement matches closest contains getAttribute hasAttribute querySelector getBoundingClientRect'.split(' ');

/** A form whose fields hide what every element is asked for. Its content counts as its parent's. @param {any} el */
const isUnaskable = (el) => el instanceof HTMLFormElement && ASKED.some((name) => Object.hasOwn(el, name));

/** @param {any} el @returns {any} the parent as it is drawn, across slots and shadow roots */
export function parentOf(el) {
  const parent = el.assignedSlot ?? el.parentElement ?? el.parentNode?.host;
  return isUnaskable(parent) ? parentElement.call(parent) : parent;
}

/** @param {any} el @returns {any[]} */
export function childrenOf(el) {
  const found = el.localName === 'slot' ? el.assignedNodes() : [];
  if (found.length) return found;
  for (let child = firstChild.call(shadowRoot.call(el) ?? el); child; child = nextSibling.call(child)) {
    if (!isUnaskable(child)) found.push(child);
    else if (getComputedStyle(child).display !== 'none') found.push(...childrenOf(child));
  }
  return found;
}

/** @param {any} el @returns {Element[]} */
export const elementsIn = (el) => [...children.call(el)];

/** @param {Element} outer @param {any} el */
export function holds(outer, el) {
  while (el && el !== outer) el = parentOf(el);
  return Boolean(el);
}

/** `el.labels` scans the document for each control. @param {Element} el */
export function labelsOf(el) {
  const root = /** @type {Document} */ (el.getRootNode());
  let byControl = (cache.labels ??= new Map()).get(root);
  if (!byControl) {
    cache.labels.set(root, (byControl = new Map()));
    for (const label of root.querySelectorAll('label')) {
      if (label.control) byControl.set(label.control, [...(byControl.get(label.control) ?? []), label]);
    }
  }
  return /** @type {HTMLLabelElement[]} */ (byControl.get(el) ?? []);
}

export function focused() {
  let el = /** @type {any} */ (document.activeElement);
  while (el?.shadowRoot?.activeElement) el = el.shadowRoot.activeElement;
  return el;
}

/** @param {any} el */
export function hasFocus(el) {
  const active = focused();
  return Boolean(active) && (holds(el, active) || (active.isContentEditable && holds(active, el)));
}

/** @param {number} x @param {number} y */
export function elementAt(x, y) {
  let el = document.elementFromPoint(x, y);
  for (let deeper; el?.shadowRoot && (deeper = el.shadowRoot.elementFromPoint(x, y)) && deeper !== el; ) el = deeper;
  return el;
}
