// Facts about the document as a whole.
import { DOC, node } from './nodes.js';
import { clip, squeeze } from './text.js';
import { isShown } from './visibility.js';

export const sizes = () => ({
  x: scrollX,
  y: scrollY,
  width: innerWidth,
  height: innerHeight,
  pageHeight: Math.max(document.scrollingElement?.scrollHeight ?? 0, innerHeight),
});

export const isThere = (/** @type {string} */ doc, /** @type {number} */ id) => doc === DOC && Boolean(node(id)) && isShown(node(id));
export const title = () => clip(squeeze(document.title), 200);

/** The browser's name for why it shows a page of its own in place of the site's, or ''. */
export function browserError() {
  if (location.protocol === 'chrome-error:') return document.querySelector('.error-code')?.textContent || 'failed';
  return /^about:\w+\?e=(\w+)/.exec(document.documentURI)?.[1] ?? '';
}

export const hasFrames = () => Boolean(document.querySelector('iframe,frame'));

/** The decimal mark of the page's language. */
export function decimalMark() {
  try {
    return (1.5).toLocaleString(document.documentElement.lang || 'en').includes(',') ? ',' : '.';
  } catch {
    return '.';
  }
}

/** Whether the page would ask before it is left. Its handlers run, so this is only for a page that is about to close. */
export function asksToStay() {
  const event = document.createEvent('BeforeUnloadEvent');
  event.initEvent('beforeunload', false, true);
  return Boolean(navigator.userActivation?.hasBeenActive) && (!dispatchEvent(event) || Boolean(event.returnValue));
}
