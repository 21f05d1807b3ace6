// Waits in the page for what an action set going.
import { observe, page } from './changes.js';
import { squeeze } from './text.js';

/** What is known of the action under way. */
export const action = { timer: 0, frame: 0, changes: 0, timed: false, drawn: false, leaving: false, opens: false, chooses: false, animations: new Set() };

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
  page.acting = true;
  Object.assign(action, { timer: nextTimer(), frame: nextFrame(), changes: page.changes, timed, animations: new Set(document.getAnimations()) });
  action.drawn = action.leaving = action.opens = action.chooses = false;
}

/** Whether the page has set a timer since this was last asked. */
function tookTimer() {
  const before = action.timer;
  action.timer = nextTimer();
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

/** Short animations that the action began and that bring something into sight. */
function reveals() {
  return document.getAnimations().filter((/** @type {any} */ animation) => {
    const ends = animation.effect?.getComputedTiming().endTime <= 600 && animation.playState === 'running';
    return ends && !action.animations.has(animation) && /visibility|opacity|height|display/.test(animation.transitionProperty ?? '');
  });
}

/** Whether something that is in the way now may soon not be. */
export function isBusy() {
  const moving = document.getAnimations().some((one) => one.playState === 'running' && Number(one.effect?.getComputedTiming().endTime) < 2000);
  return moving || (page.acting && action.timed) || performance.now() - page.changedAt < 300;
}

/** Returns once what the action set going in the page has run. @param {boolean} patient also wait for timers and frames */
export async function quiet(patient) {
  await nextTask();
  for (let round = 0; round < 4 && !action.leaving; round++) {
    const before = page.changes;
    const timed = tookTimer();
    action.timed ||= timed;
    if (!patient || action.drawn) break;
    if (nextFrame() > action.frame + 1) await nextPaint();
    action.frame = nextFrame();
    // A timer's delay cannot be read. Wait for its effect, a little longer if nothing has changed yet.
    if (action.timed && page.changes === before) await nextChange(page.changes > action.changes ? 400 : 550);
    action.timed = false;
    if (page.changes === before) break;
    await nextTask();
  }
  const revealing = patient && !action.leaving && page.changes > action.changes ? reveals() : [];
  if (revealing.length) await until(600, (done) => void Promise.allSettled(revealing.map((one) => one.finished)).then(done));
  const { leaving, opens, chooses } = action;
  action.leaving = action.opens = action.chooses = action.drawn = false;
  if (patient) removeEventListener('beforeunload', onLeave, true);
  return { chooses, leaving, opens: opens && !chooses };
}

/** Waits for a new document to be parsed, and briefly for its load event. @param {number} ms */
export async function ready(ms) {
  const scripted = nextTimer() > 1;
  if (document.readyState === 'loading') await until(ms, (done) => document.addEventListener('DOMContentLoaded', done));
  if (document.readyState === 'interactive') await until(500, (done) => addEventListener('load', done));
  if (document.readyState === 'loading') return false;
  begin();
  // A page that shows next to nothing and has set a timer is probably about to draw itself.
  const bare = document.getElementsByTagName('*').length < 200 && squeeze(document.body?.innerText).length < 40;
  action.timed = bare && document.scripts.length > 0 && (scripted || action.timer > 4);
  // One that shows its content is not held up for the timers of its start, which most pages set.
  action.drawn = !bare;
  return true;
}
