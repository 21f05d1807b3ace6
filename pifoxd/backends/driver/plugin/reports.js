// Camoufox counts each script that PiFox runs as a gesture of the user, which a page can see. So there, a
// document reports its local storage by itself, from a world that the page cannot reach.
import { inner } from './pages.js';

const TICK_MS = 500;

/** @typedef {{ origin: string, cookie: string, text: string }} Report */

/** Runs in each document, before the page's scripts. @param {number} tickMs */
function watch(tickMs) {
  const page = /** @type {any} */ (globalThis);
  if (!page.location.protocol.startsWith('http')) return;
  /** @type {string[]} */
  let last = [];

  function report() {
    const store = page.localStorage;
    const names = Array.from({ length: store.length }, (_, at) => store.key(at)).sort();
    const items = names.map((name) => ({ name, value: store.getItem(name) }));
    const now = [page.document.cookie, ...items.flatMap(({ name, value }) => [name, value])];
    if (now.length === last.length && now.every((text, at) => text === last[at])) return;
    last = now;
    page.pifoxReport(JSON.stringify({ origin: page.origin, cookie: now[0], text: JSON.stringify(items) }));
  }

  function reportIfAllowed() {
    try {
      report();
    } catch {
      // A sandboxed frame has no storage, and the page's console must not hear of it.
    }
  }

  // Unlike `setTimeout`, this uses up no timer number, which the page could count.
  function tick() {
    const timer = page.AbortSignal.timeout(tickMs);
    timer.addEventListener('abort', reportIfAllowed);
    timer.addEventListener('abort', tick);
  }
  tick();
  for (const type of ['pagehide', 'unload']) page.addEventListener(type, reportIfAllowed, true);
}

/**
 * Has each document of a context report when its storage or its cookies change.
 * @param {import('playwright-core').BrowserContext} context
 * @param {(frame: any, report: Report) => void} listener
 */
export async function askForReports(context, listener) {
  const own = inner(context);
  // Playwright would answer a binding with a script, so its pages hand the call to us instead.
  own.on('page', (/** @type {any} */ page) => {
    page.onBindingCalled = async (/** @type {string} */ payload, /** @type {any} */ world) => listener(world.frame, JSON.parse(payload));
  });
  const script = `(${watch})(${TICK_MS})`;
  await own._browser.session.send('Browser.addBinding', { browserContextId: own._browserContextId, name: 'pifoxReport', script });
}
