// Chromium deletes a profile's session cookies when its last window closes. So the last page gets a blank
// successor, which is also the next page to be handed out.
import { attached, engine, visible } from './host.js';

/** @typedef {import('playwright-core').Page} Page @typedef {import('playwright-core').BrowserContext} Context */
/** @type {WeakMap<Context, Promise<Page>>} */
const successors = new WeakMap();
const closing = new WeakSet();

/** @param {Context} context */
export async function newPage(context) {
  const successor = successors.get(context);
  successors.delete(context);
  const page = await successor?.catch(() => null);
  return page && !page.isClosed() ? page : context.newPage();
}

/** @param {Page} page */
export async function closePage(page) {
  const context = page.context();
  closing.add(page);
  if (engine === 'chromium' && !visible && !attached && context.pages().every((one) => closing.has(one))) {
    await successors.getOrInsertComputed(context, () => context.newPage()).catch(() => {});
  }
  await page.close();
}
