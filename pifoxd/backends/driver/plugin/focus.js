// Which page is in front. Chromium draws one that is behind another only a few times a second, and stock
// Firefox gives it no focus, blur or change events. Camoufox treats every page as in front.
import { engine, within } from './host.js';

/** @type {WeakMap<object, object>} */
const fronts = new WeakMap();
const watched = new WeakSet();

/** @param {import('playwright-core').Page} page */
export async function bringToFront(page) {
  const context = page.context();
  if (engine === 'camoufox' || fronts.get(context) === page) return;
  if (!watched.has(context)) watched.add(context.on('page', () => fronts.delete(context)));
  fronts.set(context, page);
  await within(3000, page.bringToFront().catch(() => {}));
}
