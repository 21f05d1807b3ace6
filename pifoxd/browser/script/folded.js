// Hidden parts that a reader could open: the panels of tabs and accordions.

import { squeeze } from './text.js';
import { elementsIn, HEADINGS } from './tree.js';
import { sightOf } from './visibility.js';

const POPUPS = 'dialog,nav,[popover],[role=menu],[role=listbox],[role=dialog],[role=alertdialog],[role=tooltip],[role=navigation]';
const OPENS_POPUP = '[aria-haspopup]:not([aria-haspopup=false]),[role=combobox],:disabled,[aria-disabled=true]';
const MOST_TABS = 30;

/** @param {Element} el */
function isHidden(el) {
  const style = getComputedStyle(el);
  return style.visibility !== 'visible' || sightOf(el, style, style.display) !== 'shown';
}

/** @param {any} el */
const isPressable = (el) => el.matches('button,summary,[onclick],[role=button],[role=tab]') || getComputedStyle(el).cursor === 'pointer';
/** @param {Element} a @param {Element} b */
const areAlike = (a, b) => a.localName === b.localName && (a.role ? a.role === b.role : [...a.classList].some((name) => b.classList.contains(name)) || a.className === b.className);

export class Folds {
  /** @param {(el: Element) => boolean} isRead whether an element has been read so far */
  constructor(isRead) {
    this.isRead = isRead;
    /** Each panel of a set of tabs, shown or not, with its tab. @type {Map<Element, Element>} */
    this.tabs = new Map();
    /** @type {Map<Node, Map<string, Element[]>>} */
    this.controls = new Map();
    this.searched = new Set();
  }

  /** Whether a reader could open this hidden element. @param {any} el @param {CSSStyleDeclaration} style */
  opens(el, style) {
    if (el.matches(POPUPS) || style.position === 'fixed') return false;
    if (el.getAttribute('hidden') === 'until-found') return true;
    const control = this.controlOf(el);
    if (el.role === 'tabpanel' || control?.role === 'tab') {
      if (!control) this.pairByOrder(el);
      return Boolean(control) || this.tabs.has(el);
    }
    if (style.position === 'absolute' || el.closest('nav,[role=navigation]')) return false;
    this.pairByOrder(el);
    return this.tabs.has(el) || Boolean(control) || followsItsHeader(el);
  }

  /** The control that names an element as its own. @param {any} el @returns {any} */
  controlOf(el) {
    const root = el.getRootNode();
    const naming = el.id ? (this.controlsIn(root).get(el.id) ?? []) : [];
    const label = el.role === 'tabpanel' && root.getElementById(el.getAttribute('aria-labelledby'));
    return [...naming, label].find((one) => one && !one.matches(OPENS_POPUP) && (this.isRead(one) || (one.checkVisibility() && !isHidden(one))));
  }

  /** @param {any} root */
  controlsIn(root) {
    let byId = this.controls.get(root);
    if (byId) return byId;
    this.controls.set(root, (byId = new Map()));
    for (const control of root.querySelectorAll('button,[aria-controls],[aria-expanded],[role=tab],a[href^="#"]')) {
      const hashes = [...control.attributes].filter(({ value }) => value[0] === '#').map(({ value }) => value.slice(1));
      for (const id of [...hashes, ...(control.getAttribute('aria-controls')?.split(/\s+/) ?? [])]) byId.set(id, byId.get(id) ?? []).get(id)?.push(control);
    }
    return byId;
  }

  /** Tabs that name no panels stand in their order, and the one whose panel is shown is marked. @param {any} el */
  pairByOrder(el) {
    const parent = el.parentElement;
    if (!parent || this.tabs.has(el) || parent.childElementCount > 3 * MOST_TABS) return;
    const panels = elementsIn(parent).filter((one) => areAlike(one, el) && !one.matches('input,label'));
    if (panels.length < 2 || panels.length > MOST_TABS || this.searched.has(panels[0])) return;
    this.searched.add(panels[0]);
    const shown = panels.filter((one) => !isHidden(one));
    if (shown.length !== 1) return;
    for (const tabs of rowsBefore(panels)) {
      const marks = tabs.map(markOf);
      const own = marks[panels.indexOf(shown[0])];
      if (tabs.length === panels.length && marks.filter((mark) => mark === own).length === 1 && tabs.every((tab) => this.isRead(tab) || tab.checkVisibility())) {
        return panels.forEach((panel, at) => this.tabs.set(panel, tabs[at]));
      }
    }
  }

  /** Adds the panels that are named by their tabs, of those that were read. @param {Iterable<Element>} read */
  pairByName(read) {
    for (const el of read) {
      const control = (el.id || el.role === 'tabpanel') && !this.tabs.has(el) && this.controlOf(el);
      if (control?.role !== 'tab' || el.contains(control)) continue;
      // Where all tabs draw into one panel, that holds the chosen one's.
      const sharing = this.controlsIn(el.getRootNode()).get(el.id) ?? [];
      this.tabs.set(el, sharing.find((one) => one.ariaSelected === 'true') ?? control);
    }
  }
}

/** How a tab shows whether it is chosen. @param {any} tab */
const markOf = (tab) => String(tab.control?.checked ?? tab.ariaSelected ?? tab.ariaPressed ?? tab.ariaCurrent ?? tab.className + tab.firstElementChild?.className);

/** The groups of controls that could be the tabs of some panels. @param {any[]} panels @returns {Generator<any[]>} */
function* rowsBefore(panels) {
  const isTab = (/** @type {any} */ el) => squeeze(el.textContent).length < 60 && (el.control?.type === 'radio' || isPressable(el) || el.querySelector('button,a[href^="#"]'));
  const isTrueTab = (/** @type {any} */ el) => isTab(el) && !el.matches('a[href]:not([href^="#"])') && !panels.some((panel) => panel.contains(el));
  for (let up = panels[0], hops = 0; up?.parentElement && hops < 3; up = up.parentElement, hops++) {
    yield elementsIn(up.parentElement).filter((el) => el.localName === 'label' && isTrueTab(el));
    const before = up.previousElementSibling;
    if (!before || before.getElementsByTagName('*').length > 20 * MOST_TABS) continue;
    for (const selector of ['[role=tab]', 'label', 'button', 'li', ':scope > *']) yield [...before.querySelectorAll(selector)].filter(isTrueTab);
  }
}

/** Whether what stands before an element is an accordion's header. @param {any} el */
function followsItsHeader(el) {
  const header = el.previousElementSibling;
  if (!header || squeeze(header.textContent).length > 300 || isHidden(header) || header.matches(OPENS_POPUP) || header.querySelector(OPENS_POPUP)) return false;
  const within = (/** @type {string} */ selector) => header.matches(selector) || Boolean(header.querySelector(selector));
  const named = [header, ...header.querySelectorAll('[aria-controls]')].map((one) => one.getAttribute('aria-controls')).find(Boolean);
  if (named) return el.contains(el.getRootNode().getElementById(named));
  if (within('[aria-expanded=false]') || /radio|checkbox/.test(header.control?.type)) return true;
  if (!(isPressable(header) || within('button,[role=button],[onclick]')) || header.matches('a[href]:not([href^="#"])')) return false;
  if (within(`dt,${HEADINGS}`)) return true;
  // A button alone says nothing of what follows it, but a row of such pairs does.
  const near = [...elementsIn(el.parentElement), ...[el.parentElement.previousElementSibling, el.parentElement.nextElementSibling].flatMap((one) => (one ? elementsIn(one) : []))];
  return Boolean(el.className) && near.some((other) => other !== el && areAlike(other, el) && other.previousElementSibling && areAlike(other.previousElementSibling, header));
}
