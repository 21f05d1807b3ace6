// An element as the daemon gets it: its role, name, state and value.

import { labelsIn } from './choices.js';
import { isProxy, outlineOf, piecesIn, selectBehind } from './concealed.js';
import { rowOf } from './context.js';
import { isWorkedRow } from './grids.js';
import { editorText } from './lines.js';
import { hintOf, nameOf } from './names.js';
import { DOC, identify } from './nodes.js';
import { CONTROLS, drags, FIELDS, GROUPS, isSecret, kindOf, makeSecret, roleOf } from './roles.js';
import { styledState } from './styled_state.js';
import { isStruck } from './styled_text.js';
import { squeeze, words } from './text.js';
import { focused } from './tree.js';
import { isShown } from './visibility.js';

const STYLED = words('link button clickable tab menuitem option treeitem row');

/** @param {any} el */
export const isDisabled = (el) => el.matches(':disabled') || Boolean(el.closest('[aria-disabled=true]'));

/** @param {any} el @returns {boolean | 'mixed' | null} */
export function checkedOf(el) {
  if (el.localName === 'input' && /^(checkbox|radio)$/.test(el.type)) return el.indeterminate ? 'mixed' : el.checked;
  const given = el.getAttribute('aria-checked') ?? el.getAttribute('aria-pressed');
  return given === 'mixed' ? given : given === null ? null : given === 'true';
}

/** @param {any} el @param {string} role */
function stateOf(el, role) {
  const on = (/** @type {string} */ name) => el.getAttribute(`aria-${name}`) === 'true';
  const checked = checkedOf(el);
  const branch = el.localName === 'li' && el.querySelector(':scope > ul:has(li)');
  const open = el.localName === 'summary' ? el.parentElement?.open : branch && isShown(branch);
  const expanded = el.getAttribute('aria-expanded') ?? ((branch || el.localName === 'summary') && String(open));
  const current = el.getAttribute('aria-current');
  return [
    el.localName === 'input' && /^(date|time|datetime-local|month|week|color)$/.test(el.type) && el.type,
    checked === 'mixed' ? checked : checked && (el.hasAttribute('aria-pressed') ? 'pressed' : 'checked'),
    expanded === 'true' ? 'expanded' : (expanded === 'false' || (role === 'menuitem' && el.ariaHasPopup)) && 'collapsed',
    /^(a|de)scending$/.exec(el.closest('[aria-sort]')?.getAttribute('aria-sort'))?.[0],
    role === 'clickable' && drags(el, getComputedStyle(el)) && 'draggable',
    on('selected') && 'selected',
    current && current !== 'false' && 'current',
    STYLED.has(role) && styledState(el),
    el.paused === false && 'playing',
    isDisabled(el) && 'disabled',
    (el.readOnly === true || on('readonly')) && 'readonly',
    (el.required === true || on('required')) && 'required',
    el.localName === 'select' && el.multiple && 'multiple',
    (on('invalid') || (el.willValidate && el.matches(':user-invalid'))) && 'invalid',
    isSecret(el) && (el.value ? 'password filled' : 'password'),
  ].filter(Boolean).join(' ');
}

/** @param {any} el @param {string} role @returns {string} */
export function valueIn(el, role) {
  if (isSecret(el)) return '';
  if (el.localName === 'select') return [...el.selectedOptions].map((option) => squeeze(option.label)).join(', ');
  if (role === 'file') return [...el.files].map((file) => file.name).join(', ');
  if (!FIELDS.has(role) && role !== 'progressbar') return '';
  if (role === 'textbox' && (el.isContentEditable || isProxy(el))) return kindOf(el) === 'terminal' ? '' : editorText(el).replaceAll('\xa0', ' ').trimEnd();
  if (role === 'combobox' && el.localName === 'input' && !el.value) return drawnValue(el);
  if (role === 'combobox' && el.contains(selectBehind(el))) return valueIn(selectBehind(el), role);
  if (role === 'slider' && el.ariaValueText && el.ariaValueText !== el.value) return el.ariaValueText;
  if (/^(input|textarea|progress|meter)$/.test(el.localName)) return String(el.value);
  return el.getAttribute('aria-valuetext') ?? el.getAttribute('aria-valuenow') ?? el.innerText?.trim() ?? '';
}

/** What a list's control shows as chosen beside its empty input. @param {any} el */
function drawnValue(el) {
  const isPrompt = (/** @type {Text} */ piece) => piece.parentElement?.closest('[class*=placeholder i],[id*=placeholder i],[data-placeholder],kbd,button,a');
  const outline = outlineOf(el);
  const isBoxed = outline !== el && outline.offsetHeight < 200 && !outline.querySelector('label');
  return isBoxed ? piecesIn(el).filter((piece) => !isPrompt(piece)).map((piece) => squeeze(piece.data)).join(', ') : '';
}

/** @param {any} el @param {string} role @returns {any} */
export function describe(el, role = roleOf(el, getComputedStyle(el)) || 'generic') {
  const styled = nameOf(el, role === 'generic' ? 'clickable' : role);
  // A task that is struck out is still the same task.
  const name = styled.replace(/^~~([^~]*)~~$/, '$1');
  /** @type {any} */
  const item = { id: identify(el), role, name };
  if (role === 'row' && isWorkedRow(el)) return { ...item, name: '', acts: true, state: stateOf(el, role), row: rowOf(el) };
  if (GROUPS.has(role) || role === 'heading') return name === styled ? item : { ...item, state: 'struck' };
  item.acts = CONTROLS.has(role) || role === 'generic';
  item.state = stateOf(el, role);
  if (name !== styled || (role === 'link' && isStruck(getComputedStyle(el)))) item.state = `${item.state} struck`.trim();
  item.value = valueIn(el, role).slice(0, 100000);
  if (!name && item.acts) item.hint = hintOf(el);
  return item;
}

/** The labels of a control's options. @param {any} el @param {string} role */
export function labelsOffered(el, role) {
  const select = el.localName === 'select' ? el : role === 'combobox' && selectBehind(el);
  // A list that is fetched has only its chosen options in the select behind it.
  if (select !== el && !(select && select.length > select.selectedOptions.length + 1)) return undefined;
  return labelsIn(select);
}

/** The element with the focus, or the option that it points at. */
export function focusHolder() {
  let el = focused();
  el = el?.getRootNode().getElementById(el.getAttribute('aria-activedescendant')) ?? el;
  return el && !el.matches('body,iframe') ? { ...describe(el), doc: DOC } : null;
}

export function sealFocus() {
  const el = focused();
  const isField = el && /field|editor|proxy/.test(kindOf(el));
  if (isField) makeSecret(el);
  return { doc: DOC, frame: el?.matches('iframe,frame') ? identify(el) : 0, value: isField ? String(el.value ?? '').slice(0, 1000) : '' };
}

/** In a frame, the focus may be in a password field too. */
export const isFocusSecret = () => Boolean(focused() && (isSecret(focused()) || focused().matches('iframe,frame')));

/** The element that has the focus if it takes text, or the frame that has it. */
export function focusedField() {
  const el = focused();
  const field = el && /field|editor|proxy|terminal/.test(kindOf(el)) ? describe(el) : null;
  return { doc: DOC, field, frame: el?.matches('iframe,frame') ? identify(el) : 0 };
}
