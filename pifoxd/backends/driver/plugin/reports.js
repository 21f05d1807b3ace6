// Each document reports its own storage when that changes, from a world that the page cannot reach.
// Asking it from outside would count as a gesture of the user in Camoufox, and would miss a page that leaves at once.
import { attached, engine, inner, within, world } from './host.js';
import { send } from './link.js';

const TICK_MS = 500;
const COLLECT_MS = 500;
const MOST_FRAMES = 12;
export const NOW = crypto.randomUUID(); // an event that no page can listen for, as it does not know the name

/** The daemon's number for each of Playwright's inner pages. @type {WeakMap<object, number>} */
export const numbers = new WeakMap();

/** Runs in each document, before the page's scripts. @param {(text: string) => void} tell @param {number} tickMs @param {string} now */
function watch(tell, tickMs, now) {
  const page = /** @type {any} */ (globalThis);
  if (!page.location.protocol.startsWith('http')) return;
  /** @param {any} store @returns {Map<string, string>} */
  const itemsOf = (store) => new Map(Array.from({ length: store.length }, (_, at) => store.key(at)).map((name) => [name, store.getItem(name)]));
  /** @param {Map<string, string>} before @param {Map<string, string>} after */
  const changesTo = (before, after) => [...new Set([...before.keys(), ...after.keys()])].filter((name) => before.get(name) !== after.get(name)).map((name) => [name, after.get(name) ?? null]);
  /** @type {{ local: Map<string, string>, session: Map<string, string>, cookie: string | null }} */
  let last;
  try {
    last = { local: itemsOf(page.localStorage), session: new Map(), cookie: null };
  } catch {
    return; // A sandboxed frame has no storage, and the page's console must not hear of it.
  }

  function report() {
    const [before, found] = [last, { local: itemsOf(page.localStorage), session: itemsOf(page.sessionStorage), cookie: page.document.cookie }];
    last = found;
    const [changes, isFirst] = [changesTo(before.local, found.local), before.cookie === null];
    const session = isFirst || changesTo(before.session, found.session).length ? JSON.stringify([...found.session]) : undefined;
    if (changes.length || session || before.cookie !== found.cookie) tell(JSON.stringify({ origin: page.origin, changes, session, local: isFirst ? [...found.local] : undefined }));
  }

  // What another document wrote is that one's to report, as this one may learn of it late.
  page.addEventListener('storage', (/** @type {any} */ { key, newValue, storageArea, isTrusted }) => {
    if (!isTrusted || storageArea !== page.localStorage) return;
    if (key === null) last.local.clear();
    else if (newValue === null) last.local.delete(key);
    else last.local.set(key, newValue);
  }, true);

  // Unlike `setTimeout`, this uses up no timer number, which the page could count.
  const after = (/** @type {number} */ ms, /** @type {() => void} */ task) => page.AbortSignal.timeout(ms).addEventListener('abort', task);
  (function tick() {
    after(tickMs, () => {
      report();
      tick();
    });
  })();
  for (const type of ['beforeunload', 'pagehide', now]) page.addEventListener(type, report, true);
  // A page that leaves before it has a body hears only of `navigate`. Its script may write after that.
  page.navigation?.addEventListener('navigate', report);
  page.navigation?.addEventListener('navigate', () => after(0, report));
  page.addEventListener('beforeunload', () => after(0, report), true);
}

const watcher = (/** @type {string} */ tell) => `(${watch})(${tell}, ${TICK_MS}, '${NOW}')`;

/** Playwright gives each of Chromium's frames an empty script for its isolated world. Ours goes in its place. @param {any} sessions their class */
function watchInChromium(sessions) {
  if (sessions.sendUnwatched) return;
  sessions.sendUnwatched = sessions.send;
  sessions.send = function (/** @type {string} */ method, /** @type {any} */ params) {
    if (method !== 'Page.addScriptToEvaluateOnNewDocument' || !params.worldName || params.source) return this.sendUnwatched(method, params);
    this.sendUnwatched('Runtime.addBinding', { name: 'pifoxReport', executionContextName: params.worldName }).catch(() => {});
    return this.sendUnwatched(method, { ...params, source: watcher('(text) => pifoxReport(text)') });
  };
}

/** If Chromium's storage process dies, pages go on with older items, which must not be taken for a sign-out. @param {any} root its session */
function storageWatch(root) {
  let pid = 0;
  const find = (/** @type {any} */ { processInfo }) => (pid = processInfo.find((/** @type {any} */ one) => one.type.includes('StorageService'))?.id ?? -1);
  return () => {
    if (!pid) root.send('SystemInfo.getProcessInfo').then(find, () => {});
    try {
      return pid > 0 && !process.kill(pid, 0);
    } catch (error) {
      return /** @type {any} */ (error).code === 'ESRCH';
    }
  };
}

/** @param {import('playwright-core').BrowserContext} context @param {string} profile */
export async function askForReports(context, profile) {
  const own = inner(context);
  const hasLostStorage = engine === 'chromium' && !attached ? storageWatch(own._browser._session) : () => false;
  // Playwright would answer a binding with a script, so its pages hand the call to us instead.
  own.on('page', (/** @type {any} */ page) => {
    page.onBindingCalled = async (/** @type {string} */ payload, /** @type {any} */ { frame }) => {
      if (hasLostStorage()) return send({ event: 'disconnected', profile });
      const above = [];
      for (let up = frame.parentFrame(); up; up = up.parentFrame()) above.push(up.url().slice(0, 300));
      send({ event: 'report', profile, page: numbers.get(page) ?? 0, report: { ...JSON.parse(payload), above } });
    };
  });
  const browser = own._browser;
  if (engine === 'chromium') watchInChromium(Object.getPrototypeOf(browser._session));
  else if (engine === 'camoufox') await browser.session.send('Browser.addBinding', { name: 'pifoxReport', script: watcher('(text) => pifoxReport(text)') });
  else {
    const channel = { type: 'channel', value: { channel: 'playwrightChannel' } };
    const script = { functionDeclaration: `(tell) => ${watcher('tell')}`, arguments: [channel], sandbox: '__playwright_utility_world__' };
    await browser._browserSession.send('script.addPreloadScript', script);
  }
}

/** Has a page's documents report now. One that is busy is not waited for. @param {import('playwright-core').Page} page */
export async function collectReports(page) {
  const host = URL.parse(page.url())?.hostname.split('.').slice(-2).join('.');
  const frames = host ? page.frames().filter((frame) => URL.parse(frame.url())?.hostname.endsWith(host)) : [];
  const ask = async (/** @type {any} */ frame) => (await world(inner(frame))).rawEvaluateJSON(`void dispatchEvent(new Event('${NOW}'))`);
  await within(COLLECT_MS, Promise.allSettled(frames.slice(0, MOST_FRAMES).map(ask)));
}
