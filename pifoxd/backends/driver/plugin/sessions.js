// Each profile is a session of camofox's, and a browser of its own.
import { engine, inner, playwright, within } from './host.js';
import { early, launch } from './launch.js';
import { send } from './link.js';
import { askForReports } from './reports.js';

/** @typedef {import('./profiles.js').Session & { pageLeases: Set<object> }} Session */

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

/** @param {any} ctx camofox's plugin context @returns {import('./profiles.js').Sessions} */
export function camofoxSessions(ctx) {
  /** @type {Map<string, import('./launch.js').Place>} */
  const places = new Map();
  ctx.events.on('server:shutdown', () => ctx.sessions.forEach((/** @type {Session} */ session) => (session.closing = true)));

  // To camofox there is one browser, whose contexts are its sessions.
  ctx.events.on('session:creating', (/** @type {any} */ { userId, contextOptions }) => (contextOptions.profile = userId));
  function newContext(/** @type {any} */ { profile, ...options }) {
    const launched = early.get(profile) ?? launch(places.get(profile) ?? { folder: '', fingerprint: '' }, options);
    early.delete(profile);
    return launched;
  }
  playwright.firefox.launch = /** @type {any} */ (async () => ({ newContext, isConnected: () => true, close: async () => {} }));

  return {
    get: (profile) => ctx.sessions.get(profile),
    async open(profile, place) {
      places.set(profile, place);
      /** @type {Session} */
      const session = await ctx.getSession(profile).finally(() => places.delete(profile));
      session.browser = inner(session.context)._browser;
      session.pageLeases.add({ page: null }); // camofox reaps a session that holds no lease.
      for (const page of session.context.pages()) lease(session, page);
      session.context.on('page', (page) => lease(session, page));
      session.context.on('close', () => session.closing || send({ event: 'disconnected', profile }));
      await trustCertificates(session.browser, profile);
      await askForReports(session.context, profile);
    },
    async close(profile, session, patience) {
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
