// An editor's text, line by line as it is drawn.
import { drawnChildren, keepsLines, UNSEEN } from './visibility.js';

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
    for (const child of drawnChildren(el)) {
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
      } else if (child.nodeType === 1 && !UNSEEN.has(child.localName)) {
        const inner = getComputedStyle(child);
        const isAid = child.contentEditable === 'false' && (child.ariaHidden === 'true' || inner.pointerEvents === 'none');
        if (inner.display === 'none' || inner.visibility === 'hidden' || isAid) continue;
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
