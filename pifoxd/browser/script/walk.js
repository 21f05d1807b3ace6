// The walk through the drawn tree that lists its text and its controls.

import { observe } from './changes.js';
import { hostOf, isCarrier } from './concealed.js';
import { checkedOf, describe, labelsOffered, valueIn } from './describe.js';
import { isBrief, isCellRole, partsOfRow } from './grids.js';
import { codeLines, isGutter, isLineNumber } from './lines.js';
import { Listing } from './listing.js';
import { hintOf, textOf } from './names.js';
import { identify, idOf, node } from './nodes.js';
import { inOrderSeen } from './order.js';
import { pictureOf } from './pixels.js';
import { LEAVES, roleAt, STYLED_INPUTS, withinListed, withinPlain, withinRegion, withinSight } from './place.js';
import { portionOfCode, portionOfEditable, portionOfPane, portionOfSet } from './portion.js';
import { noteIfTool } from './redrawn.js';
import { FIELDS, isPermalink, isSecret, kindOf } from './roles.js';
import { isStruck, ordinalOf, pseudoText, raisedMark } from './styled_text.js';
import { clip, squeeze, words } from './text.js';
import { HEADINGS, labelsOf } from './tree.js';
import { drawnChildren, drawsText, isShown, UNSEEN } from './visibility.js';

/** @typedef {import('./place.js').Place} Place */

const SETS = words('grid treegrid table listbox menu scrollable');
const STACK_FRAME = /^\s*at .*:\d+:\d+\)?$/;
const SMALLEST_PICTURE = 40; // pixels; a smaller image with no name is an ornament

export class Walk {
  /**
   * @param {import('./lazy.js').Laziness | null} laziness
   * @param {{ marks?: Set<number>, opened?: number, sought?: import('./sought.js').Sought, onlyText?: boolean }} options with `onlyText`, a control is only its text or value
   */
  constructor(laziness, { marks, opened, sought, onlyText }) {
    this.sought = sought;
    this.laziness = laziness;
    this.marks = marks?.size ? marks : null;
    this.opened = opened ? node(opened) : null;
    this.onlyText = onlyText;
    this.listing = new Listing(Boolean(onlyText));
    /** The controls, by all that a line shows of them. @type {Map<string, [any, any][]>} */
    this.twins = new Map();
    /** Elements that another line has covered already. @type {Set<Element>} */
    this.covered = new Set();
    /** What editors draw, whose text is their input's value. @type {Set<Element>} */
    this.hosts = new Set();
    this.portions = 0;
  }

  /** @param {Element} root */
  itemsIn(root) {
    this.visit(root, { depth: 0 });
    this.listing.endRun();
    return this.listing.items;
  }

  /** @param {any} el @param {Place} outer */
  visit(el, outer) {
    if (this.sought?.canPass(el)) return;
    const id = this.marks && idOf.get(el);
    const isMarked = id && this.marks?.has(id);
    if (isMarked) this.listing.add({ id, role: 'mark', name: '', depth: outer.depth });
    if (!UNSEEN.has(el.localName) && !isPermalink(el) && !this.covered.has(el)) this.visitDrawn(el, outer);
    if (isMarked) this.listing.add({ id: -id, role: 'mark', name: '', depth: outer.depth });
  }

  /** @param {any} el @param {Place} outer */
  visitDrawn(el, outer) {
    const { listing } = this;
    const [tag, style] = [el.localName, getComputedStyle(el)];
    const { display } = style;
    // A styled checkbox or upload hides the real input behind its label.
    const label = tag === 'input' && STYLED_INPUTS.has(el.type) && labelsOf(el).find(isShown);
    if ((!label && display === 'none') || (LEAVES.has(tag) && isCarrier(el))) return;
    const given = el.getAttribute('role');
    const isCell = display === 'table-cell' || (isCellRole(given) && el.closest('[role=row],tr'));
    const isLine = tag === 'br' || !(isCell || display.startsWith('inline') || display === 'contents');
    const isBlock = isLine && !outer.flat;
    if (isBlock && tag === 'br' && this.onlyText && !listing.run) listing.add({ id: 0, role: 'text', name: '' });
    if (isBlock) listing.endRun();
    else if (isCell) listing.startCell(!listing.run && isBlank(el.previousElementSibling));
    else if (display !== 'inline' || isLine) listing.addSpace();

    const isPane = isBlock && tag !== 'body' && tag !== 'html';
    let at = isPane ? this.enterOrSkip(el, outer) : outer;
    if (at && !label) at = withinSight(el, style, display, at, Boolean(this.laziness?.wanted.has(el)));
    if (!at || (isPane && el.getAttribute('aria-hidden') === 'true' && isGutter(el))) return;
    if (isPane) at = withinRegion(el, given, at);
    if (isCell && isBrief(el)) at = { ...at, flat: true };
    const role = style.visibility === 'visible' || label ? this.roleFor(el, style, at, isPane, Boolean(isCell)) : '';
    const item = role && this.list(el, role, label || el, style, at);
    if (LEAVES.has(tag) || (role && !item) || (role === 'textbox' && (el.isContentEditable || el.editContext))) return;

    const { reach } = listing;
    const portions = this.portions;
    if (role === 'scrollable') listing.reach = { top: Infinity, bottom: -Infinity };
    this.visitContent(el, style, display, item ? withinListed(el, item, at) : this.onlyText ? at : withinPlain(el, at));
    if (isBlock || (role && !(at.flat && at.unseen))) listing.endRun();
    else if (display !== 'inline') listing.addSpace();
    if (role === 'scrollable' && portions === this.portions && !el.closest('[aria-rowcount]')) this.notePortion(item, portionOfPane(el, listing.reach));
    if (role === 'scrollable') listing.reach = reach;
  }

  /** @param {any} el @param {CSSStyleDeclaration} style @param {string} display @param {Place} outer */
  visitContent(el, style, display, outer) {
    const { listing } = this;
    if (el.shadowRoot) observe(el.shadowRoot);
    if (el.localName === 'pre' && !this.onlyText && this.listStack(el, style, outer)) return;
    const at = el.firstChild && !outer.struck && isStruck(style) ? { ...outer, struck: true } : outer;
    let showsText = at.mute || at.unseen ? false : undefined;
    const addText = (/** @type {string} */ text, /** @type {Node} */ source) => {
      if (text && (showsText ??= drawsText(style))) listing.addText(text, source, style, at);
    };
    if (showsText !== false) {
      listing.prefix ||= display === 'list-item' ? ordinalOf(el, style) : listing.run ? raisedMark(el, style) : '';
      addText(pseudoText(el, '::before'), el);
    }
    for (const child of this.childrenSeen(el, style, display)) {
      if (child.nodeType === 1) this.visit(child, at);
      else if (child.nodeType === 3) addText(child.data, child);
    }
    if (showsText !== false) addText(pseudoText(el, '::after'), el);
    if (display === 'list-item') listing.prefix = '';
  }

  /** @param {any} el @param {CSSStyleDeclaration} style @param {string} display */
  childrenSeen(el, style, display) {
    if (el.localName === 'tr' || el.getAttribute('role') !== 'row') return inOrderSeen(el, style, display);
    const parts = partsOfRow(el);
    for (const part of parts) this.covered.add(part);
    const children = parts.flatMap((part) => drawnChildren(part));
    return children.every((child) => child.ariaColIndex) ? children.sort((a, b) => a.ariaColIndex - b.ariaColIndex) : children;
  }

  /** @param {any} el @param {CSSStyleDeclaration} style @param {Place} at @param {boolean} isPane @param {boolean} isCell */
  roleFor(el, style, at, isPane, isCell) {
    if (this.onlyText) {
      const text = el.matches('input,select,textarea') && !at.unseen && !isSecret(el) && (checkedOf(el) === null ? valueIn(el, 'textbox') : checkedOf(el) ? '[x]' : '[ ]');
      if (text) this.listing.addText(` ${text} `, el, style, at);
      return '';
    }
    if (isCell && this.opened && partsOfRow(this.opened).some((part) => part.contains(el))) return 'generic';
    const role = roleAt(el, style, at, isPane);
    // An editor's own canvases and scroll bars say nothing.
    return (role === 'canvas' || role === 'scrollable') && [...this.hosts].some((host) => host.contains(el)) ? '' : role;
  }

  /** Null for an element that is listed only as a part to expand. @param {Element} el @param {Place} at @returns {Place | null} */
  enterOrSkip(el, at) {
    const { laziness, listing } = this;
    if (!laziness?.isOn || at.whole || at.mute) {
      laziness?.pass(el);
      return at;
    }
    const box = el.getBoundingClientRect();
    if (!laziness.shouldSkip(el, box)) return { ...at, ...laziness.enter(el, Boolean(at.old)) };
    const place = listing.placeOf(box, { ...at, old: laziness.skip(el) || at.old });
    const heading = el.matches(HEADINGS) ? el : el.querySelector(HEADINGS);
    const last = listing.items.at(-1);
    if (heading || last?.role !== 'more' || last.depth !== at.depth) {
      const name = clip(squeeze(textOf(heading ?? el)), 60);
      listing.add({ id: identify(el), role: 'more', name, ...place, state: heading ? 'heading' : '' });
    }
    return null;
  }

  /**
   * Lists an element that has a role, and gives its item. Null if it shows nothing.
   * @param {any} el @param {string} role @param {Element} shape what is drawn for it @param {CSSStyleDeclaration} style @param {Place} at
   */
  list(el, role, shape, style, at) {
    const host = FIELDS.has(role) && hostOf(el);
    const box = (host || shape).getBoundingClientRect();
    if (role === 'iframe' && (box.width < 5 || box.height < 5)) return null;
    const item = describe(el, role);
    if (role === 'img' && at.inControl && Math.max(box.width, box.height) <= SMALLEST_PICTURE) return null;
    if (role === 'img' && !item.name) {
      if (el.hasAttribute('alt') || at.inControl || Math.min(box.width, box.height * 2) < SMALLEST_PICTURE || box.height * box.width < 2000) return null;
      Object.assign(item, { acts: true, hint: hintOf(el) });
    }
    if ((item.acts || role === 'img') && takesNoRoom(el, item, box, style)) return null;
    this.listing.add(Object.assign(item, this.listing.placeOf(box, at)), at.flat && at.unseen);
    if (role === 'scrollable') Object.assign(item, { acts: true, hint: item.name ? '' : hintOf(el) });
    if (role === 'iframe' && el.loading === 'lazy' && item.away) item.state = 'unloaded';
    if (role === 'combobox' || el.localName === 'select') item.options = labelsOffered(el, role);
    if (role === 'link') item.url = el.href?.baseVal ?? el.href;
    if (role === 'canvas' && !item.away) item.picture = pictureOf(el);
    if (el.matches('[aria-modal=true],:modal')) item.state = `${item.state ?? ''} modal`.trim();
    if (role === 'textbox' && el.isContentEditable) this.notePortion(item, portionOfEditable(el));
    else if (host && kindOf(el) === 'proxy') this.coverEditor(item, el, host);
    else if (SETS.has(role)) this.notePortion(item, portionOfSet(el));
    if (item.acts && role !== 'row') {
      noteIfTool(el);
      const key = `${role} ${item.name} ${item.hint}`;
      if (!this.twins.has(key)) this.twins.set(key, []);
      this.twins.get(key)?.push([item, el]);
    }
    return item;
  }

  /** @param {any} item @param {Element} input @param {Element} host */
  coverEditor(item, input, host) {
    this.hosts.add(host);
    this.notePortion(item, portionOfCode(input));
    for (const line of codeLines(host)) this.covered.add(line);
    for (const number of host.querySelectorAll('div')) if (isLineNumber(number)) this.covered.add(number);
  }

  /** @param {any} item @param {import('./portion.js').Portion | null} portion */
  notePortion(item, portion) {
    if (!portion || ![portion.first, portion.last, portion.total].every(Number.isSafeInteger)) return;
    Object.assign(item, { portion, acts: true });
    this.portions++;
  }

  /** Lists a stack trace as its message and first frame. False for other text. @param {any} el @param {CSSStyleDeclaration} style @param {Place} at */
  listStack(el, style, at) {
    const lines = at.unseen || at.mute || !el.textContent.includes('at ') ? [] : el.textContent.trim().split('\n');
    const first = lines.findIndex((/** @type {string} */ line) => STACK_FRAME.test(line));
    const frames = lines.slice(first + 1);
    if (first < 0 || frames.length < 4 || !frames.every((/** @type {string} */ line) => /^\s*at /.test(line))) return false;
    const item = { ...describe(el, 'generic'), role: 'stack', hint: '', value: lines.slice(0, first + 1).join('\n') };
    const portion = { unit: 'frames', first: 1, last: 1, total: frames.length + 1 };
    if (drawsText(style)) this.listing.add({ ...item, name: '', portion, ...this.listing.placeOf(el.getBoundingClientRect(), at) });
    return true;
  }
}

/** @param {Element | null} cell */
const isBlank = (cell) => Boolean(cell && !cell.textContent?.trim() && !cell.querySelector('input,button,a,img,select,[role]'));

/** @param {any} el @param {{ name: string }} item @param {DOMRect} box @param {CSSStyleDeclaration} style */
function takesNoRoom(el, item, box, style) {
  const isEmpty = item.name ? !box.width && !box.height : !box.width || !box.height;
  if (!isEmpty || el.firstElementChild || style.display === 'contents') return false;
  // An icon has no width until its file has come.
  return !style.content.startsWith('url(') && el.complete !== false;
}
