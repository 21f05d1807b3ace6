// Signs by which a page tells a person to wait, and animations that are worth waiting for.
import { touched } from './changes.js';
import { isShown } from './visibility.js';

const MARKED = '[aria-busy=true],[role=progressbar]:not([aria-valuenow]),progress:indeterminate';
const WAITING = 'loading|saving|sending|searching|submitting|processing|uploading|connecting|signing in|please wait';
const SAYS_WAIT = new RegExp(`^\\s*(${WAITING})(( [\\w-]+){0,3} ?(…|\\.\\.\\.))?\\s*$`, 'i');

/** @param {any} el */
function isInSight(el) {
  if (!el?.isConnected || !el.checkVisibility({ visibilityProperty: true, opacityProperty: true }) || !isShown(el)) return false;
  const { top, bottom, width, height } = el.getBoundingClientRect();
  return bottom > 0 && top < innerHeight && width > 1 && height > 1;
}

/** A spinner turns, and a skeleton is an empty box that shimmers. @param {any} animation */
function isSpinner({ effect, playState }) {
  const timing = effect?.getComputedTiming();
  if (playState !== 'running' || timing?.iterations !== Infinity || timing.duration > 2500 || /\S/.test(effect.target?.textContent ?? 'x')) return false;
  const { width, height } = effect.target.getBoundingClientRect();
  const turns = effect.getKeyframes().some((/** @type {any} */ frame) => frame.rotate || frame.transform?.includes('rotate'));
  return turns ? Math.max(width, height) < 200 : width > 60 && height < 300 && width > height * 2 && effect.target.localName !== 'img';
}

/** A progress bar that keeps its place for later. @param {Element} el */
export const isIdleBar = (el) =>
  el.matches('[role=progressbar]:not([aria-valuenow],[aria-busy=true],progress)') && !el.shadowRoot && !el.textContent?.trim() && !el.querySelector('img') && !el.getAnimations({ subtree: true }).length;

/** The elements that ask for patience now. @param {boolean} inWholePage look for such words everywhere, not only in what has changed */
export function busySigns(inWholePage) {
  const spinners = document.getAnimations().filter(isSpinner).map((/** @type {any} */ animation) => animation.effect.target);
  const candidates = inWholePage ? [...document.querySelectorAll('body :is(div,p,span,td)')].slice(0, 300) : [...touched];
  const saysWait = (/** @type {any} */ el) => el?.childElementCount < 4 && SAYS_WAIT.test(el.textContent) && !el.closest('a,li,h1,h2,h3,[contenteditable],[role=option]');
  const marked = [...document.querySelectorAll(MARKED)].filter((el) => !isIdleBar(el));
  return [...marked, ...spinners, ...candidates.filter(saysWait)].filter(isInSight);
}

/** Whether an animation soon ends, and brings words or controls into sight or out of it. @param {any} animation */
export function movesContent({ effect, playState }) {
  const el = effect?.target;
  if (playState !== 'running' || !el || effect.pseudoElement || !(effect.getComputedTiming().endTime <= 1000)) return false;
  if (el.matches('label,legend,button,a,[role=button],[role=tooltip]') || el.closest('button,label') || !/\S/.test(el.textContent)) return false;
  const moves = /^(opacity|visibility|display|transform|scale|translate|(max)?(height|width)|left|right|top|bottom|gridTemplateRows)$/i;
  return effect.getKeyframes().some((/** @type {object} */ frame) => Object.keys(frame).some((name) => moves.test(name)));
}
