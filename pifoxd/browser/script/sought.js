// Which rows of a long list or table a search can pass over, as they cannot have its words.
import { pseudoText } from './styled_text.js';

const LONG = 300; // children
// These show more than their own text and attributes, or say where the other rows are.
const TELLING = 'iframe,slot,h1,h2,h3,h4,h5,h6,[role=heading],[aria-labelledby],select';

export class Sought {
  /** @param {string[]} words in lower case */
  constructor(words) {
    this.words = words;
    /** Whether CSS draws text in an element, by its tag and classes. @type {Map<string, boolean>} */
    this.drawn = new Map();
    /** @type {Map<Element, Set<Element> | null>} */
    this.keptRows = new Map();
  }

  /** @param {Element} el */
  canPass(el) {
    const list = el.parentElement;
    if (!list) return false;
    if (!this.keptRows.has(list)) this.keptRows.set(list, list.localName !== 'ol' && list.childElementCount > LONG ? this.rowsOf(list) : null);
    return this.keptRows.get(list)?.has(el) === false;
  }

  /** Those that may match, with their neighbours, and the first few. @param {Element} list */
  rowsOf(list) {
    const rows = [...list.children];
    const kept = new Set(rows.slice(0, 3));
    rows.forEach((row, at) => {
      if (this.mayMatch(row)) for (const near of rows.slice(Math.max(at - 1, 0), at + 2)) kept.add(near);
    });
    return kept;
  }

  /** @param {Element} row */
  mayMatch(row) {
    let text = row.textContent;
    const walker = document.createTreeWalker(row, NodeFilter.SHOW_ELEMENT);
    for (let el = /** @type {any} */ (row); el; el = walker.nextNode()) {
      if (el.shadowRoot || this.drawsText(el)) return true;
      if (el.hasAttributes()) for (const name of el.getAttributeNames()) text += ` ${el.getAttribute(name)}`;
      if (el.value) text += ` ${el.value}`;
    }
    text = text.toLowerCase();
    return this.words.every((word) => text.includes(word)) || row.matches(TELLING) || Boolean(row.querySelector(TELLING));
  }

  /** @param {Element} el */
  drawsText(el) {
    const kind = `${el.localName} ${el.getAttribute('class')}`;
    if (!this.drawn.has(kind)) this.drawn.set(kind, Boolean(pseudoText(el, '::before') || pseudoText(el, '::after')));
    return this.drawn.get(kind);
  }
}
