// What a field holds, before and after input.

import { isCarrier, isConcealed, piecesIn } from './concealed.js';
import { valueIn } from './describe.js';
import { decimalMark, hasFrames } from './document.js';
import { isHeir } from './guard.js';
import { linesOf } from './lines.js';
import { DOC, identify, node } from './nodes.js';
import { kindOf } from './roles.js';
import { action, hasTimer, nextTask, pause } from './settle.js';
import { squeeze } from './text.js';
import { focused, hasFocus, labelsOf, parentOf } from './tree.js';
import { isShown } from './visibility.js';

const TIDY_MS = 60;

/** The field that was last asked about, kept in case the page replaces it. @type {any} */
let lastField = null;
/** The names of the files that a field last got. A page often empties the field as it takes them. @type {string[] | null} */
let lastFiles = null;

addEventListener('input', noteFiles, true);
addEventListener('change', noteFiles, true);

/** @param {Event} event */
function noteFiles(event) {
  const { files } = /** @type {any} */ (event.composedPath()[0]);
  if (files) lastFiles ??= [...files].map((file) => file.name);
}

/** Null if no field has got files since this was last asked. */
export function takeFiles() {
  const names = lastFiles;
  lastFiles = null;
  return names;
}

/** @param {number} id */
export function fieldOrHeir(id) {
  const el = node(id);
  return el && el === lastField && isHeir(focused(), el) ? focused() : el;
}

/** What the daemon needs to know to choose a way of typing. @param {any} el */
export function fieldFacts(el) {
  lastField = el;
  lastFiles = null;
  return {
    text: kindOf(el) === 'field' ? el.value : '',
    start: el.selectionStart ?? -1,
    end: el.selectionEnd ?? -1,
    most: el.maxLength ?? -1,
    placeholder: el.getAttribute('placeholder') ?? '',
    readonly: el.readOnly === true,
    multiline: el.localName === 'textarea',
    framed: hasFrames() || window !== top,
    decimal: decimalMark(),
    live: el.localName === 'input' && el.type !== 'password' && (!el.form || el.matches('[type=search],[role],[aria-autocomplete],[list],search *,[role=search] *')),
    mac: /Mac|iP/.test(navigator.platform),
  };
}

/** @param {any} el */
function heldIn(el) {
  if (!el?.isConnected) return null;
  const kind = kindOf(el);
  const held = { text: '', focused: hasFocus(el), around: /** @type {string[]} */ ([]), suggested: 0, email: false };
  if (kind === 'select') held.text = valueIn(el, '');
  else if (kind === 'editor') held.text = linesOf(el);
  else if (kind === 'slider' || kind === 'segment') held.text = (kind === 'segment' && /^\s*[ap]m\s*$/i.test(el.textContent) ? null : el.ariaValueNow) ?? squeeze(el.textContent);
  else held.text = el.matches('input,textarea') ? el.value : '';
  if (el.type === 'email') held.email = true;
  if (kind === 'field' && el.selectionEnd === el.value.length && el.selectionStart) held.suggested = el.selectionEnd - el.selectionStart;
  if (kind === 'other' || (kind === 'field' && (!el.value || el.role === 'combobox'))) held.around = piecesIn(el).map((piece) => squeeze(piece.data));
  return held;
}

/** @param {string} doc @param {number[]} ids */
export const heldBy = (doc, ids) => ids.map((id) => (doc === DOC ? heldIn(fieldOrHeir(id)) : null));

/**
 * The same, as a form would be sent: after the page's quick timers, and after a field has tidied its text on losing the focus.
 * @param {string} doc @param {number[]} ids @param {number} pressed what is about to be clicked, or 0
 */
export async function heldAtLast(doc, ids, pressed) {
  const [field, button] = [focused(), node(pressed)];
  if (button?.type === 'submit' && button.form && button.form === field?.form) field.blur();
  await nextTask();
  if (hasTimer()) await pause(Math.max(action.timedAt + TIDY_MS - performance.now(), 0));
  return heldBy(doc, ids);
}

/** The boxes over which a code or a date is split, from this one on. @param {number} id */
export function boxesFrom(id) {
  const el = node(id);
  const kind = el?.isConnected && kindOf(el);
  const box = el?.getBoundingClientRect();
  const isBox = (/** @type {any} */ other) => {
    const { top, width } = other.getBoundingClientRect();
    const isInLine = kindOf(other) === kind && isShown(other) && !isConcealed(other) && Math.abs(top - box.top) < box.height / 2;
    return isInLine && width < 130 && (other === el || kind === 'segment' || !labelsOf(other).some((label) => !isConcealed(label) && isShown(label)));
  };
  for (let up = kind && parentOf(el), hops = 0; up && hops < 5; up = parentOf(up), hops++) {
    const all = [...up.querySelectorAll('input,[role=spinbutton]')].filter((other) => other.type !== 'hidden' && !isCarrier(other));
    const boxes = all.slice(all.indexOf(el));
    if (boxes.length < 2) continue;
    const others = boxes.findIndex((other) => !isBox(other));
    // Three and three may each have a holder of their own.
    const wider = parentOf(up) ? [...parentOf(up).querySelectorAll('input')] : [];
    const run = others < 0 && wider.length > all.length && wider.every(isBox) ? wider.slice(wider.indexOf(el)) : boxes.slice(0, others < 0 ? undefined : others);
    return run.map((one) => ({ node: identify(one), most: one.maxLength ?? -1, highest: Number(one.ariaValueMax ?? 0) }));
  }
  return [];
}

/** A drawn slider's range, and its track in pixels. @param {number} id */
export function rangeOf(id) {
  const el = node(id);
  const vertical = el.ariaOrientation === 'vertical';
  const lengthOf = (/** @type {Element} */ part) => part.getBoundingClientRect()[vertical ? 'height' : 'width'];
  let track = el;
  while (parentOf(track) && lengthOf(track) < Math.max(lengthOf(el) * 3, 50)) track = parentOf(track);
  const bound = (/** @type {string | null} */ given) => (given === null ? null : Number(given));
  return { least: bound(el.ariaValueMin), most: bound(el.ariaValueMax), vertical, track: el.role === 'slider' && lengthOf(el) < 60 ? lengthOf(track) : 0 };
}
