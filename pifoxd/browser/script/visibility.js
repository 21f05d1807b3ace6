// What a person can see. Snapshots, names and reading all go by this.

import { words } from './text.js';
import { childrenOf, elementsIn, parentOf } from './tree.js';

/** Elements whose content is never drawn. */
export const UNSEEN = words('script style noscript template head link meta datalist defs title desc');

/** @typedef {'shown' | 'absent' | 'transparent' | 'collapsed' | 'offscreen'} Sight */

/**
 * Whether an element is shown, or how it is kept out of sight with all that it holds.
 * @param {any} el @param {CSSStyleDeclaration} style @param {string} display that style's, which is costly to read again
 * @returns {Sight}
 */
export function sightOf(el, style, display) {
  if (display === 'none') return 'absent';
  if (display === 'contents') return 'shown';
  const isInline = display === 'inline'; // So it is in the flow, and clips nothing.
  const isLifted = !isInline && /absolute|fixed/.test(style.position);
  if (!isInline && style.contentVisibility === 'hidden') return 'absent';
  if (style.opacity === '0' && !isFadingIn(style, isLifted)) return isLifted && Number(style.zIndex) < 0 && el.firstElementChild ? 'absent' : 'transparent';
  const clips = (!isInline || el.localName === 'img') && style.overflowY !== 'visible' && style.overflowX !== 'visible';
  if (!(isLifted || clips) || !(el instanceof HTMLElement || el.ownerDocument !== document)) return 'shown';
  if (el === el.ownerDocument.body || el === el.ownerDocument.documentElement) return 'shown';
  const box = el.getBoundingClientRect();
  if (!box.width && !box.height && !el.getClientRects().length) return 'shown'; // It is not laid out yet.
  if (clips && (box.width <= 1 || box.height <= 1) && !holdsEscaping(el, style.position === 'static', 4)) return 'collapsed';
  if (isLifted && clipsAll(style)) return 'collapsed';
  if (isLifted && isSlidAway(el, style, box)) return 'offscreen';
  return isLifted && Math.min(box.right + scrollX, box.bottom + scrollY) < -900 && !isScrolledAway(el) ? 'offscreen' : 'shown';
}

/** What fades in on scrolling is transparent until then, but stays in the flow and has a transition or a shift.
 * @param {CSSStyleDeclaration} style @param {boolean} isLifted */
function isFadingIn(style, isLifted) {
  if (style.animationName !== 'none') return true;
  return !isLifted && style.pointerEvents !== 'none' && (style.transitionDuration !== '0s' || style.transform !== 'none');
}

/** @param {CSSStyleDeclaration} style */
export const clipsAll = (style) => /^rect\((\dpx,? ?){4}\)$/.test(style.clip) || /^inset\((50|100)%/.test(style.clipPath);

/** A closed drawer waits beside the window, where no scrolling reaches it. @param {any} el @param {CSSStyleDeclaration} style @param {DOMRect} box */
function isSlidAway(el, style, box) {
  const isBeside = box.width > 20 && box.height > 20 && (box.right <= 0 || box.left >= innerWidth || box.bottom <= 0 || box.top >= innerHeight);
  return isBeside && style.position === 'fixed' && !el.offsetParent && !isScrolledAway(el);
}

/** Whether something in an element is placed by what is around that, and so is not clipped. @param {Element} el @param {boolean} isStatic @param {number} depth @returns {boolean} */
function holdsEscaping(el, isStatic, depth) {
  return elementsIn(el).slice(0, 20).some((child) => {
    const { position } = getComputedStyle(child);
    if (position === 'fixed') return true;
    const { height } = child.getBoundingClientRect();
    if (position === 'absolute') return isStatic && height > 1;
    return depth > 1 && height === 0 && holdsEscaping(child, isStatic && position === 'static', depth - 1);
  });
}

/** Whether it is far from the view only because a pane around it has been scrolled. @param {Element} el */
function isScrolledAway(el) {
  let up = parentOf(el);
  while (up && up !== document.scrollingElement && !up.scrollTop && !up.scrollLeft) up = parentOf(up);
  return Boolean(up) && up !== document.scrollingElement;
}

/** Whether the text nodes of an element that is in sight are drawn. @param {CSSStyleDeclaration} style */
export const drawsText = (style) => style.visibility === 'visible' && style.fontSize !== '0px';

/** Whether an element's line breaks and spaces are drawn as they are written. @param {CSSStyleDeclaration} style */
export const keepsLines = (style) => /^(pre|break-spaces)/.test(style.whiteSpace);

/** The children that are drawn now. A closed `details` draws only its summary. @param {any} el @returns {any[]} */
export const drawnChildren = (el) => (el.localName === 'details' && !el.open ? [...el.querySelectorAll(':scope > summary')] : childrenOf(el));

/** Whether an element has a box that input could reach, even if it is transparent. @param {Element} el */
export function isShown(el) {
  if (!el.checkVisibility({ visibilityProperty: true, checkVisibilityCSS: true })) {
    return getComputedStyle(el).display === 'contents' && elementsIn(el).some((child) => child.checkVisibility());
  }
  return [el, ...elementsIn(el)].some((part) => {
    const { width, height } = part.getBoundingClientRect();
    return width > 0 && height > 0;
  });
}

/** Whether an element lies over the page, and not in its flow. @param {any} el */
export function isFloating(el) {
  for (let up = el, hops = 0; up && hops < 5; up = parentOf(up), hops++) if (/absolute|fixed/.test(getComputedStyle(up).position)) return true;
  return false;
}
