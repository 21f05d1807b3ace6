// An element's name, and for one that has none, a hint.

import { cache } from './cache.js';
import { selectBehind } from './concealed.js';
import { FIELDS, isPermalink, LABELLED_BY_CONTENT, NESTED } from './roles.js';
import { asStyled, pseudoText } from './styled_text.js';
import { clip, squeeze } from './text.js';
import { labelsOf } from './tree.js';
import { drawnChildren, isShown, UNSEEN } from './visibility.js';

const NAME_LIMIT = 120;

/** The text drawn inside an element, as far as a name needs it. @param {any} el @param {boolean} all @param {number} most */
export function textOf(el, all = false, most = NAME_LIMIT * 2) {
  let text = '';
  for (const child of drawnChildren(el)) {
    if (text.length > most) break;
    if (child.nodeType === 3) text += child.data.replace(/\s+/g, ' ');
    if (child.nodeType !== 1 || UNSEEN.has(child.localName) || child.matches(`select,textarea,${NESTED}`) || isMenuOf(el, child) || isPermalink(child)) continue;
    const style = getComputedStyle(child);
    // Text that is only out of sight is written for those who cannot see, so it does name the element.
    if (style.display === 'none' || style.visibility === 'hidden') continue;
    if (!all && child.getAttribute('aria-hidden') === 'true') continue;
    const own = child.getAttribute('aria-label') || child.getAttribute('alt') || svgTitle(child);
    const inner = own ? ` ${own} ` : asStyled(child, style, textOf(child, all, most));
    const isCell = style.display === 'table-cell' && /\S/.test(text) && child.matches('td,th');
    text += style.display === 'inline' && child.localName !== 'br' ? inner : `${isCell ? ' |' : ''} ${inner} `;
  }
  return text;
}

/** The list that a menu's trigger holds. @param {Element} el @param {Element} child */
const isMenuOf = (el, child) => el.hasAttribute('aria-expanded') && Boolean(child.querySelector('[role=menuitem],[role=option]'));

/** @param {Element} el @param {boolean} all */
function contentOf(el, all) {
  return squeeze(pseudoText(el, '::before') + textOf(el, all) + pseudoText(el, '::after'));
}

const svgTitle = (/** @type {Element} */ el) => (el instanceof SVGElement ? el.querySelector(':scope > title')?.textContent : '');

/** A large area that only takes the focus, such as a board or a map. What it holds is not its name. @param {any} el */
const isSurface = (el) =>
  el.tabIndex >= 0 && el.clientHeight >= 150 && el.clientWidth >= 150 && !el.hasAttribute('onclick') && getComputedStyle(el).cursor !== 'pointer';

/** @param {any} el @param {string} role @returns {string} */
export function nameOf(el, role) {
  const tag = el.localName;
  const by = el.getAttribute('aria-labelledby');
  const named = by?.split(/\s+/).flatMap((/** @type {string} */ id) => el.getRootNode().getElementById(id) ?? []) ?? [];
  // A field's value is no part of its name.
  const sources = named.filter((/** @type {Element} */ part) => !(FIELDS.has(role) && el.contains(part) && !part.ariaLabel));
  const behind = role === 'combobox' && selectBehind(el);
  const joined = (/** @type {Element[]} */ list) =>
    squeeze(list.map((part) => part.getAttribute('aria-label') || textOf(part)).join(' '));
  const pressable = tag === 'input' && role === 'button';
  const caption = tag === 'fieldset' || tag === 'table' ? el.querySelectorAll(':scope > :is(legend,caption)') : [];
  const name =
    joined(sources) ||
    squeeze(el.getAttribute('aria-label')) ||
    (pressable && squeeze(el.getAttribute('alt') || el.value || { submit: 'Submit', reset: 'Reset' }[/** @type {'submit'} */ (el.type)])) ||
    ('labels' in el && joined(labelsOf(el))) ||
    joined([...caption]) ||
    (behind && nameOf(behind, '')) ||
    (LABELLED_BY_CONTENT.has(role) && !(role === 'clickable' && isSurface(el)) && (contentOf(el, false) || contentOf(el, true))) ||
    squeeze(el.getAttribute('alt') || el.getAttribute('title') || svgTitle(el) || el.getAttribute('placeholder')) ||
    (FIELDS.has(role) ? joined(looseLabelOf(el)) : '');
  return clip(name, NAME_LIMIT);
}

/** A label that stands just before a field, and is tied to no control in sight. @param {any} el @returns {Element[]} */
function looseLabelOf(el) {
  for (let up = el, hops = 0; up && hops < 4; up = up.parentElement, hops++) {
    const before = up.previousElementSibling;
    if (before?.localName === 'label') return before.control && isShown(before.control) ? [] : [before];
    const fields = [...(up.parentElement?.querySelectorAll('input,select,textarea,[role=combobox]') ?? [])];
    if (fields.some((field) => !field.contains(el) && !el.contains(field) && field.checkVisibility())) break;
  }
  return [];
}

/** For an element with no name: what its author called it. @param {any} el */
export function hintOf(el) {
  const file = (/** @type {string | null} */ url) => (url?.startsWith('data:') ? '' : url?.split(/[?#]/)[0].split('/').pop());
  const id = el.getAttribute('id') ?? '';
  const chosen = /\d|:/.test(id) ? '' : id; // the others are mostly generated
  const hint = (el.localName === 'img' && file(el.getAttribute('src'))) || el.getAttribute('name') || chosen || file(el.getAttribute('href')) || rareClasses(el) || id;
  return clip(squeeze(hint || file(el.getAttribute('src') ?? el.querySelector('img')?.getAttribute('src'))), 40);
}

/** Of the classes of an element and its icon, the rarest say most: `fa-trash`, not `btn`. @param {Element} el */
function rareClasses(el) {
  const uses = (cache.uses ??= new Map());
  const icon = el.textContent?.trim() ? null : el.querySelector('[class]');
  const names = [...new Set([...el.classList, ...(icon?.classList ?? [])])].slice(0, 12);
  for (const name of names) {
    // Each count is a pass over the document.
    if (!uses.has(name) && uses.size < 100) uses.set(name, document.getElementsByClassName(name).length);
  }
  const count = (/** @type {string} */ name) => uses.get(name) ?? 0;
  const least = Math.min(...names.map(count));
  return names.filter((name) => count(name) === least).slice(0, 3).join(' ');
}
