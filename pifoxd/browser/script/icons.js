// What an icon says, where it stands in place of words.

import { squeeze } from './text.js';

/** Icons with no name at all are numbered, so that a reader can tell them apart. @type {string[]} */
const drawings = [];

/** An icon's own name. @param {any} el */
export const iconName = (el) => squeeze(el.ariaLabel || el.getAttribute('title') || el.getAttribute('alt') || el.querySelector(':scope > title')?.textContent);

/** What a table's cell with no visible text means. An icon without a name is given as the page's code calls it. @param {any} cell */
export function meaningOfCell(cell) {
  const parts = [cell, ...cell.querySelectorAll('*')].slice(0, 30).filter((el) => getComputedStyle(el).display !== 'none');
  const box = parts.find((el) => el.matches('[type=checkbox],[type=radio],[role=checkbox],[role=switch]'));
  if (box) return (box.checked ?? box.ariaChecked === 'true') ? 'Yes' : 'No';
  const icon = parts.findLast((el) => el.matches('svg,img,i:empty,[role=img]') || /^("[^"]|url)/.test(getComputedStyle(el, '::before').content));
  const named = parts.map(iconName).find(Boolean);
  if (named || !icon) return named ?? '';
  const forScreenReaders = squeeze(cell.innerText);
  if (forScreenReaders && forScreenReaders.length < 40) return forScreenReaders;
  const source = icon.querySelector('use')?.href.baseVal || icon.dataset?.icon || icon.getAttribute('src')?.replace(/^data:.*|\?.*/, '');
  const code = source ? source.split(/[#/]/).pop() : icon.getAttribute('class');
  if (!(code || drawings.includes(icon.outerHTML))) drawings.push(icon.outerHTML);
  return `(icon ${code ? squeeze(code).slice(0, 60) : drawings.indexOf(icon.outerHTML) + 1})`;
}
