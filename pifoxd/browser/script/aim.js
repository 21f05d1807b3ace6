// Checks that an element is still what the agent saw, and readies it for input.
import { contextOf } from './context.js';
import { checkedOf, describe, isDisabled, isSecret } from './describe.js';
import { arm, KEY_EVENTS, POINTER_EVENTS } from './guard.js';
import { DOC, identify, node } from './nodes.js';
import { covered, pointOn, stolen } from './points.js';
import { declaredRole, FIELDS, kindOf } from './roles.js';
import { begin, isBusy, nextPaint } from './settle.js';
import { elementAt, holds, labelsOf, parentOf } from './tree.js';
import { isShown } from './visibility.js';

/**
 * Checks that an element is still what the agent saw, and readies it for input.
 * @param {{ doc: string, id: number, role: string, name: string, context: string[] }} seen
 * @param {'click' | 'hover' | 'focus' | 'replace' | 'check'} purpose `replace` also selects what the field holds
 * @param {import('./guard.js').Lease} lease
 */
export function aim(seen, purpose, lease) {
  let el = seen.doc === DOC && node(seen.id);
  if (!el?.isConnected) return { obstacle: 'gone' };
  const now = seen.role === 'scrollable' ? describe(el, seen.role) : describe(el);
  const context = seen.context.length ? contextOf(el) : [];
  if (now.name !== seen.name || seen.context.some((piece, n) => piece !== context[n])) {
    return { obstacle: 'changed', other: { ...now, context } };
  }
  const typing = purpose === 'focus' || purpose === 'replace';
  if (el.localName === 'label' && el.control) el = el.control;
  if (typing && kindOf(el) === 'other' && FIELDS.has(now.role)) el = el.querySelector('input,textarea') ?? el;
  const facts = { node: identify(el), kind: kindOf(el), secret: isSecret(el), checked: checkedOf(el), origin: location.origin };
  if (purpose !== 'hover' && purpose !== 'check' && isDisabled(el)) return { obstacle: 'disabled', busy: isBusy() };
  if (purpose === 'check') return { ...facts, disabled: isDisabled(el) };
  if (purpose === 'replace' && el.readOnly) return { obstacle: 'readonly' };

  const labels = 'labels' in el ? labelsOf(el) : [];
  // A floating label or a drawn placeholder lies over its field, inside the field's own small box.
  const snug = typing && parentOf(el).getBoundingClientRect().height < el.getBoundingClientRect().height * 3;
  const excused = (/** @type {Element} */ hit) =>
    hit === el ||
    labels.some((label) => holds(label, hit) && !stolen(label, hit)) ||
    (snug && hit !== parentOf(el) && holds(parentOf(el), hit) && !declaredRole(hit) && getComputedStyle(hit).position !== 'fixed');
  /** @type {any} */
  let point = {};
  for (const shape of [el, ...labels].filter(isShown)) {
    const found = pointOn(shape, excused);
    if ('x' in found || !point.cover) point = found;
    if ('x' in found) break;
  }
  if (!('x' in point)) return covered(point.cover, el);

  begin();
  if (typing) {
    el.focus({ preventScroll: true });
    if (isDisabled(el)) return { obstacle: 'disabled' }; // by the page's own answer to the focus
    const active = el.getRootNode().activeElement;
    if (!active || !(holds(el, active) || (active.isContentEditable && holds(active, el)))) return { obstacle: 'unfocusable' };
    if (purpose === 'replace' && facts.kind === 'field') el.select();
    if (purpose === 'replace' && facts.kind === 'editor') getSelection()?.selectAllChildren(el);
    arm([el, active], KEY_EVENTS, lease);
  } else if (purpose === 'click') arm([el, point.via, ...labels], POINTER_EVENTS, lease);
  return { ...facts, x: point.x, y: point.y, empty: !(el.value ?? el.textContent), unfocused: typing && !document.hasFocus() };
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
