// Text into and out of editors, by the clipboard's events. The clipboard itself is never touched: it is shared.

import { page } from './changes.js';
import { hostOf } from './concealed.js';
import { admitsInput } from './guard.js';
import { editorText, linesOf } from './lines.js';
import { node } from './nodes.js';
import { portionOfEditable } from './portion.js';
import { nextTask, pause } from './settle.js';
import { focused, holds } from './tree.js';
import { keepsLines } from './visibility.js';

/** @param {string} type @param {Record<string, string>} data */
function sendClipboardEvent(type, data) {
  const event = new ClipboardEvent(type, { bubbles: true, cancelable: true, composed: true, clipboardData: new DataTransfer() });
  // Firefox shows a page only the data that was set in the page's own name.
  const { setData } = (/** @type {any} */ (window).wrappedJSObject ?? window).DataTransfer.prototype;
  for (const [format, text] of Object.entries(data)) setData.call(event.clipboardData, format, text);
  focused().dispatchEvent(event);
  return event;
}

/** One paragraph for each line. @param {string} text @param {string} tag @param {string} style */
function markupFor(text, tag, style) {
  const escaped = text.replace(/&/g, '&amp;').replace(/</g, '&lt;');
  return escaped.split('\n').map((line) => `<${tag}${style && /^\s|\s\s|\t|\s$/.test(line) ? style : ''}>${line || '<br>'}</${tag}>`).join('');
}

const KEEP_SPACES = ' style="white-space:pre-wrap"';

/** Offers text to the focused editor, and gives whether that took it. @param {string} text @param {boolean} asMarkup @param {number} patience in waits of 20 ms */
export async function paste(text, asMarkup, patience = 50) {
  await nextTask(); // It learns of a new selection by an event.
  if (!admitsInput()) return false;
  const drawn = hostOf(focused()) ?? focused();
  const [before, textBefore] = [page.changes, drawn.textContent];
  const event = sendClipboardEvent('paste', { 'text/plain': text, ...(asMarkup && { 'text/html': markupFor(text, 'p', KEEP_SPACES) }) });
  await nextTask();
  // Some editors take it a moment later, and drop it if the selection has changed by then.
  for (let waits = 0; event.defaultPrevented && drawn.textContent === textBefore && waits < patience; waits++) await pause(20);
  return event.defaultPrevented || page.changes > before;
}

/** Puts lines into an element that is only editable, as the browser's own edit. @param {number} id @param {string} text */
export function insertLines(id, text) {
  const el = node(id);
  if (!admitsInput()) return;
  const isPlain = el.contentEditable === 'plaintext-only';
  const tag = el.firstElementChild?.localName === 'p' ? 'p' : 'div';
  const markup = isPlain ? text.replace(/&/g, '&amp;').replace(/</g, '&lt;') : markupFor(text, tag, keepsLines(getComputedStyle(el)) ? '' : KEEP_SPACES);
  document.execCommand('insertHTML', false, markup);
}

/** What the focused editor would copy, or null if it leaves that to the browser. */
export async function copied() {
  await nextTask();
  const event = sendClipboardEvent('copy', {});
  if (event.defaultPrevented) return event.clipboardData?.getData('text/plain') ?? null;
  const { value, selectionStart, selectionEnd } = focused();
  return value?.slice(selectionStart, selectionEnd) || null;
}

/** Puts the caret in an editable element. Gives whether the editor's own key should select its text. @param {number} id */
export function enterEditor(id) {
  const el = node(id);
  const selection = getSelection();
  // Where all is selected already, or nothing is there, an editor of blocks would select its other blocks.
  if (!el.isContentEditable || !selection) return true;
  if (!selection.isCollapsed) selection.collapseToEnd();
  return !el.parentElement?.isContentEditable && Boolean(el.textContent.replace(/[\s\u200b\ufeff]/g, ''));
}

/** Selects an editable element's text or its end, unless the editor's own key has. @param {number} id @param {boolean} onlyEnd @param {boolean} wasAsked */
export function selectInEditor(id, onlyEnd, wasAsked) {
  const [el, selection] = [node(id), getSelection()];
  if (!el.isContentEditable || !selection) return;
  const isInside = holds(el, selection.anchorNode) && holds(el, selection.focusNode);
  if (wasAsked && (onlyEnd ? el.getRootNode() !== document || isInside : !selection.isCollapsed && isInside)) return;
  if (!linesOf(el) && isInside) return;
  selection.selectAllChildren(el);
  if (onlyEnd) selection.collapseToEnd();
}

/** The text that is drawn for an editor. @param {number} id */
export function drawnIn(id) {
  const el = node(id);
  return el?.isConnected ? editorText(el) : null;
}

export const drawsPart = (/** @type {number} */ id) => Boolean(portionOfEditable(node(id)));
