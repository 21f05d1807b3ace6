// The list that a walk makes: elements, and the runs of text between them.
import { identify } from './nodes.js';
import { squeeze } from './text.js';
import { keepsLines } from './visibility.js';

export class Listing {
  constructor() {
    /** @type {any[]} */
    this.items = [];
    /** @type {{ first: Node, text: string, exact: boolean, depth: number, old: boolean } | null} */
    this.run = null;
    /** What goes before the next text of the run. */
    this.separator = '';
    this.range = document.createRange();
    this.height = innerHeight;
    this.width = innerWidth;
  }

  /** How far outside the view a box is, in pixels; above it is negative. @param {DOMRect} box */
  away(box) {
    return Math.round(box.bottom < 0 ? box.bottom - 1 : Math.max(0, box.top - this.height, box.left - this.width, -box.right));
  }

  /** @param {any} item */
  add(item) {
    this.endRun();
    this.items.push(item);
  }

  /** @param {Text} text @param {CSSStyleDeclaration} style its parent's @param {{ depth: number, old: boolean }} at */
  addText(text, style, { depth, old }) {
    const isBlank = !text.data.trim();
    if (isBlank && (!this.run || this.separator)) return;
    this.run ??= { first: text, text: '', exact: keepsLines(style), depth, old };
    this.run.text += this.separator + text.data;
    this.separator = '';
  }

  addSpace() {
    if (this.run) this.separator ||= ' ';
  }

  /** @param {Element} cell */
  startCell(cell) {
    if (this.run || cell.previousElementSibling?.hasChildNodes() === false) this.separator = `${this.separator.trimEnd()} | `;
  }

  endRun() {
    const { run } = this;
    const name = run && (run.exact ? run.text.replace(/^\n+|\s+$/g, '') : squeeze(run.text));
    if (run && name) {
      this.range.selectNodeContents(run.first);
      const away = this.away(this.range.getBoundingClientRect());
      this.items.push({ id: identify(run.first), role: 'text', name, depth: run.depth, old: run.old, away });
    }
    this.run = null;
    this.separator = '';
  }
}
