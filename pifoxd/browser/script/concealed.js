// Controls whose real input is kept out of sight, under or beside what is drawn for it. The two are one thing.

import { holds, parentOf } from './tree.js';
import { clipsAll, drawnChildren, isFloating, sightOf, UNSEEN } from './visibility.js';

const LARGEST_FIELD = 100; // pixels high

/** @param {Element} el */
function isClippedAway(el) {
  const [style, box] = [getComputedStyle(el), el.getBoundingClientRect()];
  if (style.display === 'contents') return false;
  if (clipsAll(style)) return true;
  return Math.min(box.width, box.height) <= 2 && style.overflowY !== 'visible';
}

/** @param {DOMRect} box */
const isFarOff = (box) => Math.min(box.right + scrollX, box.bottom + scrollY) < -900;

/** Whether a control can take the focus, but has no box of its own that a person could see and click. @param {any} el */
export function isConcealed(el) {
  if (!el.checkVisibility({ visibilityProperty: true, checkVisibilityCSS: true })) return false;
  const [style, box] = [getComputedStyle(el), el.getBoundingClientRect()];
  if (Math.min(box.width, box.height) <= 2 || isClippedAway(el) || isClippedAway(parentOf(el))) return true;
  if (style.opacity === '0' && (style.pointerEvents === 'none' || Number(style.zIndex) < 0 || isFarOff(box))) return true;
  if (el.editContext && Number(style.zIndex) < 0) return true;
  // An editor keeps its input at the caret, one line high, for the sake of input methods.
  const isUnseen = style.opacity === '0' || style.color === 'rgba(0, 0, 0, 0)';
  return el.localName === 'textarea' && isUnseen && box.height < 30 && style.position === 'absolute';
}

/** What is drawn for a concealed control, or null if nothing is, as for a trap that is set for robots. @param {any} el */
export function hostOf(el) {
  if (!el.matches('input,textarea,select,[role=textbox],[role=combobox],[role=slider]') || !isConcealed(el)) return null;
  let host = parentOf(el);
  for (let hops = 0; host && hops < 4; hops++, host = parentOf(host)) {
    const { width, height } = host.getBoundingClientRect();
    if (width >= 4 && height >= 4 && !isClippedAway(host)) {
      if (host.matches('body,form')) return null;
      if (isFarOff(el.getBoundingClientRect()) && getComputedStyle(host).cursor !== 'text' && el.role !== 'combobox') return null;
      return el.matches('textarea,[role=textbox]:not(input)') || height <= LARGEST_FIELD ? host : null;
    }
    if (Math.max(width, height) > 4 && isClippedAway(host)) return null; // a folded panel
  }
  return null;
}

/** An input that only passes keys to an editor or a terminal, and does not hold its text. @param {any} el */
export const isProxy = (el) => el.matches('textarea,[role=textbox]:not(input)') && !el.isContentEditable && Boolean(hostOf(el));

/** The combobox that the page draws in place of a select. @param {any} select */
export function drawnFor(select) {
  if (select.localName !== 'select' || (select.checkVisibility() && !isConcealed(select))) return null;
  const beside = [select.nextElementSibling, select.previousElementSibling].filter((el) => el && !el.querySelector('select'));
  const boxes = beside.map((el) => (el.matches('[role=combobox]') ? el : el.querySelector('[role=combobox]')));
  return [select.closest('[role=combobox]'), ...boxes].find((box) => box?.checkVisibility()) ?? null;
}

/** The select that a drawn combobox stands for. @param {any} el */
export function selectBehind(el) {
  for (let up = el, hops = 0; up && hops < 4; up = up.parentElement, hops++) {
    const select = [up.previousElementSibling, up.nextElementSibling, el.querySelector('select')].find((other) => other && drawnFor(other) === el);
    if (select) return select;
  }
  return null;
}

/** A field that only carries a drawn control's value to its form. @param {any} el */
export function isCarrier(el) {
  if (el.localName === 'select') return Boolean(drawnFor(el));
  if (!el.matches('input:not([type=file]),textarea') || el.ariaHidden !== 'true' || el.tabIndex >= 0) return false;
  return isConcealed(el) || Number(getComputedStyle(el).zIndex) < 0;
}

/** The box that a person takes for a field: the input, with its chips, icons and drawn value. @param {any} el */
export function outlineOf(el) {
  let outline = el;
  for (let up = parentOf(el), hops = 0; up && hops < 5 && !up.matches('body,form,tr'); up = parentOf(up), hops++) {
    const [inner, outer] = [outline.getBoundingClientRect(), up.getBoundingClientRect()];
    const isBordered = parseFloat(getComputedStyle(up).borderBottomWidth) > 0 || getComputedStyle(up).cursor === 'text';
    if (outer.height > Math.max(inner.height, 20) * (isBordered || hops === 0 ? 8 : 2.2)) break;
    const fields = [...up.querySelectorAll('input,select,textarea,[role=combobox]')].filter((field) => !holds(field, el) && !holds(el, field));
    if (fields.some((field) => field.checkVisibility() && !isConcealed(field))) break;
    outline = up;
    if (isBordered && parseFloat(getComputedStyle(up).borderBottomWidth) > 0) break;
  }
  return outline;
}

/** The pieces of text that are drawn in a field's box, such as its chosen value or its chips. @param {any} el @returns {Text[]} */
export function piecesIn(el) {
  /** @type {Text[]} */
  const pieces = [];
  const naming = el.getAttribute('aria-labelledby')?.split(/\s+/) ?? [];
  const gather = (/** @type {any} */ parent) => {
    for (const child of drawnChildren(parent)) {
      if (child.nodeType === 3 && /[\p{L}\p{N}]/u.test(child.data)) pieces.push(child);
      if (child.nodeType !== 1 || UNSEEN.has(child.localName)) continue;
      const isAbout = !holds(child, el) && !holds(el, child) && (naming.includes(child.id) || child.matches('label,legend,[aria-live]'));
      const isList = !holds(child, el) && (child.matches('select,[role=menu]') || (child.matches('[role=listbox]') && isFloating(child)));
      const style = getComputedStyle(child);
      if (!isAbout && !isList && style.visibility === 'visible' && sightOf(child, style, style.display) === 'shown') gather(child);
    }
  };
  gather(outlineOf(el));
  return pieces;
}
