// The list that a walk makes: elements, and the runs of text between them.

import { noisy } from './changes.js';
import { identify } from './nodes.js';
import { isMonospace, struck } from './styled_text.js';
import { squeeze } from './text.js';

/** @typedef {import('./place.js').Place} Place */
/** @typedef {{ first: Node, last: Node, text: string, style: CSSStyleDeclaration, at: Place }} Run */

const SHORT = 80; // characters; a longer text is not joined to the one beside it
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
    /** @type {Run | null} */
    this.run = null;
    /** @type {any[]} */
    this.asides = [];
    /** Where the last text ended. @type {{ box: DOMRect, style: CSSStyleDeclaration } | null} */
    this.lineEnd = null;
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

  /** @param {any} item @param {boolean} isAside it does not break the line that it is in, but follows that */
  add(item, isAside = false) {
    if (isAside && this.run) return void this.asides.push(item);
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
    this.run ??= { first: source, last: source, text: '', style, at };
    this.run.text += this.separator + (isBlank ? '' : this.prefix) + text;
    this.separator = '';
    if (isBlank) return;
    this.prefix = '';
    this.run.last = source;
  }

  addSpace() {
    if (this.run) this.separator ||= ' ';
  }

  /** @param {boolean} followsEmpty */
  startCell(followsEmpty) {
    if (this.run || followsEmpty) this.separator = `${this.separator.trimEnd()} | `;
  }

  endRun() {
    this.listRun();
    if (this.asides.length) this.items.push(...this.asides.splice(0));
  }

  listRun() {
    const { run } = this;
    this.run = null;
    this.separator = '';
    const name = run && finished(run.text);
    if (!run || !name) return;
    const box = this.boxAround(run.first);
    if (box.right + scrollX < -900 && parseFloat(run.style.textIndent) < -900) return;
    const place = this.placeOf(box, run.at);
    const end = name.length < SHORT ? { box: run.last === run.first ? box : this.boxAround(run.last), style: run.style } : null;
    const joint = end && this.jointTo(box, run.style, name, place.depth);
    this.lineEnd = end;
    if (joint) this.items[this.items.length - 1].name += joint + name;
    else this.items.push({ id: identify(run.first), role: 'text', name, ...place, ...this.factsOf(run, name, box) });
    if (noisy.size && noisy.has(run.first.parentElement)) this.items[this.items.length - 1].ticks = true;
  }

  /** @param {Node} source a text, or an element for the text that CSS draws in it */
  boxAround(source) {
    if (source.nodeType !== 3) return /** @type {Element} */ (source).getBoundingClientRect();
    this.range.selectNodeContents(source);
    return this.range.getBoundingClientRect();
  }

  /** What joins a text to the one before, if a person reads them as one line. @param {DOMRect} box @param {CSSStyleDeclaration} style @param {string} text @param {number} depth */
  jointTo(box, style, text, depth) {
    const [last, end] = [this.items.at(-1), this.lineEnd];
    if (!end || last?.role !== 'text' || last.depth !== depth || last.name.length > 4 * SHORT) return '';
    const [gap, height] = [box.left - end.box.right, Math.min(box.height, end.box.height)];
    const overlap = Math.min(box.bottom, end.box.bottom) - Math.max(box.top, end.box.top);
    if (gap < -1 || !(overlap > height * 0.6) || Math.max(box.height, end.box.height) > height * 3) return '';
    const areFigures = /\d$/.test(last.name) && /^\d/.test(text);
    if (areFigures && gap < 4 && parseFloat(style.fontSize) < 0.85 * parseFloat(end.style.fontSize)) return '^';
    return gap < height * (text.length < 3 ? 1.5 : 0.8) && !areFigures ? ' ' : ' | ';
  }

  /** @param {Run} run @param {string} name @param {DOMRect} box */
  factsOf({ first, style }, name, box) {
    const piece = first.nodeType === 3 ? undefined : this.drawnBy.has(first) ? -2 : -1;
    if (piece) this.drawnBy.add(first);
    const code = (name.length < 8 && /^[^\p{L}\p{N}|]+$/u.test(name) && isMonospace(style)) || undefined;
    return { piece, code, top: this.withTops ? box.top : undefined };
  }
}
