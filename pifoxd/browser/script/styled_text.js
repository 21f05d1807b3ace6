// What styles add to an element's text, or change in its meaning. Snapshots, names and reading all go by this.

import { cache } from './cache.js';

const WORTH_SHOWING = /[\p{L}\p{N}\p{Sc}+\-−%✓✔✗✘★☆]/u;
const CONTENT_PARTS = /"((?:[^"\\]|\\.)*)"|attr\(([\w-]+)\)|\w+\([^)]*\)| \/ .*/gs;

/** The text that CSS draws before or after an element's own. Icons and ornaments are left out. @param {Element} el @param {'::before' | '::after'} which */
export function pseudoText(el, which) {
  const style = getComputedStyle(el, which);
  const { content } = style;
  if (content === 'none' || content === '""' || content === 'normal') return '';
  let text = '';
  for (const [, literal, attribute] of content.matchAll(CONTENT_PARTS)) {
    text += attribute ? (el.getAttribute(attribute) ?? '') : (literal ?? '').replace(/\\[0-9a-f]+ ?/g, ' ').replace(/\\(.)/g, '$1');
  }
  if (!WORTH_SHOWING.test(text) || /icon|symbol|awesome|glyph/i.test(style.fontFamily.split(',')[0])) return '';
  if (style.display === 'none' || style.visibility !== 'visible' || style.opacity === '0' || style.fontSize === '0px') return '';
  if (style.height === '0px' || style.transform.startsWith('matrix(0, 0, 0, 0')) return '';
  return style.display === 'inline' && style.marginLeft === '0px' && style.marginRight === '0px' ? text : ` ${text} `;
}

/** The sign that keeps raised or lowered figures from reading as part of the number before. @param {any} el @param {CSSStyleDeclaration} style */
export function raisedMark(el, style) {
  const text = el.firstChild?.data;
  if (el.localName === 'sup') return /^\s*([-−+]?\d|\p{L}\s*$)/u.test(el.textContent) ? '^' : '';
  if (!text || text.length > 6 || !/^[-−+]?\d+\s*$/.test(text)) return '';
  const before = el.previousSibling;
  if (style.verticalAlign === 'super') return '^';
  if (!/\d$/.test(before?.textContent ?? '')) return '';
  if (el.localName === 'sub' || style.verticalAlign === 'sub') return '_';
  const beside = getComputedStyle(before.nodeType === 1 ? before : el.parentElement ?? el);
  return parseFloat(style.fontSize) < 0.85 * parseFloat(beside.fontSize) ? '^' : '';
}

/** @param {CSSStyleDeclaration} style */
export const isStruck = (style) => style.textDecorationLine.includes('line-through');

/** @param {string} text */
export const struck = (text) => text.replace(/\S(.*\S)?/s, '~~$&~~');

/** @param {CSSStyleDeclaration} style */
export const isMonospace = (style) => /mono|courier|consol|menlo/i.test(style.fontFamily);

/** An element's own text with what styles add to it. @param {any} el @param {CSSStyleDeclaration} style @param {string} own */
export function asStyled(el, style, own) {
  const text = pseudoText(el, '::before') + own + pseudoText(el, '::after');
  return raisedMark(el, style) + (isStruck(style) ? struck(text.replaceAll('~~', '')) : text);
}

/** The number that is drawn before an item of a numbered list, or ''. @param {any} el @param {CSSStyleDeclaration} style */
export function ordinalOf(el, style) {
  const list = el.parentElement;
  if (list?.localName !== 'ol' || style.listStyleType !== 'decimal') return '';
  const ordinals = (cache.ordinals ??= new Map());
  if (!ordinals.has(el)) {
    const members = [...list.children].filter((member) => getComputedStyle(member).display === 'list-item');
    let next = list.reversed && !list.hasAttribute('start') ? members.length : list.start;
    for (const member of members) {
      ordinals.set(member, member.hasAttribute('value') ? member.value : next);
      next = Number(ordinals.get(member)) + (list.reversed ? -1 : 1);
    }
  }
  return `${ordinals.get(el)}. `;
}
