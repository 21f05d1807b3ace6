// The order in which a person reads an element's children, where that is not the order of the markup.
import { drawnChildren } from './visibility.js';

/** @param {any} el */
const isPlaced = (el) => el?.nodeType === 1 && /(^|[; ])top:|translate/.test(el.getAttribute('style') ?? '');

/** @param {any} el @param {CSSStyleDeclaration} style @param {string} display @returns {any[]} */
export function inOrderSeen(el, style, display) {
  const children = drawnChildren(el);
  if (children.length < 2 || display === 'inline') return children;
  const isPacked = display.endsWith('flex') || display.endsWith('grid');
  const isElement = (/** @type {Node} */ child) => child.nodeType === 1;
  // Editors and virtual lists reuse their lines, and place each by script.
  if (isPlaced(children.find(isElement)) && isPlaced(children.findLast(isElement))) {
    const lines = children.filter(isElement);
    if (lines.every((line) => isPlaced(line) && getComputedStyle(line).position === 'absolute')) return byPlace(children, lines);
  }
  if (!isPacked) return children;
  const ranked = children.map((child) => ({ child, rank: isElement(child) ? Number(getComputedStyle(child).order) : 0 }));
  const ordered = ranked.sort((a, b) => a.rank - b.rank).map(({ child }) => child);
  return display.endsWith('flex') && style.flexDirection.endsWith('reverse') ? ordered.reverse() : ordered;
}

/** @param {any[]} children @param {Element[]} lines */
function byPlace(children, lines) {
  const placed = lines.map((line) => ({ line, box: line.getBoundingClientRect() }));
  placed.sort((a, b) => Math.round(a.box.top - b.box.top) || a.box.left - b.box.left);
  return [...children.filter((child) => child.nodeType === 3), ...placed.map(({ line }) => line)];
}
