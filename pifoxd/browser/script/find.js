// Elements by selector or by text.
import { contextOf } from './context.js';
import { describe } from './describe.js';
import { DOC, identify, node } from './nodes.js';
import { isBusy } from './settle.js';
import { squeeze } from './text.js';
import { parentOf } from './tree.js';
import { isShown } from './visibility.js';

/** @param {string} selector CSS, `text=…` or XPath @returns {Element[] | null} null if it is none of those */
export function query(selector) {
  /** @type {(Document | ShadowRoot)[]} */
  const roots = [document];
  for (const root of roots) for (const el of root.querySelectorAll('*')) if (el.shadowRoot) roots.push(el.shadowRoot);
  const all = (/** @type {string} */ css) => roots.flatMap((root) => [...root.querySelectorAll(css)]);
  const [, quote, wanted] = /^text=(["']?)(.*)\1$/s.exec(selector) ?? [];
  if (wanted && !/^\/.*\/\w*$| >> /.test(wanted)) {
    const said = (/** @type {any} */ el) => squeeze(el.matches('input[type=submit],input[type=button]') ? el.value : el.textContent);
    const lower = squeeze(wanted).toLowerCase();
    const near = all('*').filter((el) => !el.closest('head,script,style') && said(el).toLowerCase().includes(lower));
    const exact = near.filter((el) => said(el) === squeeze(wanted));
    const found = quote || exact.some(isShown) ? exact : near;
    const parents = new Set(found.map(parentOf));
    return found.filter((el) => !parents.has(el));
  }
  try {
    if (!/^(xpath=|\(*\/)/.test(selector)) return all(selector.replace(/^css=/, ''));
    const result = document.evaluate(selector.replace(/^xpath=/, ''), document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return /** @type {any[]} */ (Array.from({ length: result.snapshotLength }, (_, n) => result.snapshotItem(n))).filter((el) => el.nodeType === 1);
  } catch {
    return null;
  }
}

/** The elements that a selector, or a list of ids, names. Hidden ones count only if none is shown. @param {string | number[]} wanted */
export function findElements(wanted) {
  const all = typeof wanted === 'string' ? query(wanted) : wanted.map(node);
  if (!all) return null;
  const shown = all.filter(isShown);
  const found = shown.length ? shown : all;
  return {
    doc: DOC,
    count: found.length,
    shown: shown.length > 0,
    busy: isBusy(),
    items: found.slice(0, 10).map((el) => ({ ...describe(el), acts: true, context: found.length > 1 ? contextOf(el) : [] })),
    frames: all.length ? [] : (query('iframe,frame') ?? []).filter(isShown).map(identify),
  };
}

/** @param {number[]} ids */
export const describeAll = (ids) => ids.map((id) => ({ ...describe(node(id)), acts: true, doc: DOC }));

/** @param {string} text */
export function shows(text) {
  const wanted = squeeze(text).toLowerCase();
  const hosts = (query('*') ?? []).flatMap((el) => [...(el.shadowRoot?.children ?? [])]).filter(isShown);
  return [document.body, ...hosts].some((/** @type {any} */ el) => squeeze(el?.innerText).toLowerCase().includes(wanted));
}
