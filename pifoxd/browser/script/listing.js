// The list that a walk makes: elements, and the runs of text between them.
import { noisy } from './changes.js';
import { identify } from './nodes.js';
import { isMonospace, struck } from './styled_text.js';
import { squeeze } from './text.js';

/** @typedef {import('./place.js').Place} Place */

// These stand in a run for white space that is drawn as it is written.
const [SPACE, TAB, BREAK] = ['\ufdd0', '\ufdd1', '\ufdd2'];

/** @param {string} text @param {CSSStyleDeclaration} style */
function keepDrawnSpace(text, style) {
  if (!/^\s|\s\s|[\n\t\xa0]/.test(text)) return text;
  const mode = style.whiteSpace;
  if (mode === 'pre-line') return text.replace(/\s*?\n[^\S\n]*/g, BREAK);
  if (/^(pre|break-spaces)/.test(mode)) return text.replace(/[ \xa0]/g, SPACE).replaceAll('\t', TAB).replaceAll('\n', BREAK);
  return text.includes('\xa0') && isMonospace(style) ? text.replaceAll('\xa0', SPACE) : text;
}

/** @param {string} run */
function finished(run) {
  const text = squeeze(run.replace(/[\u200b\ufeff\xad]|~~~~/g, '')).replaceAll('~~ ~~', ' ');
  if (!/[\ufdd0-\ufdd2]/.test(text)) return text;
  return text.replaceAll(SPACE, ' ').replaceAll(TAB, '\t').replaceAll(BREAK, '\n').replace(/^\s*\n|^ (?=\S)/, '').trimEnd();
}

export class Listing {
  /** @param {boolean} withTops each line says where it is */
  constructor(withTops) {
    this.withTops = withTops;
    /** @type {any[]} */
    this.items = [];
    /** @type {{ first: Node, text: string, style: CSSStyleDeclaration, at: Place } | null} */
    this.run = null;
    /** What goes before the next text of the run. */
    this.separator = '';
    /** What goes before the next text, unless an element comes first. */
    this.prefix = '';
    /** Elements whose CSS text has begun a line. Each may begin two. */
    this.drawnBy = new Set();
    this.range = document.createRange();
    this.height = innerHeight;
    this.width = innerWidth;
    /** How far up and down the things that were listed reach. */
    this.reach = { top: Infinity, bottom: -Infinity };
  }

  /** Where a box is. `away` is how far outside the view, in pixels, and negative above it. @param {DOMRect} box @param {Place} at */
  placeOf(box, { depth, old, furniture }) {
    this.reach.top = Math.min(this.reach.top, box.top);
    this.reach.bottom = Math.max(this.reach.bottom, box.bottom);
    const away = Math.round(box.bottom < 0 ? box.bottom - 1 : Math.max(0, box.top - this.height, box.left - this.width, -box.right));
    return { depth, away, old: old || undefined, furniture: furniture || undefined };
  }

  /** @param {any} item */
  add(item) {
    this.endRun();
    this.prefix = '';
    this.items.push(item);
  }

  /** @param {string} data @param {Node} source @param {CSSStyleDeclaration} style @param {Place} at */
  addText(data, source, style, at) {
    const isBlank = !data.trim();
    if (isBlank && !this.run && data.startsWith('\n')) return;
    const text = keepDrawnSpace(at.struck ? struck(data) : data, style);
    if (!text.trim() && (!this.run || this.separator)) return;
    this.run ??= { first: source, text: '', style, at };
    this.run.text += this.separator + (isBlank ? '' : this.prefix) + text;
    this.separator = '';
    if (!isBlank) this.prefix = '';
  }

  addSpace() {
    if (this.run) this.separator ||= ' ';
  }

  /** @param {boolean} followsEmpty */
  startCell(followsEmpty) {
    if (this.run || followsEmpty) this.separator = `${this.separator.trimEnd()} | `;
  }

  endRun() {
    const { run } = this;
    this.run = null;
    this.separator = '';
    const name = run && finished(run.text);
    if (!run || !name) return;
    const isText = run.first.nodeType === 3;
    if (isText) this.range.selectNodeContents(run.first);
    const box = (isText ? this.range : /** @type {Element} */ (run.first)).getBoundingClientRect();
    if (box.right + scrollX < -900 && parseFloat(run.style.textIndent) < -900) return;
    const item = { id: identify(run.first), role: 'text', name, ...this.placeOf(box, run.at) };
    if (!isText) Object.assign(item, { piece: this.drawnBy.has(run.first) ? -2 : -1 });
    if (!isText) this.drawnBy.add(run.first);
    if (this.withTops) Object.assign(item, { top: box.top });
    if (name.length < 8 && !/[\p{L}\p{N}]/u.test(name) && isMonospace(run.style)) Object.assign(item, { code: true });
    if (noisy.size && noisy.has(run.first.parentElement)) Object.assign(item, { ticks: true });
    this.items.push(item);
  }
}
