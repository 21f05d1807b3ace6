// Changes that no line of a snapshot shows, and where things are for a picture.
import { restyled } from './changes.js';
import { hostOf } from './concealed.js';
import { describe } from './describe.js';
import { DOC, node } from './nodes.js';
import { CONTROLS, roleOf } from './roles.js';
import { elementAt, holds, labelsOf, parentOf } from './tree.js';
import { isShown } from './visibility.js';

const SIDE = 320;
const PASSING = /focus|hover|ripple|touched|dirty|pristine|pressed|wave/i;

/** A number that changes with what a canvas shows, or 0 if it cannot be read, as with WebGL. @param {HTMLCanvasElement} canvas */
export function pictureOf(canvas) {
  const copy = Object.assign(document.createElement('canvas'), { width: Math.min(canvas.width, SIDE), height: Math.min(canvas.height, SIDE) });
  const context = copy.getContext('2d', { willReadFrequently: true });
  if (!context || !canvas.width || !canvas.height) return 0;
  const blank = copy.toDataURL();
  let data = blank;
  try {
    context.imageSmoothingQuality = 'high';
    context.drawImage(canvas, 0, 0, copy.width, copy.height);
    data = copy.toDataURL();
  } catch {
    // It holds a picture from another site.
  }
  let sum = 0;
  for (let at = 0; data !== blank && at < data.length; at++) sum = (Math.imul(sum, 31) + data.charCodeAt(at)) | 0;
  return sum;
}

/** @param {Element} el @param {string} name @param {string | null} before */
function hasChangedLook(el, name, before) {
  const now = el.getAttribute(name);
  if (el.matches('html,body') && !/class|style|theme|scheme/.test(name)) return false;
  if (name !== 'class') return !PASSING.test(name) && (now ?? '') !== (before ?? '');
  const [then, since] = [before, now].map((names) => names?.split(/\s+/).filter((one) => one && !PASSING.test(one)).sort().join() ?? '');
  return then !== since;
}

/** The first element whose style or picture the action has changed, or null. */
export function firstRestyled() {
  for (const [el, attributes] of restyled) {
    if (!el.isConnected || ![...attributes].some(([name, before]) => hasChangedLook(el, name, before))) continue;
    let named = el;
    for (let up = el, hops = 0; up && hops < 4 && named === el; up = parentOf(up), hops++) if (CONTROLS.has(roleOf(up, getComputedStyle(up)))) named = up;
    if (isShown(named)) return named.matches('html,body') ? { id: 0, role: 'page', name: '' } : describe(named);
  }
  return null;
}

/** The box of each element that is in view and not covered, else null. @param {string} doc @param {number[]} ids */
export function boxesInView(doc, ids) {
  return ids.map((id) => {
    const el = doc === DOC && node(id);
    if (!el?.isConnected) return null;
    for (const shape of [hostOf(el) ?? el, ...labelsOf(el)]) {
      const { left, top, right, bottom } = [...shape.getClientRects()][0] ?? shape.getBoundingClientRect();
      const [x, y] = [Math.max(left, 0), Math.max(top, 0)];
      const [width, height] = [Math.min(right, innerWidth) - x, Math.min(bottom, innerHeight) - y];
      const hit = width > 1 && height > 1 && elementAt(x + width / 2, y + height / 2);
      const isOwn = hit && (holds(shape, hit) || holds(hit, shape) || parentOf(hit) === parentOf(shape)) && !hit.matches('html,body');
      if (isOwn) return { x, y, width, height };
    }
    return null;
  });
}

/** The largest pane that scrolls by itself, so that a picture of the page has only a part of it. */
export function largestCutPane() {
  const isCut = (/** @type {Element} */ el) =>
    el.scrollHeight > el.clientHeight + 50 && el.clientHeight > 100 && el !== document.scrollingElement && /auto|scroll/.test(getComputedStyle(el).overflowY);
  const [pane] = [...document.querySelectorAll('body,body *')].filter(isCut).sort((a, b) => b.clientWidth * b.clientHeight - a.clientWidth * a.clientHeight);
  return pane ? { item: { ...describe(pane, 'scrollable'), doc: DOC }, shown: pane.clientHeight, whole: pane.scrollHeight } : null;
}

/** Where the viewport of a frame begins, or null if the frame is gone. @param {number} id */
export function frameCorner(id) {
  const el = node(id);
  if (!el?.isConnected) return null;
  const [{ x, y, width, height }, style] = [el.getBoundingClientRect(), getComputedStyle(el)];
  return { x: x + el.clientLeft + parseFloat(style.paddingLeft), y: y + el.clientTop + parseFloat(style.paddingTop), width, height };
}
