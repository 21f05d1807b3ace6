// The list that a page draws for a control: which it is, and what it offers.

import { isConcealed, outlineOf, piecesIn, selectBehind } from './concealed.js';
import { describe, isDisabled } from './describe.js';
import { nameOf } from './names.js';
import { DOC, identify, node } from './nodes.js';
import { declaredRole, kindOf } from './roles.js';
import { nextPaint } from './settle.js';
import { clip, squeeze } from './text.js';
import { childrenOf, focused, holds, parentOf } from './tree.js';
import { isFloating, isShown } from './visibility.js';

const OPTIONS = '[role=option],[role=menuitem],[role=menuitemradio],[role=menuitemcheckbox],[role=treeitem]';
const LISTS = '[role=listbox],[role=menu],[role=tree]';
const SEVERAL = '[aria-multiselectable=true]';
const NEAR = 40; // pixels between a control and a list that has no role

/** The control that is being set, what was visible before, and what has changed since.
 * @type {{ control: any, before: WeakSet<Element>, changed: Set<any>, observer: MutationObserver, known: any[] }} */
let watch;

/** @param {Element} el */
function isVisible(el) {
  const options = { visibilityProperty: true, checkVisibilityCSS: true, opacityProperty: true, checkOpacity: true };
  if (!el.checkVisibility(options)) return false;
  const { width, height, right, bottom } = el.getBoundingClientRect();
  return width > 2 && height > 2 && Math.min(right + scrollX, bottom + scrollY) > -900;
}

/** A menu's trigger may have the menu's role. @param {Element} el */
const isList = (el) => el.matches(LISTS) && declaredRole(el) !== 'button';

/** Like `querySelectorAll`, across slots and shadow roots. @param {any} root @returns {any[]} */
function allIn(root) {
  const found = [];
  for (const waiting = [root]; waiting.length; ) {
    const el = waiting.pop();
    found.push(el);
    for (const child of childrenOf(el).reverse()) if (child.nodeType === 1) waiting.push(child);
  }
  return found;
}

/** @param {number} id */
export function watchList(id) {
  unwatchList();
  const changed = new Set();
  const observer = new MutationObserver((records) => records.forEach((record) => changed.add(record.target)));
  observer.observe(document, { subtree: true, childList: true, characterData: true });
  watch = { control: node(id), before: new WeakSet(allIn(document.documentElement).filter(isVisible)), changed, observer, known: [] };
}

export const unwatchList = () => watch?.observer.disconnect();

/** The elements that the control names as its popup. */
function ownedLists() {
  const { control } = watch;
  const active = focused();
  const isOwnFocus = active && (holds(outlineOf(control), active) || !watch.before.has(active));
  const holders = [control, parentOf(control)?.closest('[role=combobox]'), isOwnFocus && active].filter(Boolean);
  const named = (/** @type {any} */ el, /** @type {string} */ name) => (el.getAttribute(name) ?? '').split(/\s+/).map((/** @type {string} */ id) => el.getRootNode().getElementById(id));
  const owned = holders.flatMap((el) => [...named(el, 'aria-controls'), ...named(el, 'aria-owns'), ...named(el, 'popovertarget')]);
  return [...new Set(owned)].filter((el) => el && !holds(el, control) && !(holds(control, el) && !el.matches(LISTS)));
}

/** A list that is there only for screen readers has no size, and the drawn one is beside it. @param {any} list */
function drawnList(list) {
  for (let up = list, hops = 0; up && hops < 3 && !holds(up, watch.control); up = parentOf(up), hops++) {
    if (!up.checkVisibility()) return null;
    if (isVisible(up)) return up;
  }
  return null;
}

/** @param {Element} el */
function isNear(el) {
  const [a, b] = [outlineOf(watch.control).getBoundingClientRect(), el.getBoundingClientRect()];
  return b.left < a.right + NEAR && a.left < b.right + NEAR && b.top < a.bottom + NEAR && a.top < b.bottom + NEAR;
}

/** The elements that hold the control's own options, and no other control's. @returns {any[]} */
function listsOfControl() {
  const { control, before } = watch;
  if (isList(control)) return [control];
  const owned = ownedLists();
  if (owned.some((el) => el.matches(LISTS) || el.querySelector(OPTIONS))) return owned.map(drawnList).filter(Boolean);
  const visible = allIn(document.documentElement).filter((el) => !holds(el, control) && (!before.has(el) || el.matches(LISTS)) && isVisible(el));
  const fresh = visible.filter((el) => !before.has(el));
  const lists = fresh.filter((el) => el.matches(LISTS) && (isFloating(el) || isNear(el)));
  if (lists.length) return lists.filter((el) => !lists.some((other) => other !== el && holds(other, el)));
  const known = watch.known.filter((el) => el.isConnected && isVisible(el));
  const beside = visible.filter((el) => before.has(el) && isNear(el) && (control.ariaExpanded === 'true' || fresh.some((one) => holds(el, one))));
  const isFresh = new Set(fresh);
  const outermost = fresh.filter((el) => !isFresh.has(parentOf(el)) && squeeze(el.textContent));
  // What is new inside the control's own box is its value.
  const outline = outlineOf(control).getBoundingClientRect();
  const isOutside = (/** @type {DOMRect} */ box) => box.bottom > outline.bottom + 4 || box.top < outline.top - 4;
  const popups = outermost.filter((el) => isOutside(el.getBoundingClientRect()) && (isNear(el) || isNear(parentOf(el))));
  const floating = popups.filter(isFloating);
  const shownOwned = owned.map(drawnList).filter(Boolean);
  return [shownOwned, beside, known, floating, popups].find((found) => found.length) ?? [];
}

/** @param {any} list @returns {any[]} */
function optionsIn(list) {
  const shown = allIn(list).filter((el) => el.checkVisibility({ visibilityProperty: true, checkVisibilityCSS: true }));
  const hasSize = (/** @type {any} */ el) => el.offsetHeight > 2 && el.offsetWidth > 2 && !isConcealed(el);
  for (const selector of [OPTIONS, '[aria-selected]']) {
    const found = shown.filter((el) => el.matches(selector) && hasSize(el));
    if (found.length) return found;
  }
  const rows = shown.filter((el) => el.offsetWidth > list.offsetWidth / 2 && getComputedStyle(el).display !== 'inline' && hasSize(el) && squeeze(el.textContent));
  const pressed = shown.filter((el) => el !== list && el.matches('a[href],button,label') && hasSize(el) && el.offsetWidth > list.offsetWidth / 2);
  if (pressed.length > 1 || (pressed.length && rows.every((row) => holds(row, pressed[0]) || holds(pressed[0], row)))) return pressed;
  // An option may have a line of description under its label.
  const runs = Map.groupBy(rows.filter((row) => row !== list), parentOf);
  const isEven = (/** @type {any[]} */ run) => run.every((row) => row.localName === run[0].localName && row.classList[0] === run[0].classList[0]);
  const hasLines = (/** @type {any} */ row) => (runs.get(row)?.length ?? 0) > 1 && !isEven(runs.get(row) ?? []) && row.offsetHeight < 80;
  const outer = new Set(rows.map(parentOf));
  const options = rows.filter((el) => (!outer.has(el) || hasLines(el)) && el !== list);
  return options.filter((el) => !options.some((other) => other !== el && hasLines(other) && holds(other, el)));
}

const labelOf = (/** @type {any} */ el) => squeeze(el.innerText) || nameOf(el, 'option');

/** @param {any} el @param {any} list */
function optionFacts(el, list) {
  const tick = el.querySelector('input[type=checkbox]');
  const mark = el.ariaChecked ?? el.ariaSelected;
  const text = labelOf(el);
  return {
    id: identify(el),
    label: text,
    aliases: [el.ariaLabel, el.childElementCount ? squeeze(el.innerText.trim().split('\n')[0]) : ''].filter((alias) => alias && alias !== text),
    value: el.getAttribute('data-value') ?? el.getAttribute('value') ?? el.getAttribute('value-id') ?? '',
    disabled: isDisabled(el) || getComputedStyle(el).cursor === 'not-allowed',
    marked: tick ? tick.checked : mark === 'true',
    ticks: Boolean(tick) || el.role === 'menuitemcheckbox' || list.matches(SEVERAL) || Boolean(el.closest(SEVERAL) ?? list.querySelector(SEVERAL)),
  };
}

/** @param {any[]} lists */
function searchField(lists) {
  const isEditable = (/** @type {any} */ el) => el?.localName === 'input' && kindOf(el) === 'field' && !el.readOnly && el.ariaReadOnly !== 'true';
  const { control, before } = watch;
  const around = lists.flatMap((list) => [list, parentOf(list), parentOf(parentOf(list) ?? list)]).filter((el) => el && !holds(el, control));
  const inPopup = around.flatMap((el) => [...el.querySelectorAll('input')]).filter((el) => !before.has(el) && isVisible(el));
  const isOwnFocus = focused() && (holds(outlineOf(control), focused()) || !before.has(focused()));
  return [...inPopup, control, isOwnFocus && focused()].find((el) => el && isEditable(el)) ?? null;
}

/** The pane in which a list scrolls. @param {any[]} lists */
function paneOf(lists) {
  const around = lists.flatMap((list) => [...allIn(list).slice(0, 30), parentOf(list), parentOf(parentOf(list) ?? list)]);
  const own = around.filter((el) => el && (el === watch.control || !holds(el, watch.control)));
  return own.find((el) => el.clientHeight > 20 && el.scrollHeight > el.clientHeight + 4 && getComputedStyle(el).overflowY !== 'visible');
}

/** @param {boolean} onlyKnown what has appeared since, such as a dialog that an option opened, is not the list */
export function listState(onlyKnown) {
  const { control, known } = watch;
  const isStill = (/** @type {Element} */ list) => !onlyKnown || known.some((old) => holds(old, list) || holds(list, old)) || ownedLists().includes(list);
  const lists = control.isConnected ? listsOfControl().filter(isStill) : [];
  if (lists.length) watch.known = lists;
  const elements = lists.map((list) => ({ list, options: optionsIn(list) }));
  const expanded = (control.hasAttribute('aria-expanded') ? control : parentOf(control)?.closest('[role=combobox]'))?.ariaExpanded;
  const search = searchField(lists);
  return {
    drawn: lists.length > 0,
    standing: lists.some((list) => watch.before.has(list) && !isFloating(list)),
    expanded: expanded ? expanded === 'true' : null,
    options: elements.flatMap(({ list, options }) => options.map((el) => optionFacts(el, list))),
    size: Math.max(0, ...elements.map(({ options }) => Number(options[0]?.ariaSetSize ?? 0))),
    search: search ? identify(search) : 0,
    loading: lists.some((list) => list.matches('[aria-busy=true]') || list.querySelector('[aria-busy=true],[role=progressbar]')),
    inDialog: Boolean(control.closest('dialog,[role=dialog],[role=alertdialog]')),
  };
}

/** Scrolls the list to its start, or past the options that are drawn. Gives whether it moved. @param {boolean} toStart */
export async function turnList(toStart) {
  const lists = listsOfControl();
  const pane = paneOf(lists);
  if (!pane) return false;
  const from = pane.scrollTop;
  const lowest = Math.max(...lists.flatMap(optionsIn).slice(-500).map((el) => el.getBoundingClientRect().top));
  const step = Math.max(lowest - pane.getBoundingClientRect().top, pane.clientHeight / 2);
  pane.scrollTo({ top: toStart ? 0 : from + step, behavior: 'instant' });
  if (pane.scrollTop === from) return false;
  await nextPaint();
  await nextPaint();
  return true;
}

/** An option as an element to click, unless its node now shows another. @param {number} id @param {string} label */
export function optionItem(id, label) {
  const el = node(id);
  return el?.isConnected && labelOf(el) === label ? { ...describe(el), doc: DOC } : null;
}

export const holdsText = (/** @type {number} */ id) => Boolean(node(id)?.value);

/** What the control shows as chosen. A chip has a button that removes it. */
export function chosenState() {
  const { control } = watch;
  if (!control.isConnected) return null;
  const lists = watch.known.filter((list) => list !== control);
  const pieces = isList(control) ? [] : piecesIn(control).filter((piece) => !lists.some((list) => holds(list, piece)));
  const behind = selectBehind(control.closest('[role=combobox]') ?? control);
  return {
    text: control.localName === 'input' ? control.value : '',
    pieces: pieces.map((piece) => ({ text: squeeze(piece.data), remover: removerOf(piece) })),
    behind: behind ? [...behind.selectedOptions].map((option) => squeeze(option.label)) : null,
    elsewhere: [...watch.changed]
      .filter((el) => el.isConnected && !lists.some((list) => holds(list, el) || holds(el, list)) && !(el.parentElement ?? el).closest?.('[aria-live]'))
      .slice(0, 50)
      .map((el) => clip(squeeze(el.textContent), 1000)),
  };
}

/** @param {Text} piece */
function removerOf(piece) {
  for (let chip = parentOf(piece), hops = 0; chip && hops < 4 && !holds(chip, watch.control); chip = parentOf(chip), hops++) {
    if (squeeze(chip.textContent).replace(/[×✕✖]|remove( item)?/gi, '').replace(squeeze(piece.data), '').trim()) break;
    const isIcon = (/** @type {any} */ el) => el.matches('button,[role=button],svg,i,a') || /^[×✕✖]$/.test(squeeze(el.textContent));
    const icons = allIn(chip).filter((el) => !holds(el, piece) && isIcon(el) && isShown(el));
    const outermost = icons.findLast((el) => !icons.some((other) => other !== el && holds(other, el)));
    if (outermost && isBoxed(chip, piece)) return identify(outermost);
  }
  return 0;
}

/** A chip has a ground or a border of its own, unlike a caption with an icon. @param {Element} chip @param {Text} piece */
function isBoxed(chip, piece) {
  const around = [parentOf(piece), chip, parentOf(chip)].filter((el) => el && !holds(el, watch.control));
  return around.map((el) => getComputedStyle(el)).some((style) => style.backgroundColor !== 'rgba(0, 0, 0, 0)' || style.borderTopWidth !== '0px');
}

export const blurFocus = () => focused()?.blur();
