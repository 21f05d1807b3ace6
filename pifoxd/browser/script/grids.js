// Tables that a page builds from other elements.
import { cache } from './cache.js';
import { squeeze } from './text.js';

export const GRIDS = '[role=grid],[role=treegrid],[role=table]';
const CELLS = '[role=gridcell],[role=cell],[role=columnheader],[role=rowheader]';

/** @param {string | null} role */
export const isCellRole = (role) => role === 'gridcell' || role === 'cell' || role === 'columnheader' || role === 'rowheader';

/** A grid's numbered rows, in order. Pinned columns give a row several elements. @param {Element} grid @returns {Map<number, Element[]>} */
export function numberedRows(grid) {
  let rows = (cache.rows ??= new Map()).get(grid);
  if (rows) return rows;
  const all = [...grid.querySelectorAll('[aria-rowindex]:is([role=row],tr)')].filter((row) => row.closest(`${GRIDS},table`) === grid && row.checkVisibility());
  const placed = all.map((row) => ({ row, left: row.getBoundingClientRect().left + (row.parentElement?.parentElement?.scrollLeft ?? 0) }));
  placed.sort((a, b) => Number(a.row.ariaRowIndex) - Number(b.row.ariaRowIndex) || columnOf(a.row) - columnOf(b.row) || a.left - b.left);
  cache.rows.set(grid, (rows = new Map()));
  for (const { row } of placed) rows.set(Number(row.ariaRowIndex), [...(rows.get(Number(row.ariaRowIndex)) ?? []), row]);
  return rows;
}

const columnOf = (/** @type {Element} */ row) => Number(row.querySelector(CELLS)?.ariaColIndex ?? 0);

/** The elements that make up one row, from left to right. @param {Element} row */
export function partsOfRow(row) {
  const grid = row.hasAttribute('aria-rowindex') && row.closest(GRIDS);
  const parts = grid && numberedRows(grid).get(Number(row.ariaRowIndex));
  // Some grids number their head and their body apart.
  const isBeside = (/** @type {Element} */ part) => Math.abs(part.getBoundingClientRect().top - row.getBoundingClientRect().top) < 4;
  if (!parts || parts.length === 1) return [row];
  const isHead = (/** @type {Element} */ part) => Boolean(part.querySelector('[role=columnheader]'));
  return parts.filter((part) => isBeside(part) || !part.firstElementChild || isHead(part) === isHead(row));
}

/** @param {Element} row @returns {Element[]} */
export function cellsOf(row) {
  const cells = partsOfRow(row).flatMap((part) => [...part.querySelectorAll(`${CELLS},td,th`)].filter((cell) => cell.closest('[role=row],tr') === part));
  return cells.filter((cell) => cell.checkVisibility()).sort((a, b) => Number(a.ariaColIndex) - Number(b.ariaColIndex));
}

/** Whether a cell is small enough to stand on its row's line. @param {Element} cell */
export const isBrief = (cell) => !cell.firstElementChild || (squeeze(cell.textContent).length < 200 && !cell.querySelector('table,pre,li,h1,h2,h3'));

/** Whether a person can choose a row, or work its cells. @param {Element} row */
export function isWorkedRow(row) {
  if (!row.closest('[role=grid],[role=treegrid]') || row.querySelector('[role=columnheader],thead th') || row.closest('thead')) return false;
  return row.hasAttribute('aria-selected') || row.hasAttribute('aria-expanded') || row.hasAttribute('aria-rowindex');
}
