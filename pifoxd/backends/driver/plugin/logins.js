// Keeps each profile's logins on disk. It lives in the server, which must save even when the daemon is gone.
import { setTimeout as sleep } from 'node:timers/promises';
import { Cookies } from './cookies.js';
import { send } from './link.js';
import { Shelf, within } from './shelf.js';
import { Storage } from './storage.js';

const TICK_MS = 700;
const SIGN_MS = 100;
const LINK_MS = 300;
const HEAD_START_MS = 1000; // for all that is saved; after it, a tab waits only for its own site
const LAST_SAVE_MS = 4000;

/** @type {Map<string, Keeper>} */
export const keepers = new Map();
/** As the daemon has named them. @type {Map<string, string | null>} */
export const folders = new Map();

class Keeper {
  /** @param {string} profile @param {any} session camofox's */
  constructor(profile, session) {
    const tell = (/** @type {string} */ text) => send({ event: 'notice', data: { kind: profile, text } });
    const shelf = (this.shelf = new Shelf(profile, tell, folders.get(profile) ?? null));
    const { kept } = shelf;
    const cookies = (this.cookies = new Cookies(session.context, shelf));
    const storage = (this.storage = new Storage(session, shelf, () => (cookies.signalled = true)));
    this.began = performance.now();
    // A large jar is read only on a sign, which the reading of open pages gives at the same tick.
    const saveCookies = async () => {
      if (!cookies.due) await sleep(SIGN_MS);
      if (cookies.due) await cookies.save();
    };
    const reports = process.env.PIFOX_ENGINE === 'camoufox';
    if (reports && kept) storage.listen();
    const saveStorage = reports ? [() => storage.saveReported()] : [() => storage.saveOpen(), () => storage.saveLeft(false)];
    const tasks = [saveCookies, ...saveStorage];
    this.timers = kept ? tasks.map((task) => repeat(task, tell)) : [];
    // A redirect gives no chance to wait, but the site takes longer to answer than this does.
    session.context.on('request', (/** @type {import('playwright-core').Request} */ request) => {
      if (storage.waiting.size && request.isNavigationRequest() && !request.url().endsWith('/robots.txt')) this.need(request.url());
    });
  }

  /** @param {string} address */
  async need(address) {
    const url = URL.parse(address);
    if (url?.hostname) await Promise.all([this.cookies.need(url.hostname), this.storage.need(url.origin)]);
  }

  /** Returns when a tab that goes to this address will be signed in. @param {string} address */
  async ready(address) {
    await this.need(address);
    const left = this.began + HEAD_START_MS - performance.now();
    if (left > 0 && (this.cookies.waiting.size || this.storage.waiting.size)) {
      await within(left, Promise.all([this.cookies.restored, this.storage.restored]));
    }
  }

  /** A link's request leaves before we hear of it. @param {import('playwright-core').Page} page @param {number} x @param {number} y */
  async clicking(page, x, y) {
    if (!this.cookies.waiting.size && !this.storage.waiting.size) return;
    const asked = this.storage.run(page.mainFrame(), linkAt, [x, y]).catch(() => '');
    await this.need((await within(LINK_MS, asked)) ?? '');
  }

  /** Gives the places in `cookies` of those that the browser does not hold. @param {object[]} cookies */
  async saveNow(cookies = []) {
    const storage = this.storage.saveReported().then(() => this.storage.saveOpen()).then(() => this.storage.saveLeft(true));
    const missing = this.cookies.missing(cookies);
    await Promise.allSettled([storage, missing]);
    await storage;
    return missing;
  }
}

/** Runs in the page. @param {[number, number]} point */
const linkAt = ([x, y]) => /** @type {any} */ (globalThis).document.elementFromPoint(x, y)?.closest('a')?.href ?? '';

/** Runs a task at each tick that finds it done. @param {() => Promise<unknown>} task @param {(text: string) => void} tell */
function repeat(task, tell) {
  let busy = false;
  let told = false;
  return setInterval(async () => {
    if (busy) return;
    busy = true;
    try {
      await task();
      told = false;
    } catch (error) {
      // Only a file's errors have a code. The daemon hears of the browser's by other ways.
      const { code } = /** @type {any} */ (error);
      if (code && !told) tell(`Logins could not be saved (${code}), so new ones will not outlive the browser.`);
      told ||= Boolean(code);
    }
    busy = false;
  }, TICK_MS).unref();
}

/** @param {any} ctx camofox's plugin context */
export function keepLogins(ctx) {
  async function end(/** @type {string} */ profile) {
    const keeper = keepers.get(profile);
    if (!keeper) return;
    keepers.delete(profile);
    keeper.timers.forEach(clearInterval);
    if (keeper.timers.length) await within(LAST_SAVE_MS, keeper.saveNow().catch(() => {}));
  }
  ctx.events.on('session:created', (/** @type {any} */ { userId }) => {
    keepers.set(userId, new Keeper(userId, ctx.sessions.get(userId)));
  });
  ctx.events.on('session:destroying', (/** @type {any} */ { userId }) => end(userId));
  ctx.events.on('server:shutdown', () => Promise.all([...keepers.keys()].map(end)));
}
