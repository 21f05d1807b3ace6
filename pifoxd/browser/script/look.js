// Lists what a page shows, in document order. The daemon turns the list into a snapshot.
import { noisy, observe, page, touched } from './changes.js';
import { hostOf, isCarrier, isProxy } from './concealed.js';
import { contextOf, isCitation, rowOf, settingOf } from './context.js';
import { describe } from './describe.js';
import { title } from './document.js';
import { Laziness } from './lazy.js';
import { Listing } from './listing.js';
import { hintOf, nameOf, textOf } from './names.js';
import { DOC, identify, idOf } from './nodes.js';
import { CONTROLS, FIELDS, hoverPointers, isPermalink, LABELLED_BY_CONTENT, NESTED, roleOf } from './roles.js';
import { clip, squeeze, words } from './text.js';
import { HEADINGS, labelsOf } from './tree.js';
import { drawnChildren, drawsText, isShown, sightOf, UNSEEN } from './visibility.js';

const LEAVES = words('input select textarea iframe frame img video audio progress meter');
const PRESSED = words('button clickable checkbox switch');
const STYLED_INPUTS = words('checkbox radio file');

/**
 * Where a walk is. `mute`: the text here is in a name already. `unseen`: it is out of sight, though a control
 * among it may still take input. `whole` and `old` are those of `Laziness`.
 * @typedef {{ depth: number, mute: boolean, unseen: boolean, inControl: boolean, whole: boolean, old: boolean }} Place
 */

/**
 * @param {{ lazy: boolean, afresh: boolean, marks: number[] }} options `marks` are nodes whose place in the
 *   list is wanted even if they show nothing. `afresh` forgets what earlier lazy walks entered.
 */
export function look({ lazy, afresh, marks }) {
  const walk = new Walk(new Laziness(lazy, afresh), new Set(marks));
  const top = { depth: 0, mute: false, unseen: false, inControl: false, whole: false, old: false };
  if (document.documentElement) walk.visit(document.documentElement, top);
  walk.listing.endRun();
  for (const group of walk.twins.values()) {
    tellApart(group);
    for (const [item, el] of group) if (PRESSED.has(item.role) && (item.loose || !item.context)) item.row = rowOf(el);
  }
  if (lazy) touched.clear();
  page.acting = false;
  noisy.clear();
  return { doc: DOC, url: location.href, title: title(), edited: page.edited, items: walk.listing.items };
}

/** Gives each of some controls that look alike its context. @param {[any, any][]} group each item with its element */
function tellApart(group) {
  const [{ url }, first] = group[0];
  const leads = url && !/#$|^javascript:/.test(url);
  // Links to one address do the same thing, and so do controls within one another.
  if (group.every(([, el]) => first.contains(el)) || (leads && group.every(([item]) => item.url === url))) return;
  const settings = group.map(([, el]) => settingOf(el));
  group.forEach(([item, el], at) => {
    if (leads && isCitation(el)) return;
    item.context = contextOf(el);
    item.loose = item.role !== 'link' && group.length < 20 && settings.indexOf(settings[at]) === settings.lastIndexOf(settings[at]);
  });
}

class Walk {
  /** @param {Laziness} laziness @param {Set<number>} marks */
  constructor(laziness, marks) {
    this.laziness = laziness;
    this.marks = marks;
    this.listing = new Listing();
    /** The controls, by all that a line shows of them. @type {Map<string, [any, any][]>} */
    this.twins = new Map();
  }

  /** @param {any} el @param {Place} outer */
  visit(el, outer) {
    const { listing } = this;
    const tag = el.localName;
    if (UNSEEN.has(tag) || isPermalink(el)) return;
    if (this.marks.has(idOf.get(el) ?? 0)) listing.add({ id: idOf.get(el), role: 'mark', name: '', depth: outer.depth });
    const style = getComputedStyle(el);
    const { display } = style;
    // A styled checkbox or upload hides the real input behind its label.
    const label = tag === 'input' && STYLED_INPUTS.has(el.type) && labelsOf(el).find(isShown);
    if (!label && (display === 'none' || el.hidden === 'until-found')) return;
    if (LEAVES.has(tag) && isCarrier(el)) return;
    const isBlock = tag === 'br' || !(display === 'table-cell' || display.startsWith('inline') || display === 'contents');
    if (isBlock) listing.endRun();
    else if (display === 'table-cell') listing.startCell(el);
    else if (display !== 'inline') listing.addSpace();

    const isPane = isBlock && tag !== 'body' && tag !== 'html';
    let at = isPane && this.laziness.isOn ? this.enterOrSkip(el, outer) : outer;
    if (at && !label) at = this.withSight(el, style, display, at);
    if (!at) return;
    const role = style.visibility === 'visible' || label ? roleIn(el, style, at, isPane) : '';
    const inside = role ? this.list(el, role, label || el, style, at) : withinPlain(el, at);
    if (!inside) return;

    if (el.shadowRoot) observe(el.shadowRoot);
    let showsText = inside.mute || inside.unseen ? false : undefined;
    for (const child of drawnChildren(el)) {
      if (child.nodeType === 1) this.visit(child, inside);
      else if (child.nodeType === 3 && (showsText ??= drawsText(style))) listing.addText(child, style, inside);
    }
    if (isBlock || role) listing.endRun();
    else if (display !== 'inline') listing.addSpace();
  }

  /** Null for an element that is listed only as a part to expand. @param {Element} el @param {Place} at @returns {Place | null} */
  enterOrSkip(el, at) {
    if (at.whole || at.mute) {
      this.laziness.enter(el, at.old);
      return at;
    }
    const box = el.getBoundingClientRect();
    if (!this.laziness.shouldSkip(el, box)) return { ...at, ...this.laziness.enter(el, at.old) };
    const old = this.laziness.skip(el) || at.old;
    const heading = el.matches(HEADINGS) ? el : el.querySelector(HEADINGS);
    const last = this.listing.items.at(-1);
    if (heading || last?.role !== 'more' || last.depth !== at.depth) {
      const name = clip(squeeze(textOf(heading ?? el)), 60);
      this.listing.add({ id: identify(el), role: 'more', name, depth: at.depth, old, away: this.listing.away(box), state: heading ? 'heading' : '' });
    }
    return null;
  }

  /**
   * Null if nothing in an element can be seen or worked.
   * @param {any} el @param {CSSStyleDeclaration} style @param {string} display @param {Place} at @returns {Place | null}
   */
  withSight(el, style, display, at) {
    const sight = sightOf(el, style, display);
    if (sight === 'shown') return at;
    if (sight === 'transparent' && style.pointerEvents === 'none' && !LEAVES.has(el.localName)) return null;
    const isFolded = sight === 'collapsed' && !(el.clientHeight && el.clientWidth) && !LEAVES.has(el.localName);
    const holdsProxy = isFolded && [el, el.firstElementChild].some((one) => one && isProxy(one));
    return isFolded && !holdsProxy && !this.laziness.wanted.has(el) ? null : { ...at, unseen: true };
  }

  /**
   * Lists an element that has a role. Gives the place within it, or null if that is not to be walked.
   * @param {any} el @param {string} role @param {Element} shape what is drawn for it @param {CSSStyleDeclaration} style @param {Place} at
   * @returns {Place | null}
   */
  list(el, role, shape, style, at) {
    const box = ((FIELDS.has(role) && hostOf(el)) || shape).getBoundingClientRect();
    if (role === 'iframe' && (box.width < 5 || box.height < 5)) return null;
    const item = describe(el, role);
    if (role === 'img' && !item.name) return null;
    if ((item.acts || role === 'img') && takesNoRoom(el, item, box, style)) return null;
    this.listing.add(Object.assign(item, { depth: at.depth, old: at.old, away: this.listing.away(box) }));
    if (role === 'scrollable') Object.assign(item, { acts: true, hint: item.name ? '' : hintOf(el) });
    if (role === 'iframe' && el.loading === 'lazy' && item.away) item.state = 'unloaded';
    if (role === 'link') item.url = el.href?.baseVal ?? el.href;
    if (el.matches('[aria-modal=true],:modal')) item.state = `${item.state ?? ''} modal`.trim();
    if (item.acts) {
      const key = `${role} ${item.name} ${item.hint}`;
      if (!this.twins.has(key)) this.twins.set(key, []);
      this.twins.get(key)?.push([item, el]);
    }
    if (LEAVES.has(el.localName) || (role === 'textbox' && el.isContentEditable)) return null;
    const nameSaysAll = item.name && !item.name.endsWith('…') && !el.hasAttribute('aria-labelledby') && !el.hasAttribute('aria-label');
    const mute = Boolean((LABELLED_BY_CONTENT.has(role) && nameSaysAll) || (FIELDS.has(role) && item.value));
    return { ...at, depth: at.depth + 1, mute, inControl: at.inControl || role === 'button' || role === 'link' };
  }
}

/** The role under which an element is listed at this place, or ''. @param {any} el @param {CSSStyleDeclaration} style @param {Place} at @param {boolean} isPane */
function roleIn(el, style, at, isPane) {
  let role = roleOf(el, style);
  if (role === 'clickable' && at.inControl && !el.hasAttribute('onclick') && !hoverPointers()) role = '';
  const scrolls = isPane && /auto|scroll/.test(style.overflowY) && el.scrollHeight > el.clientHeight + 4;
  if (scrolls && !CONTROLS.has(role) && !role.endsWith('dialog')) role = 'scrollable';
  if (CONTROLS.has(role)) return role;
  return at.unseen || (at.mute && !el.matches(NESTED)) ? '' : role;
}

/** The place within an element that has no role. @param {any} el @param {Place} at @returns {Place} */
function withinPlain(el, at) {
  if (at.mute) return el.matches(NESTED) ? { ...at, mute: false } : at; // That is no part of the name.
  const control = el.localName === 'label' && el.control;
  const isListed = control && (isShown(control) || STYLED_INPUTS.has(control.type));
  return isListed && nameOf(control, '') === squeeze(textOf(el)) ? { ...at, mute: true } : at;
}

/** @param {any} el @param {{ name: string }} item @param {DOMRect} box @param {CSSStyleDeclaration} style */
function takesNoRoom(el, item, box, style) {
  const isEmpty = item.name ? !box.width && !box.height : !box.width || !box.height;
  if (!isEmpty || el.firstElementChild || style.display === 'contents') return false;
  // An icon has no width until its file has come.
  return !style.content.startsWith('url(') && el.complete !== false;
}
