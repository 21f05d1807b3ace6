// Notices how the page changes, with an observer and listeners only: nothing is patched.
import { followRedrawn } from './redrawn.js';

const MOST = 200; // elements in each of these sets

/** Elements changed since the last look. @type {Set<any>} */
export const touched = new Set();

/** Elements that keep changing by themselves, such as a clock, and when they last did. They say nothing about an action. @type {Map<any, number>} */
export const noisy = new Map();
/** @type {WeakMap<object, number>} */
const idleChanges = new WeakMap();
const NOISE_MS = 2500;

/** Elements whose look the action may have changed, with their attributes as they were. @type {Map<any, Map<string, string | null>>} */
export const restyled = new Map();

export const page = {
  /** From the start of an action to the look after it. */
  acting: false,
  /** A form was sent, and nothing was entered after that. */
  submitted: false,
  /** Those that a snapshot could show, as it does not a ripple. */
  changes: 0,
  changedAt: -Infinity,
  changedSinceLook: false,
  onChange: () => {},
};

const CONTENT = 'input,textarea,select,button,a,img,iframe,canvas,[role],[aria-label]';

/** @param {any} one a node */
const hasContent = (one) =>
  one.nodeType === 1 ? one.childElementCount > 5 || one.shadowRoot || /\S/.test(one.textContent) || one.matches(CONTENT) || one.querySelector(CONTENT) : /\S/.test(one.nodeValue ?? '');

/** @param {MutationRecord} record */
function couldShow({ type, target, addedNodes, removedNodes }) {
  if (type === 'characterData') return true;
  return type === 'attributes' ? hasContent(target) : [...addedNodes].some(hasContent) || [...removedNodes].some(hasContent);
}

/** @param {any} el @param {MutationRecord} record */
function noteRestyling(el, { attributeName, oldValue, addedNodes, removedNodes }) {
  const isPicture = (/** @type {any} */ one) => one instanceof SVGElement || one.localName === 'img' || one.localName === 'i';
  const swapsPicture = [...addedNodes].some(isPicture) || [...removedNodes].some(isPicture);
  if (!swapsPicture && (!attributeName || /^(aria-|tabindex|id$|title|value)/.test(attributeName))) return;
  const before = restyled.get(el) ?? new Map();
  if (!before.has(attributeName ?? 'children')) before.set(attributeName ?? 'children', swapsPicture ? 'others' : oldValue);
  restyled.set(el, before);
}

/** @param {any} el @param {number} now */
function noteNoise(el, now) {
  if (!el) return;
  const last = idleChanges.get(el) ?? -Infinity;
  if (last < now && now - last < NOISE_MS && (noisy.size < MOST || noisy.has(el))) noisy.set(el, now);
  idleChanges.set(el, now);
}

const observer = new MutationObserver((records) => {
  const before = page.changes;
  const now = performance.now();
  followRedrawn(records);
  for (const record of records) {
    const { target, addedNodes } = record;
    const el = target.nodeType === 1 ? target : (target.parentElement ?? /** @type {any} */ (target).host);
    if (touched.size < MOST) {
      touched.add(el);
      for (const added of addedNodes) if (added.nodeType === 1 && touched.size < MOST) touched.add(added);
    }
    page.changedSinceLook ||= Boolean(couldShow(record));
    if (!page.acting) noteNoise(el, now);
    else if (!noisy.has(el)) {
      if (page.changes > before || couldShow(record)) page.changes++;
      if (el && restyled.size < MOST) noteRestyling(el, record);
    }
  }
  page.changedAt = now;
  if (page.changes > before) page.onChange();
});

/** @param {Node} root */
export function observe(root) {
  observer.observe(root, { subtree: true, childList: true, attributes: true, attributeOldValue: true, characterData: true });
}

/** A look ends the action, and what changes after it does so by itself. */
export function endAction() {
  observe(document);
  page.acting = page.changedSinceLook = false;
}

export function forgetOldNoise() {
  for (const [el, at] of noisy) if (performance.now() - at > NOISE_MS) noisy.delete(el);
}

export const hasChangedSinceLook = () => page.changedSinceLook;

addEventListener('input', () => (page.submitted = false), true);
addEventListener('submit', () => (page.submitted = true), true);
