// Which part of its content an editor, a grid or a virtual list has drawn. Each function gives null for all of it.
import { hostOf } from './concealed.js';
import { numberedRows } from './grids.js';
import { codeLines, isGap, isLineNumber } from './lines.js';

/** @typedef {{ unit: string, first: number, last: number, total: number, about?: boolean }} Portion a `total` of 0 is unknown */

/** @param {any} el an editable element @returns {Portion | null} */
export function portionOfEditable(el) {
  const padding = parseFloat(getComputedStyle(el).paddingTop);
  if (padding <= 200 && ![...el.querySelectorAll('[style]')].some(isGap)) return null;
  /** @type {any[][]} */
  const runs = [[]];
  for (const line of el.children) {
    if (isGap(line)) runs.push([]);
    else runs[runs.length - 1].push(line);
  }
  const [longest] = runs.sort((a, b) => b.length - a.length);
  const heights = longest.map((line) => line.getBoundingClientRect().height).filter(Boolean);
  const height = Math.min(...heights, 100);
  const first = Math.round(((longest[0] ?? el).getBoundingClientRect().top - el.getBoundingClientRect().top + el.scrollTop) / height) + 1;
  const last = first + longest.length - 1;
  return { unit: 'lines', first, last, total: Math.max(Math.floor(el.scrollHeight / height), last), about: true };
}

/** @param {any} el the concealed input of an editor @returns {Portion | null} */
export function portionOfCode(el) {
  const host = hostOf(el);
  const lines = host ? codeLines(host) : [];
  if (lines.length < 2) return null;
  const [frame, top, bottom] = [host, lines[0], lines.at(-1)].map((one) => one.getBoundingClientRect());
  const numbers = [...host.querySelectorAll('div')].filter((one) => isLineNumber(one) && one.checkVisibility({ visibilityProperty: true })).map((one) => Number(one.textContent));
  const sheet = lines[0].parentElement.getBoundingClientRect();
  const first = numbers.length ? Math.min(...numbers) : Math.round((top.top - sheet.top) / top.height) + 1;
  const reachesEnd = bottom.bottom > frame.bottom + 1 || (bottom.bottom > frame.bottom - bottom.height && sheet.bottom > frame.bottom + bottom.height);
  if (first <= 1 && !reachesEnd) return null;
  return { unit: 'lines', first, last: numbers.length ? Math.max(...numbers) : first + lines.length - 1, total: 0 };
}

/** @param {any} el a grid, a list or a tree @returns {Portion | null} */
export function portionOfSet(el) {
  if (el.hasAttribute('aria-rowcount')) {
    const rows = [...numberedRows(el)];
    const body = rows.filter(([, parts]) => !parts.some((part) => part.querySelector('[role=columnheader],th[scope=col]') || part.closest('thead')));
    const [heads, count] = [rows.length - body.length, Number(el.ariaRowCount)];
    if (!body.length || (count >= 0 && count <= rows.length)) return null;
    const shift = Math.min(heads, body[0][0] - 1);
    return { unit: 'rows', first: body[0][0] - shift, last: body[body.length - 1][0] - shift, total: Math.max(count - heads, 0) };
  }
  const members = el.matches('[role=listbox],[role=list],[role=feed],[role=menu]') ? [...el.querySelectorAll('[aria-setsize][aria-posinset]')] : [];
  const total = Number(members[0]?.ariaSetSize ?? 0);
  if (total <= members.length) return null;
  const places = members.map((member) => Number(member.ariaPosInSet));
  return { unit: 'items', first: Math.min(...places), last: Math.max(...places), total };
}

/** @param {Element} pane @param {{ top: number, bottom: number }} reach of what it shows @returns {Portion | null} */
export function portionOfPane(pane, reach) {
  const start = pane.getBoundingClientRect().top - pane.scrollTop;
  const [first, last] = [Math.max(Math.round(reach.top - start), 0), Math.round(reach.bottom - start)];
  const fillsView = reach.bottom - reach.top > pane.clientHeight * 0.6;
  if (!fillsView || pane.scrollHeight - (last - first) < Math.max(pane.clientHeight * 1.5, 300)) return null;
  return { unit: 'pixels', first, last, total: pane.scrollHeight };
}
