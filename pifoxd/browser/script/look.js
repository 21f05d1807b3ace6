// Lists what a page shows, in the order seen. The daemon turns the list into a snapshot.

import { busySigns } from './busy.js';
import { endAction, page, touched } from './changes.js';
import { contextOf, isCitation, rowOf, settingOf } from './context.js';
import { title } from './document.js';
import { Laziness } from './lazy.js';
import { DOC } from './nodes.js';
import { action, hasTimer } from './settle.js';
import { Sought } from './sought.js';
import { words } from './text.js';
import { Walk } from './walk.js';
import { wallSigns } from './walls.js';

const PRESSED = words('button clickable checkbox switch');

/**
 * @param {{ lazy: boolean, afresh: boolean, marks: number[], opened: number, words: string[] }} options `marks` are nodes whose start
 *   and end in the list are wanted even if they show nothing. `afresh` forgets what earlier lazy walks entered.
 *   The cells of the row `opened` are listed one by one. With `words`, rows of long lists that lack one are left out.
 */
export function look({ lazy, afresh, marks, opened, words: sought }) {
  const walk = new Walk(new Laziness(lazy, afresh), { marks: new Set(marks), opened, sought: sought.length ? new Sought(sought) : undefined });
  const items = document.documentElement ? walk.itemsIn(document.documentElement) : [];
  for (const group of walk.twins.values()) {
    tellApart(group);
    for (const [item, el] of group) if (PRESSED.has(item.role) && (item.loose || !item.context)) item.row = rowOf(el);
  }
  const facts = { doc: DOC, url: location.href, title: title(), submitted: page.submitted, scripted: document.scripts.length > 0 };
  const waits = { timed: hasTimer(), began_bare: action.beganBare, busy: items.length < 8 && busySigns(true).length > 0 };
  if (lazy) touched.clear();
  page.submitted = false;
  endAction();
  const passed = Boolean(walk.sought?.keptRows.values().some(Boolean));
  return { ...facts, ...waits, passed, items, signs: items.length < 60 && window === top ? wallSigns() : {} };
}

/** Gives each of some controls that look alike its context. @param {[any, any][]} group each item with its element */
function tellApart(group) {
  const [{ url }, first] = group[0];
  const leads = url && !/#$|^javascript:/.test(url);
  // Links to one address do the same thing, and so do controls within one another.
  if (group.every(([, el]) => first.contains(el)) || (leads && group.every(([item]) => item.url === url))) return;
  const settings = group.map(([, el]) => settingOf(el));
  group.forEach(([item, el], at) => {
    if (leads && isCitation(el)) return;
    item.context = contextOf(el);
    item.loose = item.role !== 'link' && group.length < 20 && settings.indexOf(settings[at]) === settings.lastIndexOf(settings[at]);
  });
}
