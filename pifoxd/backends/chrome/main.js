// The driver without camofox, for a browser that PiFox has not started. It never ends that browser.
import { once } from 'node:events';
import { devices } from '../driver/plugin/emulation.js';
import { attached, inner, playwright, within } from '../driver/plugin/host.js';
import { send, serve } from '../driver/plugin/link.js';
import { pageOps } from '../driver/plugin/pages.js';
import { profileOps, trackIn } from '../driver/plugin/profiles.js';
import { askForReports } from '../driver/plugin/reports.js';
import { install } from '../driver/plugin/scripting.js';
import { Filter } from './filter.js';

const isUsers = attached === 'chrome';
const AS_IT_IS = { colorScheme: 'no-override', reducedMotion: 'no-override', forcedColors: 'no-override', contrast: 'no-override' };

/** @type {Filter} */
let filter;
/** @type {import('playwright-core').Browser} */
let browser;
/** @type {Map<string, import('../driver/plugin/profiles.js').Session>} */
const open = new Map();
let givingBack = Promise.resolve(); // The daemon does not wait for a tab to close.

/** A grid names its socket at this path, and may name it by an address of its own network. @param {string} url */
async function socketAt(url) {
  if (url.startsWith('ws')) return url;
  const asked = new URL(url);
  const version = new URL(`${asked.pathname.replace(/\/$/, '')}/json/version${asked.search}`, asked);
  const named = new URL(/** @type {any} */ (await (await fetch(version)).json()).webSocketDebuggerUrl);
  return `${asked.origin.replace('http', 'ws')}${named.pathname}${named.search || asked.search}`;
}

/** @param {{ script: string, url: string }} args */
async function start({ script, url }) {
  install(script);
  const socket = new WebSocket(await socketAt(url));
  await Promise.race([once(socket, 'open'), once(socket, 'close').then(() => Promise.reject(new Error('refused')))]);
  filter = new Filter(socket);
  filter.firstContext = (await filter.ask('Target.getBrowserContexts')).defaultBrowserContextId;
  browser = await /** @type {any} */ (playwright.chromium)._connectOverCDPTransport(filter);
  const own = inner(browser);
  own._isCollocatedWithServer = isUsers;
  Object.assign(own._defaultContext._options, AS_IT_IS);
  filter.isOurFrame = (frameId) => Boolean(own._findOwningPage(frameId));
  browser.on('disconnected', () => process.exit());
}

/** Closes the tabs that we opened, and gives back those that we borrowed. */
const letAllGo = () => within(2000, Promise.allSettled([...(filter?.sessions.keys() ?? [])].map((id) => filter.letGo(id))));

/** @type {import('../driver/plugin/profiles.js').Sessions} */
const sessions = {
  get: (profile) => open.get(profile),
  async open(profile) {
    const context = isUsers ? browser.contexts()[0] : await browser.newContext({ viewport: { width: 1280, height: 720 } });
    const session = { context, browser: inner(browser), closing: false };
    open.set(profile, session);
    context.on('close', () => session.closing || send({ event: 'disconnected', profile }));
    if (!isUsers) await askForReports(context, profile);
  },
  async close(profile, { context }) {
    open.delete(profile);
    await (isUsers ? letAllGo() : within(3000, context.close().catch(() => {})));
    return false;
  },
};

/** @type {Record<string, (args: any) => unknown>} */
const forTheUsers = {
  cookies: () => [], // None is ours to keep.
  async cookiesOfOurTabs() {
    const answers = await Promise.allSettled(filter.sessions.values().map((id) => within(2000, filter.ask('Network.getCookies', {}, id))));
    return answers.flatMap((answer) => (answer.status === 'fulfilled' ? (answer.value?.cookies ?? []) : []));
  },
  page(args) {
    const done = pageOps.page(args);
    if (args.path === 'close') givingBack = Promise.allSettled([givingBack, done]).then(() => {});
    return done;
  },
  async usersTabs() {
    await within(3000, givingBack);
    const isFree = (/** @type {any} */ { type, subtype, url, targetId, browserContextId }) =>
      type === 'page' && !subtype && url.startsWith('http') && !filter.sessions.has(targetId) && browserContextId === (filter.firstContext ?? browserContextId);
    return (await filter.ask('Target.getTargets')).targetInfos.filter(isFree).map((/** @type {any} */ { targetId, title, url }) => ({ id: targetId, title, url }));
  },
  async borrow({ profile, id }) {
    const session = /** @type {import('../driver/plugin/profiles.js').Session} */ (open.get(profile));
    if (filter.sessions.has(id)) throw new Error('Another session has taken that tab');
    const coming = session.context.waitForEvent('page', { predicate: (page) => inner(page).delegate._targetId === id, timeout: 10_000 });
    try {
      return trackIn(session, (await Promise.all([coming, filter.attach(id)]))[0]);
    } catch {
      await filter.letGo(id).catch(() => {});
      throw new Error('That tab does not answer');
    }
  },
};

/** @type {Record<string, (args: any) => unknown>} */
const ops = { ...pageOps, ...profileOps(sessions), ...(isUsers && forTheUsers), start, devices, ping() {} };
serve((op, args) => ops[op](args), () => letAllGo().finally(() => process.exit()));
