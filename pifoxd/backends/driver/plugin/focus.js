// Which page is in front. Chromium draws one that is behind another only a few times a second, and stock
// Firefox gives it no focus, blur or change events. Camoufox treats every page as in front.
import { within } from './shelf.js';

const engine = process.env.PIFOX_ENGINE;
/** By profile in Chromium, which has a window for each. @type {WeakMap<object, object>} */
const fronts = new WeakMap();
const watched = new WeakSet();

/** @param {import('playwright-core').Page} page */
export async function bringToFront(page) {
  const context = page.context();
  const scope = (engine === 'firefox' && context.browser()) || context;
  if (engine === 'camoufox' || fronts.get(scope) === page) return;
  if (!watched.has(context)) watched.add(context.on('page', () => fronts.delete(scope)));
  fronts.set(scope, page);
  await within(3000, page.bringToFront().catch(() => {}));
}
