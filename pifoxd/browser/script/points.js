// Where on an element a click would reach it.

import { describe } from './describe.js';
import { query } from './find.js';
import { textOf } from './names.js';
import { node } from './nodes.js';
import { CONTROLS, declaredRole, POPUPS, roleOf } from './roles.js';
import { isBusy } from './settle.js';
import { squeeze } from './text.js';
import { elementAt, elementsIn, holds, parentOf } from './tree.js';
import { isFloating, isShown } from './visibility.js';

/** The control, if any, that would take a click on `hit` before `el` could. @param {Element} el @param {any} hit */
export function stolen(el, hit) {
  for (; hit && hit !== el; hit = parentOf(hit)) {
    const role = roleOf(hit, getComputedStyle(hit));
    // A link or button that is all that its parent shows stands for the parent.
    if (CONTROLS.has(role) && squeeze(textOf(hit)) !== squeeze(textOf(el))) return hit;
  }
  return null;
}

/** A point where a click reaches `el`, or what is in the way. @param {Element} el @param {(hit: Element) => boolean} excused */
export function pointOn(el, excused) {
  /** @type {{ x: number, y: number } | { cover: Element | null }} */
  let miss = { cover: null };
  for (const scroll of [false, true]) {
    if (scroll) el.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
    for (const box of [...el.getClientRects(), ...elementsIn(el).slice(0, 3).map((child) => child.getBoundingClientRect())]) {
      const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
      const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
      if (width <= 0 || height <= 0) continue;
      for (const [across, down] of [[0.5, 0.5], [0.15, 0.5], [0.85, 0.5], [0.5, 0.1], [0.5, 0.9], [0.03, 0.03], [0.97, 0.97]]) {
        const [x, y] = [left + width * across, top + height * down];
        const hit = elementAt(x, y);
        // An element that lets clicks through is pressed by way of the control around it.
        const through = hit && holds(hit, el) && CONTROLS.has(declaredRole(hit));
        const cover = hit && holds(el, hit) ? stolen(el, hit) : through ? null : hit;
        if (hit && (!cover || excused(cover))) return { x, y, via: holds(el, hit) ? el : hit };
        if ('cover' in miss && !miss.cover) miss = { cover };
      }
    }
  }
  return miss;
}

/** Why no click reaches an element. @param {any} cover @param {any} el */
export function covered(cover, el) {
  const busy = isBusy();
  const popups = (query(POPUPS) ?? []).filter((popup) => isShown(popup) && !holds(popup, el) && isFloating(popup));
  if (cover && !holds(cover, el)) {
    const isBackdrop = !squeeze(cover.textContent) && cover.getBoundingClientRect().width >= innerWidth * 0.9;
    const popup = popups.find((one) => holds(one, cover)) ?? (isBackdrop ? popups.at(-1) : null);
    return { obstacle: popup ? 'behind' : 'covered', other: describe(popup ?? cover), busy };
  }
  const isInert = isShown(el) && (getComputedStyle(el).pointerEvents === 'none' || el.closest('[inert]'));
  if (!isInert) return { obstacle: 'hidden', busy };
  const blocker = popups.at(-1) ?? (query(POPUPS) ?? []).findLast((one) => isShown(one) && getComputedStyle(one).pointerEvents !== 'none' && !holds(one, el));
  return blocker ? { obstacle: 'behind', other: describe(blocker), busy } : { obstacle: 'inert', busy };
}

/** The place of an element in the page, for a screenshot or for coordinates. @param {number} id */
export function boxOf(id) {
  const el = node(id);
  el.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  const { x, y, width, height } = el.getBoundingClientRect();
  return { x, y, width, height };
}
