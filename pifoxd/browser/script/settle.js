// Waits in the page for what an action set going.

import { busySigns, movesContent } from './busy.js';
import { forgetOldNoise, observe, page, restyled } from './changes.js';
import { squeeze } from './text.js';
import { holds } from './tree.js';

/** What is known of the action under way. */
export const action = { timer: 0, frame: 0, changes: 0, timed: false, timedAt: 0, drawn: false, bare: false, leaving: false, opens: false, chooses: false, animations: new Set(), signs: new Set(), loads: false, beganBare: false };

const MOVES = /^(transform|translate|scale|top|left|right|bottom|margin\w*)$/;
const GRACE_MS = 25; // for the next step of something that goes by timers

function onLeave() {
  action.leaving = true;
  page.onChange();
}

// Timers and frames are numbered in order, so a gap between two of ours means that the page asked for one.
function nextTimer() {
  const id = setTimeout(() => {});
  clearTimeout(id);
  return Number(id);
}

function nextFrame() {
  const id = requestAnimationFrame(() => {});
  cancelAnimationFrame(id);
  return id;
}

// Firefox itself sets a timer between a mouseup and its click.
function onRelease() {
  action.timed = tookTimer() || action.timed;
  addEventListener('click', tookTimer, { capture: true, once: true });
}

export function begin() {
  addEventListener('mouseup', onRelease, { once: true });
  observe(document);
  addEventListener('beforeunload', onLeave, true);
  const timed = page.acting && action.timed;
  if (!page.acting) {
    restyled.clear();
    forgetOldNoise();
    Object.assign(action, { signs: new Set(busySigns(false)), loads: false });
  }
  page.acting = true;
  Object.assign(action, { timer: nextTimer(), frame: nextFrame(), changes: page.changes, timed, animations: new Set(document.getAnimations()) });
  action.drawn = action.bare = action.leaving = action.opens = action.chooses = false;
}

/** Whether the page has set a timer since this was last asked. */
function tookTimer() {
  const before = action.timer;
  action.timer = nextTimer();
  if (action.timer > before + 1) action.timedAt = performance.now();
  return action.timer > before + 1;
}

/** Whether the page has set a timer during the action. */
export function hasTimer() {
  action.timed = tookTimer() || action.timed;
  return page.acting && action.timed;
}

/** Waits for `start`'s callback, or `ms`, without counting its own timer as the page's. @param {number} ms @param {(done: () => void) => void} start */
function until(ms, start) {
  return new Promise((resolve) => {
    action.timer++;
    const timer = setTimeout(() => resolve(false), ms);
    start(() => {
      clearTimeout(timer);
      resolve(true);
    });
  });
}

export const nextTask = () =>
  new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(0);
  });

export const nextPaint = () => until(50, (done) => requestAnimationFrame(done));
export const pause = (/** @type {number} */ ms) => until(ms, () => {});
export const nextChange = (/** @type {number} */ ms) => until(ms, (done) => (page.onChange = done));

/** Waits for the end of an animation that carries an element, or a press and its release could land on two. @param {Element} el */
export async function standStill(el) {
  const carries = (/** @type {any} */ { effect, playState }) =>
    playState === 'running' && effect?.target && !effect.pseudoElement && effect.target !== el && holds(effect.target, el) &&
    effect.getComputedTiming().endTime < 2000 && effect.getKeyframes().some((/** @type {object} */ frame) => Object.keys(frame).some((name) => MOVES.test(name)));
  const moving = document.getAnimations().filter(carries);
  if (moving.length) await until(600, (done) => void Promise.allSettled(moving.map((one) => one.finished)).then(done));
}

/** Whether something that is in the way now may soon not be. */
export function isBusy() {
  const moving = document.getAnimations().some((one) => one.playState === 'running' && Number(one.effect?.getComputedTiming().endTime) < 2000);
  return moving || (page.acting && action.timed) || performance.now() - page.changedAt < 300;
}

/** Whether the page has begun to ask for patience, with a spinner or the like. */
export const asksToWait = () => busySigns(action.loads).some((sign) => !action.signs.has(sign));

/** Waits while frames, animations and quick timers go on changing the page. A timer's delay cannot be read. @param {number} ms */
async function comeToRest(ms) {
  const end = performance.now() + ms;
  let mayGoOn = action.timed;
  while (!action.leaving && performance.now() < end) {
    const before = page.changes;
    if (nextFrame() > action.frame + 1) await nextPaint();
    action.frame = nextFrame();
    const moving = document.getAnimations().filter((one) => !action.animations.has(one) && movesContent(one));
    if (moving.length) await until(end - performance.now(), (done) => void Promise.allSettled(moving.map((one) => one.finished)).then(done));
    const timed = tookTimer();
    action.timed ||= timed;
    if (page.changes === before && (mayGoOn || timed || moving.length)) await nextChange(GRACE_MS);
    if (page.changes === before && !moving.length) return;
    mayGoOn = true;
    await nextTask();
  }
}

/** Returns once what the action set going in the page has run. @param {boolean} patient also wait for timers and frames */
export async function quiet(patient) {
  await nextTask();
  action.timed = tookTimer() || action.timed;
  const waits = patient && !action.leaving;
  if (waits && action.bare) await nextChange(550);
  if (waits && !action.drawn) await comeToRest(action.loads ? 300 : 1100);
  const { leaving, opens, chooses } = action;
  action.leaving = action.opens = action.chooses = action.drawn = action.bare = false;
  if (patient) removeEventListener('beforeunload', onLeave, true);
  return { chooses, leaving, opens: opens && !chooses, busy: waits && !leaving && asksToWait() };
}

/** After a look that showed no effect: waits for a change, and gives whether one came. @param {number} ms */
export async function awaitEffect(ms) {
  page.acting = true;
  return page.changedSinceLook || (await nextChange(ms));
}

/** Whether the page has styles or frames to come, without which a look would be wrong. */
function lacksParts() {
  const sheets = /** @type {any[]} */ ([...document.querySelectorAll('link[rel=stylesheet]')]);
  return sheets.some((link) => !link.sheet && !link.disabled && matchMedia(link.media || 'all').matches) || Boolean(document.querySelector('iframe:not([loading=lazy]),frame'));
}

/** Waits for a new document to be parsed, and briefly for its load event, which images may hold up. @param {number} ms */
export async function ready(ms) {
  const scripted = nextTimer() > 1;
  if (document.readyState === 'loading') await until(ms, (done) => document.addEventListener('DOMContentLoaded', done));
  if (document.readyState === 'loading') return false;
  const hasForm = () => document.querySelector('form:has(button,[type=submit]) input[type=password]')?.checkVisibility();
  const isBare = () => document.getElementsByTagName('*').length < 200 && squeeze(document.body?.innerText).length < 40 && !hasForm();
  for (let waits = 0; document.readyState === 'interactive' && waits < 20 && (!waits || lacksParts() || isBare()); waits++) {
    await until(GRACE_MS, (done) => addEventListener('load', done));
  }
  page.acting = false;
  begin();
  // A page that shows next to nothing and has set a timer is probably about to draw itself.
  const bare = isBare();
  action.timed = action.bare = bare && document.scripts.length > 0 && (scripted || action.timer > 4);
  // One that shows its content is not held up for the timers of its start, which most pages set.
  Object.assign(action, { drawn: !bare, loads: true, beganBare: bare, signs: new Set() });
  return true;
}
