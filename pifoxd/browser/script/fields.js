// Puts text and values into fields.
import { page } from './changes.js';
import { optionsIn } from './choices.js';
import { activeGuard, admitsInput } from './guard.js';
import { fieldOrHeir } from './held.js';
import { node } from './nodes.js';
import { action } from './settle.js';

/** @param {any} el @param {string[]} values */
function setValue(el, values) {
  if (el.localName === 'select') {
    el.selectedIndex = Number(values[0] ?? -1); // Setting each option in turn would have the browser go through all each time.
    for (const index of values.slice(1)) el.options[Number(index)].selected = true;
  } else Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value')?.set?.call(el, values[0]);
}

const isUsable = (/** @type {Element} */ option) => !option.matches(':disabled') && getComputedStyle(option).display !== 'none';

/** The option from which one key leads to that at `at`. @param {HTMLOptionsCollection} options @param {number} at */
function neighbourOf(options, at) {
  for (const [step, key] of /** @type {const} */ ([[-1, 'ArrowDown'], [1, 'ArrowUp']])) {
    let index = at + step;
    while (options[index] && !isUsable(options[index])) index += step;
    if (options[index] && isUsable(options[at])) return { index, key };
  }
  return null;
}

/** @param {number} id @param {string[]} near */
export const optionsOf = (id, near) => optionsIn(node(id), near);

/**
 * Puts a select, date or slider one real key press away from a value, so that the page gets trusted events.
 * @param {number} id @param {string[]} values option indexes, or one value @param {boolean} byKeys
 * @returns {string[] | null} the keys to press, or null if the field cannot hold the value
 */
export function stage(id, values, byKeys) {
  const el = node(id);
  if (el.localName === 'select') {
    const near = byKeys && !el.multiple && neighbourOf(el.options, Number(values[0]));
    setValue(el, near ? [String(near.index)] : values);
    return near ? [near.key] : [];
  }
  const before = el.value;
  setValue(el, values);
  if (el.type === 'range' ? Number(el.value) !== Number(values[0]) : el.value.toLowerCase() !== values[0].toLowerCase()) {
    setValue(el, [before]);
    return null;
  }
  const guard = activeGuard();
  if (!byKeys || !guard || !el.value || el.type === 'color') return [];
  guard.muted = true; // the page does not hear the step away, only the step back
  return el.value === (el.max || '100') ? ['ArrowDown', 'ArrowUp'] : ['ArrowUp', 'ArrowDown'];
}

/** Where keys could not do it, sets the value and says so with synthetic events. @param {number} id @param {string[]} values */
export function commit(id, values) {
  const el = node(id);
  const guard = activeGuard();
  const held = el.localName === 'select' ? [...el.selectedOptions].map((option) => String(option.index)) : [el.value];
  if (guard?.landed === 'blocked' || (guard?.changed && (held.join() === values.join() || page.changes > action.changes))) return;
  if (guard) guard.landed = 'hit';
  setValue(el, values);
  for (const type of ['input', 'change']) el.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}

/** Enters text over the selection as the browser's own edit, unless the focus has left the guarded field. @param {string} text */
export function insert(text) {
  if (admitsInput()) document.execCommand('insertText', false, text);
}

/** Sets all of a long text but its end, which is then typed: a browser inserts many lines very slowly. @param {number} id @param {string} text */
export function prefill(id, text) {
  if (!admitsInput()) return;
  node(id).value = text;
  node(id).setSelectionRange(text.length, text.length);
}

/** @param {number} id */
export const selectField = (id) => fieldOrHeir(id)?.select?.();

export const insertAimed = (/** @type {string} */ text) => {
  if (activeGuard()) insert(text);
  return Boolean(activeGuard());
};
