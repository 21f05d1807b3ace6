// Where a walk is, and what that makes of the elements that it meets.

import { isIdleBar } from './busy.js';
import { hostOf, isProxy } from './concealed.js';
import { nameOf, textOf } from './names.js';
import { CONTROLS, FIELDS, hoverPointers, LABELLED_BY_CONTENT, NESTED, roleOf } from './roles.js';
import { squeeze, words } from './text.js';
import { isShown, sightOf } from './visibility.js';

/**
 * `mute`: the text here is in a name already. `unseen`: it is out of sight, though a control among it may still
 * take input. `flat`: it stays on its row's line. `furniture`: it is in a header, sidebar or footer, and `content`
 * in the main part. `whole` and `old` are those of `Laziness`.
 * @typedef {{
 *   depth: number, mute?: boolean, unseen?: boolean, inControl?: boolean, flat?: boolean, struck?: boolean,
 *   furniture?: boolean, content?: boolean, whole?: boolean, old?: boolean,
 * }} Place
 */

export const LEAVES = words('input select textarea iframe frame img video audio progress meter');
export const STYLED_INPUTS = words('checkbox radio file');
const FURNITURE = words('header footer nav aside banner contentinfo navigation complementary');
const CONTENT = words('main article dialog alertdialog');
const FURNITURE_NAME = /(^| )((site|page|app|main|top)[-_]?)?(header|footer|sidebar|navbar|masthead|topbar)( |$)/i;

/** The role under which an element is listed at this place, or ''. @param {any} el @param {CSSStyleDeclaration} style @param {Place} at @param {boolean} isPane */
export function roleAt(el, style, at, isPane) {
  let role = roleOf(el, style);
  if (role === 'clickable' && at.inControl && !el.hasAttribute('onclick') && !hoverPointers()) role = '';
  const scrolls = isPane && /auto|scroll/.test(style.overflowY) && el.scrollHeight > el.clientHeight + 4;
  if (scrolls && !CONTROLS.has(role) && !role.endsWith('dialog') && !el.hasAttribute('aria-rowcount')) role = 'scrollable';
  if (CONTROLS.has(role)) return role;
  if (role === 'progressbar' && isIdleBar(el)) return '';
  if (role === 'heading' && at.inControl && el.closest('button,[role=button]')) return '';
  return at.unseen || (at.mute && !el.matches(NESTED)) ? '' : role;
}

/** The place within an element that has no role. @param {any} el @param {Place} at @returns {Place} */
export function withinPlain(el, at) {
  if (at.mute) return el.matches(NESTED) ? { ...at, mute: false } : at; // That is no part of the name.
  const control = el.localName === 'label' && el.control;
  const isListed = control && (isShown(control) || STYLED_INPUTS.has(control.type));
  return isListed && nameOf(control, '') === squeeze(textOf(el)) ? { ...at, mute: true } : at;
}

/** The place within a block that may be the page's furniture, or its content. @param {any} el @param {string | null} given its role @param {Place} at @returns {Place} */
export function withinRegion(el, given, at) {
  if (CONTENT.has(given ?? el.localName)) return { ...at, content: true, furniture: false };
  if (at.content && (given ?? el.localName).startsWith('nav')) return { ...at, furniture: true };
  if (at.content || at.furniture) return at;
  const names = `${el.getAttribute('id') ?? ''} ${el.getAttribute('class') ?? ''}`;
  const isFurniture = FURNITURE.has(given ?? el.localName) || (FURNITURE_NAME.test(names) && !el.querySelector('h1,main'));
  return isFurniture ? { ...at, furniture: true } : at;
}

/**
 * The place within an element by whether it is in sight. Null if nothing in it can be seen or worked.
 * @param {any} el @param {CSSStyleDeclaration} style @param {string} display @param {Place} at @param {boolean} holdsFocus @returns {Place | null}
 */
export function withinSight(el, style, display, at, holdsFocus) {
  const sight = sightOf(el, style, display);
  if (sight === 'shown') return at;
  const isLeaf = LEAVES.has(el.localName);
  if (sight === 'absent' || (sight === 'transparent' && style.pointerEvents === 'none' && !isLeaf)) return null;
  const isFolded = sight === 'offscreen' || (sight === 'collapsed' && !(el.clientHeight && el.clientWidth) && !isLeaf);
  const isDrawnElsewhere = isFolded && [el, el.firstElementChild].some((one) => one && (sight === 'offscreen' ? hostOf(one) : isProxy(one)));
  return isFolded && !isDrawnElsewhere && !(holdsFocus && sight === 'collapsed') ? null : { ...at, unseen: true };
}

/** The place within an element that has a line. @param {any} el @param {any} item @param {Place} at @returns {Place} */
export function withinListed(el, item, at) {
  const { role, name } = item;
  const nameSaysAll = name && !name.endsWith('…') && !el.hasAttribute('aria-labelledby') && !el.hasAttribute('aria-label');
  const mute = Boolean(((LABELLED_BY_CONTENT.has(role) || role === 'generic') && nameSaysAll) || (FIELDS.has(role) && item.value));
  return { ...at, depth: at.depth + 1, mute, flat: at.flat && item.acts, inControl: at.inControl || role === 'button' || role === 'link' };
}
