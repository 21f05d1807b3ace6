// What the daemon asks of a profile. What that keeps is the daemon's decision.
import { engine, inner, world } from './host.js';
import { send } from './link.js';
import { track } from './pages.js';
import { fromEngine, toEngine } from './partitions.js';
import { collectReports } from './reports.js';
import { closePage, newPage } from './windows.js';

/**
 * @typedef {{ context: import('playwright-core').BrowserContext, browser: any, closing?: boolean }} Session
 * @typedef {object} Sessions where profiles get their browsers
 * @property {(profile: string) => Session | undefined} get
 * @property {(profile: string, place: import('./launch.js').Place) => Promise<void>} open
 * @property {(profile: string, session: Session, patience: number) => Promise<boolean>} close gives whether the browser ended by
 *   itself, and so has written all that it held
 */

/** A round trip to the browser itself, since /health stays 200 when it is dead or frozen. @param {Session} session */
async function ping({ browser }) {
  if (engine === 'chromium') await browser._session.send('Browser.getVersion');
  else await (engine === 'camoufox' ? browser.session.send('Browser.getInfo') : browser._browserSession.send('session.status', {}));
}

/** @param {Session} session @param {import('playwright-core').Page} page */
export const trackIn = (session, page) => track(page, () => ping(session).then(() => !session.closing, () => false));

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

/** @param {Sessions} sessions @returns {Record<string, (args: any) => unknown>} */
export function profileOps(sessions) {
  /** @type {WeakMap<Session, Promise<import('playwright-core').Page>>} */
  const helpers = new WeakMap();

  /** @param {string} profile */
  function sessionOf(profile) {
    const session = sessions.get(profile);
    if (!session) throw new Error('Target closed');
    return session;
  }

  return {
    launch: ({ profile, ...place }) => sessions.open(profile, place),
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
      return trackIn(session, page);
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
    close({ profile, patience }) {
      const session = sessions.get(profile);
      if (session) session.closing = true;
      return session ? sessions.close(profile, session, patience) : false;
    },
  };
}
