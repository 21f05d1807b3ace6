// Data out of a page: its images, and the values that an agent names.

import { checkedOf, describe, valueIn } from './describe.js';
import { decimalMark } from './document.js';
import { query } from './find.js';
import { nameOf, textOf } from './names.js';
import { DOC, node } from './nodes.js';
import { declaredRole, FIELDS, isSecret } from './roles.js';
import { squeeze } from './text.js';
import { isShown } from './visibility.js';
import { shownText } from './whole.js';

const MOST_RECORDS = 10000;

export function images() {
  const shown = /** @type {HTMLImageElement[]} */ (query('img') ?? []).filter((el) => el.width > 2 && el.height > 2 && isShown(el));
  return shown.slice(0, MOST_RECORDS).map((el) => ({
    item: { ...describe(el), doc: DOC },
    url: (el.currentSrc || el.src).replace(/^(data:[^;,]*).*/s, '$1').slice(0, 8192),
    width: el.naturalWidth || el.width,
    height: el.naturalHeight || el.height,
  }));
}

/** What stands under a column's heading, or beside a label. @param {any} scope @param {string} label @returns {Element[]} */
function labelled(scope, label) {
  const plain = (/** @type {string} */ text) => squeeze(text).replace(/\s*[:*]+$/, '').toLowerCase();
  const says = (/** @type {any} */ el) => plain(textOf(el)) === plain(label);
  const columns = (/** @type {any} */ row) => [...row.cells].flatMap((cell) => Array(cell.colSpan).fill(cell));
  if (scope.cells) {
    const table = scope.closest('table');
    const heads = columns([...(table.tHead?.rows ?? [])].at(-1) ?? table.rows[0]);
    const cells = columns(scope);
    // A cell that spans rows shifts the ones below it, so a short row cannot be read by position.
    if (heads.some(says)) return heads.length === cells.length ? [...new Set(cells.filter((_, n) => says(heads[n])))] : [];
  }
  const wanted = plain(label);
  const all = [...scope.querySelectorAll('*')].filter((el) => plain(el.textContent).includes(wanted) && says(el) && isShown(el));
  return all.filter((el) => !all.includes(el.parentElement)).flatMap((el) => {
    const beside = el.control ?? el.querySelector('label')?.control ?? el.nextElementSibling;
    return squeeze(el.nextSibling?.nodeValue) && !el.control ? el.nextSibling : (beside ?? []);
  });
}

/** @param {any} el @param {string} attribute @returns {string | null} */
function reading(el, attribute) {
  if (el.nodeType === 3) return squeeze(el.data);
  if (isSecret(el)) return null;
  if (attribute) return /^(href|src)$/.test(attribute) && typeof el[attribute] === 'string' ? el[attribute] : el.getAttribute(attribute);
  const role = declaredRole(el);
  if (checkedOf(el) !== null) return String(checkedOf(el));
  if (FIELDS.has(role) || el.localName === 'select') return valueIn(el, role);
  return (el.localName === 'meta' ? squeeze(el.content) : isShown(el) ? shownText(el) : squeeze(el.textContent)) || nameOf(el, role);
}

/**
 * For each record and field, the text of every match. Null if a selector is not valid.
 * @param {string} each @param {{ node: number, selector: string, label: string, attribute: string }[]} fields
 */
export function extract(each, fields) {
  const preferShown = (/** @type {Element[]} */ all) => (all.some(isShown) ? all.filter(isShown) : all);
  const headsOnly = (/** @type {any} */ el) => el.cells && !el.querySelector('td');
  const scopes = each ? query(each)?.filter((el) => isShown(el) && !headsOnly(el)) : [document.documentElement];
  if (!scopes) return null;
  /** @param {Element} scope @param {typeof fields[0]} field @returns {any[]} */
  const matches = (scope, { node: id, selector, label }) => {
    if (id) return [node(id)];
    if (label) return labelled(scope, label);
    if (!selector) return [scope];
    return preferShown(each ? [...scope.querySelectorAll(selector)] : (query(selector) ?? [...scope.querySelectorAll(selector)]));
  };
  try {
    const records = scopes
      .slice(0, MOST_RECORDS)
      .map((scope) => fields.map((field) => matches(scope, field).slice(0, MOST_RECORDS).flatMap((el) => reading(el, field.attribute) ?? [])));
    return { records, count: scopes.length, decimal: decimalMark() };
  } catch (error) {
    if (error instanceof DOMException && error.name === 'SyntaxError') return null;
    throw error;
  }
}
