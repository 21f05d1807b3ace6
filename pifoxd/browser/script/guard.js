// Stops input that would reach another element than was meant, or arrive after its call has ended.
import { action, begin, nextTask, quiet } from './settle.js';
import { focused, holds } from './tree.js';

export const POINTER_EVENTS = ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick', 'contextmenu'];
export const KEY_EVENTS = ['keydown', 'keypress', 'beforeinput', 'input', 'change', 'keyup'];
/**
 * @typedef {{ within: number, by: number }} Lease input must begin `within` so many ms, and end `by` that time of day
 * @typedef {{ allowed: Element[] | null, events: string[], startBy: number, endBy: number, landed: string, muted: boolean, changed: boolean, everyKey: boolean }} Guard
 */
/** With no `allowed`, input may land anywhere. @type {Guard | null} */
let guard = null;

export const activeGuard = () => guard;

// The page can move between our hit test and the real event. The first event decides: if it is
// for another element, all of them are stopped before the page sees them. So is input that a busy
// page gets to only after its call has ended.
/** @param {Event} event */
function watchInput(event) {
  if (event.type === 'click' && /** @type {any} */ (event.composedPath()[0]).type === 'file') action.chooses = true;
  if (!guard || !event.isTrusted) return;
  if (event.type === 'keyup' && !guard.landed) return; // It ends earlier input.
  const path = event.composedPath();
  const isMeant = guard.allowed?.some((el) => path.includes(el) || (guard?.everyKey && isHeir(path[0], el))) ?? true;
  guard.landed ||= isMeant && performance.now() < guard.startBy ? 'hit' : 'blocked';
  if (/^(keydown|pointerdown|pointerup)$/.test(event.type) && Date.now() > guard.endBy) guard.landed = 'blocked';
  const isKey = /^(keydown|keypress|beforeinput)$/.test(event.type);
  if (guard.everyKey && isKey && !isMeant && guard.landed === 'hit') guard.landed = 'diverted';
  const isStopped = guard.landed === 'blocked' || (guard.landed === 'diverted' && isKey);
  if (isStopped) event.preventDefault();
  if (isStopped || guard.muted) event.stopImmediatePropagation();
  else guard.changed ||= event.type === 'change';
  if (event.type === 'keyup') guard.muted = false;
  if (event.type === 'click') noteOpening(event, /** @type {any[]} */ (path));
}

/** A new tab or a download is reported a moment after the click. @param {Event} event @param {any[]} path */
function noteOpening(event, path) {
  const link = path.find((el) => el.matches?.('a[href]'));
  const { ctrlKey, metaKey, shiftKey } = /** @type {MouseEvent} */ (event);
  const target = (link && (ctrlKey || metaKey || shiftKey) ? '_blank' : link?.target) || path.find((el) => el.type === 'submit')?.form?.getAttribute('target');
  const active = navigator.userActivation?.isActive;
  const after = () => {
    const elsewhere = !event.defaultPrevented && (target === '_blank' || link?.hasAttribute('download'));
    // window.open uses up the click's activation.
    action.opens ||= Boolean(elsewhere || (active && !navigator.userActivation.isActive));
  };
  addEventListener('click', after, { once: true });
  nextTask().then(() => {
    removeEventListener('click', after);
    after();
  });
}

/** Whether the page has put a like field in the place of one, as a search box does when it gets its suggestions. @param {any} heir @param {any} el */
export const isHeir = (heir, el) =>
  !el.isConnected && heir?.localName === el.localName && ['name', 'aria-label', 'placeholder'].some((name) => el.getAttribute(name) && el.getAttribute(name) === heir.getAttribute(name));

/** Whether input that a script makes may go to the focus now. */
export function admitsInput() {
  if (!guard) return true;
  const isMeant = guard.allowed?.some((el) => holds(el, focused()) || isHeir(focused(), el)) ?? true;
  guard.landed ||= isMeant && performance.now() < guard.startBy ? 'hit' : 'blocked';
  if (guard.everyKey && !isMeant && guard.landed === 'hit') guard.landed = 'diverted';
  if (Date.now() > guard.endBy) guard.landed = 'blocked';
  return guard.landed === 'hit';
}

/** @param {Element[] | null} allowed @param {string[]} events @param {Lease} lease @param {boolean} everyKey each key is checked, not only the first */
export function arm(allowed, events, lease, everyKey = false) {
  disarm();
  guard = { allowed, events, startBy: performance.now() + lease.within, endBy: lease.by, landed: '', muted: false, changed: false, everyKey };
  for (const type of events) addEventListener(type, watchInput, true);
}

/** Readies the page for input that is for no one element. @param {Lease} lease */
export function beginUnaimed(lease) {
  begin();
  arm(null, [...POINTER_EVENTS, ...KEY_EVENTS], lease);
}

export function disarm() {
  const landed = guard?.landed ?? 'unknown'; // as in a document that the click itself brought
  for (const type of guard?.events ?? []) removeEventListener(type, watchInput, true);
  guard = null;
  return landed;
}

/** Lifts the guard, and waits for what the input began. @param {boolean} patient */
export async function finishInput(patient) {
  const landed = disarm();
  const { chooses, leaving, opens, busy } = await quiet(patient);
  return { landed: chooses ? 'chooser' : landed, leaving, opens, busy };
}
