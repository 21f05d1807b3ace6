// Profiles: each is a session of camofox's, and a browser of its own. What they keep is the daemon's decision.
import { engine, inner, playwright, within, world } from './host.js';
import { early, launch } from './launch.js';
import { send } from './link.js';
import { track } from './pages.js';
import { fromEngine, toEngine } from './partitions.js';
import { askForReports, collectReports } from './reports.js';
import { closePage, newPage } from './windows.js';

/** @typedef {{ context: import('playwright-core').BrowserContext, pageLeases: Set<object>, browser: any, closing?: boolean }} Session */

/** A round trip to the browser itself, since /health stays 200 when it is dead or frozen. @param {Session} session */
async function ping({ browser }) {
  if (engine === 'chromium') await browser._session.send('Browser.getVersion');
  else await (engine === 'camoufox' ? browser.session.send('Browser.getInfo') : browser._browserSession.send('session.status', {}));
}

/** Runs in the page. @param {string} origin @param {'localStorage' | 'sessionStorage'} kind @param {[string, string][]} items */
function replaceItems(origin, kind, items) {
  const page = /** @type {any} */ (globalThis);
  if (page.origin !== origin) throw new Error('The page is not at that origin');
  page[kind].clear();
  for (const [name, value] of items) page[kind].setItem(name, value);
}

/**
 * Only a document can reach an origin's storage, so the page goes there, without a request to the site.
 * @param {import('playwright-core').Page} page @param {string} kind @param {[string, string]} entry an origin, and its items as JSON
 */
async function putItems(page, kind, [origin, items]) {
  await page.route('**', (route) => route.fulfill({ contentType: 'text/html', body: '<link rel=icon href=data:,>' }).catch(() => {}));
  const client = inner(page).delegate._mainFrameSession?._client;
  await client?.send('Network.setBypassServiceWorker', { bypass: true });
  // In Firefox a service worker could send this on to the site, so it is a path that does nothing there.
  await page.goto(`${origin}/robots.txt`, { waitUntil: 'domcontentloaded', timeout: 0 });
  await (await world(inner(page.mainFrame()))).rawEvaluateJSON(`(${replaceItems})(${JSON.stringify(origin)}, '${kind}', ${items})`);
  await client?.send('Network.setBypassServiceWorker', { bypass: false });
  await page.unrouteAll();
}

/** Chromium asks about each certificate that it cannot verify. @param {any} browser @param {string} profile */
async function trustCertificates({ _session: root }, profile) {
  if (engine !== 'chromium') return;
  root.on('Security.certificateError', (/** @type {any} */ { eventId, errorType, requestURL }) => send({ event: 'untrusted', profile, data: { id: eventId, url: requestURL.slice(0, 500), error: errorType } }));
  await root.send('Security.enable');
  await root.send('Security.setOverrideCertificateErrors', { override: true });
}

/** camofox closes a page that has no lease. @param {Session} session @param {import('playwright-core').Page} page */
function lease({ pageLeases }, page) {
  const held = { page };
  pageLeases.add(held);
  page.on('close', () => pageLeases.delete(held));
}

/** @param {any} ctx camofox's plugin context @returns {Record<string, (args: any) => unknown>} */
export function profileOps(ctx) {
  /** @type {Map<string, import('./launch.js').Place>} */
  const places = new Map();
  /** @type {WeakMap<Session, Promise<import('playwright-core').Page>>} */
  const helpers = new WeakMap();
  let stopping = false;
  ctx.events.on('server:shutdown', () => (stopping = true));

  // To camofox there is one browser, whose contexts are its sessions.
  ctx.events.on('session:creating', (/** @type {any} */ { userId, contextOptions }) => (contextOptions.profile = userId));
  function newContext(/** @type {any} */ { profile, ...options }) {
    const launched = early.get(profile) ?? launch(places.get(profile) ?? { folder: '', fingerprint: '' }, options);
    early.delete(profile);
    return launched;
  }
  playwright.firefox.launch = /** @type {any} */ (async () => ({ newContext, isConnected: () => true, close: async () => {} }));

  /** @param {string} profile @returns {Session} */
  function sessionOf(profile) {
    if (!ctx.sessions.has(profile)) throw new Error('Target closed');
    return ctx.sessions.get(profile);
  }

  return {
    async launch({ profile, ...place }) {
      places.set(profile, place);
      /** @type {Session} */
      const session = await ctx.getSession(profile).finally(() => places.delete(profile));
      session.browser = inner(session.context)._browser;
      session.pageLeases.add({ page: null }); // camofox reaps a session that holds no lease.
      for (const page of session.context.pages()) lease(session, page);
      session.context.on('page', (page) => lease(session, page));
      session.context.on('close', () => session.closing || stopping || send({ event: 'disconnected', profile }));
      await trustCertificates(session.browser, profile);
      await askForReports(session.context, profile);
    },
    pingBrowser: ({ profile }) => ping(sessionOf(profile)),
    async open({ profile, sessionStorage }) {
      const session = sessionOf(profile);
      const page = await newPage(session.context);
      for (const entry of sessionStorage) {
        await putItems(page, 'sessionStorage', entry);
        const isBlank = page.waitForURL('about:blank', { waitUntil: 'commit' });
        await page.evaluate("location.replace('about:blank')").catch(() => {}); // so that its history has no trace
        await isBlank;
      }
      return track(page, () => ping(session).then(() => !stopping && !session.closing, () => false));
    },
    cookies: async ({ profile }) => (await inner(sessionOf(profile).context).cookies()).map(fromEngine),
    addCookies: ({ profile, cookies }) => sessionOf(profile).context.addCookies(cookies.map(toEngine)),
    async putStorage({ profile, origin, items }) {
      const session = sessionOf(profile);
      const helper = helpers.getOrInsertComputed(session, () => newPage(session.context));
      await helper.then((page) => putItems(page, 'localStorage', [origin, items])).catch((error) => {
        helpers.delete(session);
        helper.then(closePage).catch(() => {});
        throw error;
      });
    },
    async dismissHelper({ profile }) {
      const helper = helpers.get(sessionOf(profile));
      helpers.delete(sessionOf(profile));
      await helper?.then(closePage);
    },
    collect: ({ profile }) => Promise.all(sessionOf(profile).context.pages().map(collectReports)).then(() => {}),
    // Chromium alone. Each request, a redirect's too, waits for `release` before it is given its cookies.
    async holdRequests({ profile }) {
      const root = sessionOf(profile).browser._session;
      root.on('Fetch.requestPaused', (/** @type {any} */ { requestId, request }) => send({ event: 'held', profile, data: { url: request.url.slice(0, 500), text: requestId } }));
      await root.send('Fetch.enable', {});
    },
    trust: ({ profile, eventId, action }) => sessionOf(profile).browser._session.send('Security.handleCertificateError', { eventId, action }),
    release: ({ profile, requestId }) => sessionOf(profile).browser._session.send('Fetch.continueRequest', { requestId }),
    // Gives whether the browser ended by itself, and so has written all that it held.
    async close({ profile, patience }) {
      const session = ctx.sessions.get(profile);
      if (!session) return false;
      session.closing = true;
      const { browserProcess } = session.browser.options;
      const isClean = patience > 0 && (await within(patience, session.context.close().then(() => browserProcess.process.exitCode === 0)));
      try {
        if (!isClean) process.kill(-browserProcess.process.pid, 'SIGKILL');
      } catch {
        // All of it has ended.
      }
      await ctx.destroySession(profile);
      return Boolean(isClean);
    },
  };
}
