// Checks that an element is still what the agent saw, and readies it for input.

import { drawnFor, hostOf, isCarrier, isProxy, outlineOf } from './concealed.js';
import { contextOf, rowOf } from './context.js';
import { checkedOf, describe, focusHolder, isDisabled } from './describe.js';
import { arm, KEY_EVENTS, POINTER_EVENTS } from './guard.js';
import { fieldFacts, fieldOrHeir } from './held.js';
import { DOC, identify, node } from './nodes.js';
import { covered, pointOn, stolen } from './points.js';
import { CONTROLS, declaredRole, FIELDS, isSecret, kindOf, POPUPS } from './roles.js';
import { begin, isBusy, nextPaint, standStill } from './settle.js';
import { elementAt, focused, hasFocus, holds, labelsOf } from './tree.js';
import { isShown } from './visibility.js';

/**
 * @typedef {{ doc: string, id: number, role: string, name: string | null, context: string[], row: string[] }} Seen
 *   with no `name`, only the node matters
 */

/**
 * Checks that an element is still what the agent saw, and readies it for input.
 * @param {Seen} seen
 * @param {'click' | 'hover' | 'focus' | 'replace' | 'keys' | 'check'} purpose as the daemon's `Purpose`
 * @param {import('./guard.js').Lease} lease
 */
export async function aim(seen, purpose, lease) {
  if (purpose === 'click' && seen.doc === DOC && node(seen.id)) await standStill(node(seen.id));
  const named = seen.doc === DOC && (seen.name === null ? fieldOrHeir(seen.id) : node(seen.id));
  if (!named?.isConnected) return { obstacle: 'gone' };
  const change = seen.name === null ? null : changeOf(named, seen);
  if (change) return { obstacle: 'changed', other: change };
  const el = workedBy(named, purpose !== 'click' && purpose !== 'hover');
  const facts = { node: identify(el), kind: kindOf(el), secret: isSecret(el), checked: checkedOf(el), origin: location.origin };
  if (purpose === 'check') return { ...facts, disabled: isDisabled(el), field: fieldFacts(el) };
  if (purpose !== 'hover' && isDisabled(el)) return { obstacle: 'disabled', busy: isBusy() };
  if (purpose === 'keys') return keepFocus(el, lease) ?? facts;
  if (purpose === 'replace' && el.readOnly) return { obstacle: 'readonly' };

  const typing = purpose === 'focus' || purpose === 'replace';
  const labels = 'labels' in el ? labelsOf(el) : [];
  const point = reach(el, labels);
  if (!('x' in point)) return covered(point.cover, el);
  begin();
  if (typing) {
    const obstacle = takeFocus(el);
    if (obstacle) return { obstacle };
    if (purpose === 'replace' && facts.kind === 'field') el.select();
    arm([el, focused()], KEY_EVENTS, lease, purpose === 'replace');
  } else if (purpose === 'click') arm([el, point.via, ...labels], POINTER_EVENTS, lease);
  const link = purpose === 'click' ? (el.closest('a[href]') ?? el.querySelector('a[href]')) : null;
  return { ...facts, link: link ? String(link.href) : '', x: point.x, y: point.y, unfocused: typing && !document.hasFocus() };
}

/** What an element is now, if that is not what the agent saw. @param {any} el @param {Seen} seen */
function changeOf(el, seen) {
  if (seen.role === 'stack') return null;
  const now = seen.role === 'scrollable' || seen.role === 'generic' ? describe(el, seen.role) : describe(el);
  const context = seen.context.length ? contextOf(el) : [];
  const row = seen.row.length ? rowOf(el) : [];
  const isOtherRow = seen.row.join('\n') !== row.join('\n');
  if (now.name === seen.name && !isOtherRow && seen.context.every((piece, n) => piece === context[n])) return null;
  return { ...now, row, context: isOtherRow ? row : context.slice(0, seen.context.length), loose: isOtherRow };
}

/** The element that takes the input which is meant for `named`. @param {any} named @param {boolean} forKeys */
function workedBy(named, forKeys) {
  const el = named.localName === 'label' && named.control ? named.control : named;
  if (el.localName === 'select') return drawnFor(el) ?? el;
  if (!forKeys || kindOf(el) !== 'other' || el.matches('input,button,a') || (CONTROLS.has(el.role) && !FIELDS.has(el.role))) return el;
  const inner = [...(el.shadowRoot ?? el).querySelectorAll('input,textarea,[contenteditable],[role=textbox],[role=slider]')];
  const fields = inner.filter((field) => /field|editor|proxy|terminal|slider|stepped/.test(kindOf(field)) && field.checkVisibility() && !isCarrier(field));
  return fields.length === 1 ? fields[0] : el;
}

/** A point at which a person would click an element, or what is in the way. @param {any} el @param {Element[]} labels @returns {any} */
function reach(el, labels) {
  const host = hostOf(el);
  const isField = FIELDS.has(declaredRole(el));
  // A floating label, a placeholder or a drawn value lies over its field, inside the field's own box.
  const outline = isField ? outlineOf(el) : null;
  const isPartOfField = (/** @type {Element} */ hit) => {
    const isOwn = (host && isProxy(el) && holds(host, hit)) || (outline && holds(outline, hit) && !declaredRole(hit));
    return isOwn && getComputedStyle(hit).position !== 'fixed' && !hit.closest(POPUPS)?.contains(el) === !el.closest(POPUPS);
  };
  const excused = (/** @type {Element} */ hit) =>
    hit === el || labels.some((label) => holds(label, hit) && !stolen(label, hit)) || Boolean(isPartOfField(hit));
  // A click on a field's label is not one on the field: it opens no list.
  const shapes = isField ? [host ?? el] : [el, ...labels, ...(host ? [host] : [])];
  /** @type {any} */
  let miss = {};
  for (const shape of shapes.filter(isShown)) {
    const found = pointOn(shape, excused);
    if ('x' in found) return found;
    if (!miss.cover) miss = found;
  }
  return miss;
}

/** Gives the obstacle, if there is one. @param {any} el */
function takeFocus(el) {
  // The browser's own picker would take the keys.
  if (el.matches('select,input') && CSS.supports('selector(:open)') && el.matches(':open')) el.blur();
  el.focus({ preventScroll: true });
  if (isDisabled(el)) return 'disabled'; // by the page's own answer to the focus
  return hasFocus(el) ? '' : 'unfocusable';
}

/** Guards further keys for an element that must still have the focus. Gives the obstacle, if any. @param {any} el @param {import('./guard.js').Lease} lease */
function keepFocus(el, lease) {
  if (!hasFocus(el)) return { obstacle: 'left', other: focusHolder() };
  begin();
  arm([el, focused()], KEY_EVENTS, lease, true);
  return null;
}

/** Takes a point in a frame out to this document, and stops any press that lands here instead. @param {number} id @param {number} x @param {number} y @param {import('./guard.js').Lease | null} lease */
export function through(id, x, y, lease) {
  const el = node(id);
  if (!el?.isConnected) return { obstacle: 'gone' };
  /** @type {Element | null} */
  let hit = null;
  for (const scroll of [false, true]) {
    if (scroll) el.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
    const [box, style] = [el.getBoundingClientRect(), getComputedStyle(el)];
    const at = {
      x: box.left + (el.clientLeft + parseFloat(style.paddingLeft) + x) * (box.width / el.offsetWidth),
      y: box.top + (el.clientTop + parseFloat(style.paddingTop) + y) * (box.height / el.offsetHeight),
    };
    hit = elementAt(at.x, at.y);
    if (hit !== el) continue;
    begin();
    if (lease) arm([], POINTER_EVENTS, lease);
    // Input is routed to a frame by what was last painted.
    return nextPaint().then(nextPaint).then(() => at);
  }
  return covered(hit, el);
}
