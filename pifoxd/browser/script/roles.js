// What kind of thing an element is, and whether a person could click it.

import { cache } from './cache.js';
import { isProxy } from './concealed.js';
import { isCellRole, isWorkedRow } from './grids.js';
import { words } from './text.js';
import { HEADINGS, parentOf } from './tree.js';

export const FIELDS = words('textbox searchbox combobox spinbutton slider');
export const LABELLED_BY_CONTENT = words(
  'button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option treeitem clickable heading',
);

export const CONTROLS = new Set([...FIELDS, ...LABELLED_BY_CONTENT, 'listbox', 'file', 'canvas', 'video', 'audio']);
CONTROLS.delete('heading');

export const GROUPS = words(
  'dialog alertdialog alert status navigation search form group radiogroup region row listitem table grid treegrid ' +
    'menu menubar tablist tabpanel toolbar tree tooltip banner contentinfo complementary main article',
);

/** @type {Record<string, string>} */
const TAG_ROLES = Object.assign(Object.create(null), {
  button: 'button', summary: 'button', textarea: 'textbox', img: 'img', iframe: 'iframe', frame: 'iframe',
  h1: 'heading', h2: 'heading', h3: 'heading', h4: 'heading', h5: 'heading', h6: 'heading',
  dialog: 'dialog', nav: 'navigation', form: 'form', fieldset: 'group', tr: 'row', li: 'listitem', table: 'table',
  main: 'main', aside: 'complementary', article: 'article', canvas: 'canvas', video: 'video', audio: 'audio',
  progress: 'progressbar', meter: 'progressbar',
});

/** @type {Record<string, string>} */
const INPUT_ROLES = {
  button: 'button', submit: 'button', reset: 'button', image: 'button', checkbox: 'checkbox', radio: 'radio',
  range: 'slider', number: 'spinbutton', search: 'searchbox', file: 'file',
};

export const POPUPS = 'dialog[open],[role=dialog],[role=alertdialog],[role=menu],[role=listbox]';
const POINTERS = words('pointer move grab');

/** What an element holds that is no part of its name. */
export const NESTED = '[role=group],[role=menu],[role=tree],[role=listbox],li > ul';

export const DIALOGS = 'dialog[open],[role=dialog],[role=alertdialog],[aria-modal=true],[role=alert],[role=status]';
/** @type {WeakMap<CSSStyleSheet, string[]>} */
const hoverRules = new WeakMap();

/** A selector for what gets a pointer cursor only under the mouse. */
export function hoverPointers() {
  return (cache.hover ??= [...document.styleSheets]
    .flatMap((sheet) => {
      if (!hoverRules.has(sheet)) {
        let rules = /** @type {any[]} */ ([]);
        try {
          rules = [...sheet.cssRules];
        } catch {
          // A sheet from another origin is closed to us.
        }
        const hovers = rules.filter((rule) => rule.selectorText?.includes(':hover') && POINTERS.has(rule.style.cursor));
        const selectors = hovers.flatMap((rule) => rule.selectorText.split(/,(?![^(]*\))/));
        const plain = selectors.map((selector) => selector.replace(/(?<=[\w\])]):hover/g, ''));
        hoverRules.set(sheet, plain.filter((selector) => CSS.supports(`selector(${selector})`)));
      }
      return hoverRules.get(sheet);
    })
    .join(','));
}

/** The role that markup gives, or ''. @param {any} el */
export function declaredRole(el) {
  const tag = el.localName;
  const given = el.getAttribute('role')?.trim().split(' ')[0];
  if (given === 'menu' && el.tabIndex >= 0 && el.matches('[aria-expanded],[aria-haspopup]')) return 'button'; // It opens the menu.
  if (given && (CONTROLS.has(given) || GROUPS.has(given) || /^(heading|img|progressbar)$/.test(given))) return given;
  if (tag === 'a') return el.hasAttribute('href') ? 'link' : '';
  if (tag === 'input') return INPUT_ROLES[el.type] ?? 'textbox';
  if (tag === 'select') return el.multiple || el.size > 1 ? 'listbox' : 'combobox';
  if (el.isContentEditable && !el.parentElement?.isContentEditable) return 'textbox';
  return given === 'presentation' || given === 'none' ? '' : (TAG_ROLES[tag] ?? '');
}

/** Drag libraries turn off touch scrolling on their handles. @param {any} el @param {CSSStyleDeclaration} style */
export const drags = (el, style) =>
  el.getAttribute('draggable') === 'true' ||
  (style.touchAction === 'none' && !style.cursor.endsWith('resize') && Math.min(el.clientWidth || 9, el.clientHeight || 9) > 8 && el.clientWidth * el.clientHeight < (innerWidth * innerHeight) / 4);

/** An icon in a clickable row, such as a mail's star, inherits the row's cursor but has its own action. @param {any} el */
function isRowIcon(el) {
  if (el.localName !== 'svg' && (el.hasChildNodes() || el instanceof SVGElement)) return false;
  const { width, height } = el.getBoundingClientRect();
  const awaited = !width && getComputedStyle(el).content.startsWith('url('); // It has no size until its file has come.
  if ((Math.min(width, height) < 8 && !awaited) || Math.max(width, height) > 32 || el.closest('[aria-hidden=true],label')) return false;
  let row = el;
  for (let up = parentOf(el); up && getComputedStyle(up).cursor === 'pointer'; up = parentOf(up)) {
    if (CONTROLS.has(declaredRole((row = up))) || (up.matches('[onclick]') && !up.textContent.trim())) return false;
  }
  // Beside a single label, an icon is only its picture.
  return /\S\s*[\n\t]\s*\S/.test(row.innerText ?? '');
}

/** The sign beside a heading that links to that heading. @param {any} el */
export function isPermalink(el) {
  if (el.localName !== 'a' || !/^#./.test(el.getAttribute('href') ?? '') || /[\p{L}\p{N}]/u.test(el.textContent)) return false;
  const heading = el.closest(`${HEADINGS},dt`) ?? el.parentElement?.querySelector(`:scope > :is(${HEADINGS})`);
  const target = document.getElementById(el.getAttribute('href').slice(1));
  return Boolean(heading) && (el.id.endsWith(el.hash.slice(1)) || [el, heading, heading.parentElement].includes(target));
}

/** @param {any} el @param {CSSStyleDeclaration} style @returns {boolean} */
function looksClickable(el, style) {
  const tag = el.localName;
  if (el === document.body || el === document.documentElement || (tag === 'label' && el.control)) return false;
  // A list that takes clicks takes them for its items.
  if (tag === 'ul' && el.firstElementChild) return false;
  const list = tag === 'li' && el.parentElement?.localName === 'ul' && !el.parentElement.role && el.parentElement;
  if (list && (invitesClicks(list, getComputedStyle(list)) || (style.cursor === 'pointer' && list.matches('li > ul')))) return true;
  // A link that a script runs, and a choice in a pop-up grid such as a calendar.
  const scripted = tag === 'a' && (el.title || el.className) && !el.name;
  const choice = (tag === 'td' || el.role === 'gridcell') && el.hasAttribute('tabindex') && el.closest('dialog,[role=dialog]');
  if ((scripted || choice) && el.textContent.trim()) return true;
  // One cell of a grid has the focus for all of them.
  if (isCellRole(el.role) && !POINTERS.has(style.cursor) && !el.hasAttribute('aria-sort')) return false;
  return invitesClicks(el, style) || takesFocusInTurn(el) || isNamedIcon(el);
}

/** In a list that arrow keys move through, only one member at a time is a tab stop. @param {any} el */
function takesFocusInTurn(el) {
  if (el.getAttribute('tabindex') !== '-1' || el.matches(`${HEADINGS},[role=row],tr,section,article,pre`) || !el.textContent.trim()) return false;
  const member = el.closest('li,[role=listitem]') ?? el;
  if (member.offsetHeight > 120 || el.querySelector('a[href],button,input')) return false;
  const isStop = (/** @type {Element} */ other) => other.localName === el.localName && (member !== el || other.parentElement === el.parentElement);
  return [...(member.parentElement?.querySelectorAll('[tabindex="0"]') ?? [])].some(isStop);
}

/** An icon with a title of its own in a tab or a row, such as the one that closes it. @param {any} el */
function isNamedIcon(el) {
  if (!el.hasAttribute('title') || el.textContent.trim() || el.localName === 'img' || el.querySelector('a,button,input,img')) return false;
  const { width, height } = el.getBoundingClientRect();
  const holder = parentOf(el)?.closest('a[href],button,[role=button],[role=tab],[role=treeitem],[role=option],li');
  return Math.min(width, height) >= 8 && Math.max(width, height) <= 40 && Boolean(holder?.matches('[role=tab],[role=treeitem],[role=option],li'));
}

/** @param {any} el @param {CSSStyleDeclaration} style */
function invitesClicks(el, style) {
  if (el.hasAttribute('onclick') || (drags(el, style) && style.pointerEvents !== 'none')) return true;
  const hover = hoverPointers();
  if (hover && el.matches(hover)) return true;
  if (POINTERS.has(style.cursor)) {
    const parent = parentOf(el);
    // The cursor is inherited. A parent that has one only under the mouse must not change this.
    return getComputedStyle(parent).cursor !== style.cursor || isRowIcon(el);
  }
  if (!el.hasAttribute('tabindex') || el.tabIndex < 0) return false;
  // A bar that takes the focus does so for its controls.
  return el.clientHeight >= 150 || !el.querySelector('a[href],button,[role=button]');
}

/** @param {any} el @param {CSSStyleDeclaration} style */
export function roleOf(el, style) {
  const role = declaredRole(el);
  if (CONTROLS.has(role) || /^(iframe|dialog|tabpanel|menu|menubar|tree|grid|region|main)$/.test(role)) return role;
  if (role === 'row' && isWorkedRow(el)) return role;
  return looksClickable(el, style) ? 'clickable' : role;
}

/** How an element takes a value: one of the daemon's `Kind`. @param {any} el */
export function kindOf(el) {
  if (el.localName === 'select') return 'select';
  if (isProxy(el)) return el.ariaMultiLine === 'false' ? 'terminal' : 'proxy';
  if (el.localName === 'textarea') return 'field';
  if (el.localName !== 'input') {
    if (el.role === 'slider') return 'slider';
    if (el.role === 'spinbutton') return el.isContentEditable ? 'segment' : 'slider';
    return el.isContentEditable || el.editContext ? 'editor' : 'other';
  }
  if (/^(date|time|datetime-local|month|week|range|color)$/.test(el.type)) return 'stepped';
  return el.type === 'file' ? 'file' : FIELDS.has(INPUT_ROLES[el.type] ?? 'textbox') ? 'field' : 'other';
}

const secret = new WeakSet();

/** For a field in which a person types. @param {Element} el */
export const makeSecret = (el) => secret.add(el);

/** Once a password field, always one: "show password" only changes the type. @param {any} el */
export function isSecret(el) {
  if (el.type === 'password' || /password/.test(el.getAttribute('autocomplete') ?? '')) secret.add(el);
  return secret.has(el);
}
