// Scrolling.
import { node } from './nodes.js';
import { DIALOGS } from './roles.js';
import { begin, nextPaint } from './settle.js';
import { elementAt, parentOf } from './tree.js';

/** Scrolls an element, or else what a person would mean. @param {number | null} id @param {number} dx @param {number} dy */
export async function scrollPane(id, dx, dy) {
  const root = document.scrollingElement ?? document.documentElement;
  const roomy = (/** @type {Element} */ el) => (dy ? el.scrollHeight > el.clientHeight + 1 : el.scrollWidth > el.clientWidth + 1);
  const scrolls = (/** @type {Element} */ el) => roomy(el) && /auto|scroll/.test(getComputedStyle(el)[dy ? 'overflowY' : 'overflowX']);
  let el = id ? node(id) : elementAt(innerWidth / 2, innerHeight / 2);
  const inner = id || !roomy(root) || el?.closest(DIALOGS);
  while (el && !(inner && scrolls(el))) el = parentOf(el);
  el ??= root;
  begin();
  const position = () => Math.round(dy ? el.scrollTop : el.scrollLeft);
  const from = position();
  el.scrollBy({ left: dx, top: dy, behavior: 'instant' });
  await nextPaint();
  await nextPaint();
  const end = dy ? el.scrollHeight - el.clientHeight : el.scrollWidth - el.clientWidth;
  return { moved: Math.abs(position() - from), at: position(), end, x: innerWidth / 2, y: innerHeight / 2 };
}
