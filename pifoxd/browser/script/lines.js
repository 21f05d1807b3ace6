// An editor's text, line by line as it is drawn.

import { hostOf } from './concealed.js';
import { inOrderSeen } from './order.js';
import { keepsLines, UNSEEN } from './visibility.js';

/** @param {any} root */
export function linesOf(root) {
  /** @type {string[]} */
  const lines = [];
  /** The line so far, or null at the start of a block. @type {string | null} */
  let line = null;
  const endLine = () => {
    if (line !== null) lines.push(line);
    line = null;
  };
  const visit = (/** @type {any} */ el, /** @type {CSSStyleDeclaration} */ style) => {
    for (const child of inOrderSeen(el, style, style.display)) {
      if (child.nodeType === 3) {
        const text = keepsLines(style) ? child.data : child.data.replace(/[ \t\n]+/g, ' ');
        if (!keepsLines(style) && text === ' ' && line === null) continue;
        const [first, ...rest] = text.split('\n');
        if (text) line = (line ?? '') + first;
        for (const next of rest) {
          lines.push(line ?? '');
          line = next || null;
        }
      } else if (child.localName === 'br') {
        lines.push(line ?? '');
        line = null;
      } else if (child.nodeType === 1 && !UNSEEN.has(child.localName) && child.localName !== 'textarea') {
        const inner = getComputedStyle(child);
        const isAid = child.contentEditable === 'false' && (child.ariaHidden === 'true' || inner.pointerEvents === 'none');
        if (inner.display === 'none' || inner.visibility === 'hidden' || isAid || (!root.isContentEditable && isLineNumber(child))) continue;
        const isBlock = !inner.display.startsWith('inline') && inner.display !== 'contents';
        if (isBlock) endLine();
        visit(child, inner);
        if (isBlock) endLine();
      }
    }
  };
  visit(root, getComputedStyle(root));
  endLine();
  return lines.join('\n').replace(/[\u200b\ufeff]/g, '');
}

/** Room that an editor leaves for text that it has not drawn. @param {any} el */
export function isGap(el) {
  if (el.textContent || el.childElementCount || el.matches('img,br,hr,iframe,video')) return false;
  return (el.offsetHeight > 40 || el.offsetWidth > 1000) && /height|width/.test(el.getAttribute('style') ?? '');
}

/** @param {any} el */
export function isLineNumber(el) {
  return el.childElementCount < 3 && !el.querySelector('div:not(:empty)') && /^\d{1,7}$/.test(el.textContent) && el.offsetWidth < 90 && getComputedStyle(el).position === 'absolute';
}

/** Whether an element that is kept from screen readers is a column of line numbers. @param {any} el */
export function isGutter(el) {
  if (!/^[\d\s]{2,9000}$/.test(el.textContent.replace(/[^\p{L}\p{N}\s]/gu, ''))) return false;
  const numbers = (el.innerText?.match(/^\d+$/gm) ?? []).map(Number);
  const isColumn = numbers.length >= (el.offsetWidth < 120 ? 2 : 3) && el.offsetHeight >= numbers.length * 12;
  return isColumn && numbers.every((/** @type {number} */ number, /** @type {number} */ at) => !at || number > numbers[at - 1]);
}

/** The elements that hold the lines of an editor which draws its own text, from the top down. @param {any} host @returns {any[]} */
export function codeLines(host) {
  const isDrawn = (/** @type {any} */ el) => !el.matches('textarea,[role=textbox],[role=listbox],[role=alert],[role=dialog],[role=tooltip],style') && el.checkVisibility({ visibilityProperty: true, opacityProperty: true }) && el.getBoundingClientRect().height > 2;
  const frame = host.getBoundingClientRect();
  const isNumbers = (/** @type {any} */ el) => /^[\d\s]+$/.test(el.textContent) && el.getBoundingClientRect().right < frame.left + 100;
  const holdsLayers = (/** @type {any} */ el) => !el.getBoundingClientRect().height && el.childElementCount && el.checkVisibility() && getComputedStyle(el).overflowY === 'visible';
  for (let sheet = host; ; ) {
    const style = getComputedStyle(sheet);
    const children = inOrderSeen(sheet, style, style.display).filter((el) => el.nodeType === 1 && (isDrawn(el) || holdsLayers(el)));
    const worded = children.filter((el) => el.textContent && !isNumbers(el));
    const size = (/** @type {any} */ el) => el.offsetWidth * Math.min(el.offsetHeight, frame.height) + el.textContent.length;
    const [main] = [...worded].sort((a, b) => size(b) - size(a));
    if (!main || getComputedStyle(main).display.startsWith('inline')) return sheet === host && !main ? [] : [sheet];
    const box = main.getBoundingClientRect();
    const isStacked = (/** @type {any} */ el) => {
      const other = el.getBoundingClientRect();
      const isApart = other.top >= box.bottom - 1 || other.bottom <= box.top + 1;
      return isApart && other.height > 2 && other.left === box.left && (worded.includes(el) || el.className === main.className);
    };
    if (children.some(isStacked)) return children.filter(isDrawn);
    sheet = main;
  }
}

/** The text that an editor draws. @param {any} el its editable element, or its concealed input */
export function editorText(el) {
  const host = !el.isContentEditable && hostOf(el);
  return host ? codeLines(host).map(linesOf).join('\n') : linesOf(el);
}
