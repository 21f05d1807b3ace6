// A profile's cookies: put back after a start, and saved when they change.
import { inner } from './pages.js';
import { inTurn, within } from './shelf.js';

const BATCH = 500;
const SMALL_MS = 15; // a jar that takes longer to read is read only on a sign of change, and seldom without
// Chromium empties its jar when its network process dies. The loss of this cookie tells that from a sign-out.
const CANARY = { name: 'canary', value: '1', domain: 'pifox.invalid', path: '/' };

/** @typedef {import('playwright-core').Cookie} Cookie */
const keyOf = (/** @type {any} */ one) => `${one.domain}\t${one.path}\t${one.name}\t${one.partitionKey ?? ''}`;
const siteOf = (/** @type {string} */ host) => host.split('.').slice(-2).join('.');

export class Cookies {
  /** @param {import('playwright-core').BrowserContext} context @param {import('./shelf.js').Shelf} shelf */
  constructor(context, shelf) {
    this.context = context;
    this.shelf = shelf;
    /** Saved cookies that the browser does not have yet, by site. @type {Map<string, Cookie[]>} */
    this.waiting = new Map();
    /** @type {Map<string, Promise<unknown>>} */
    this.arriving = new Map();
    this.saved = '[]';
    this.signalled = false;
    this.cost = 0;
    this.readAt = 0;
    this.turn = inTurn();
    this.loaded = this.load();
    this.restored = this.loaded.then(() => this.restore());
    context.on('response', (response) => {
      if (this.cost < SMALL_MS || this.signalled) return;
      response.headerValue('set-cookie').then((set) => set && (this.signalled = true), () => {});
    });
  }

  async load() {
    const saved = await this.shelf.read(this.shelf.cookies, ({ cookies }) => Array.isArray(cookies));
    this.queue(saved?.cookies ?? []);
  }

  /** @param {Cookie[]} cookies */
  queue(cookies) {
    this.saved = JSON.stringify(cookies);
    const now = Date.now() / 1000;
    const live = cookies.filter((one) => typeof one?.domain === 'string' && !(one.expires > 0 && one.expires < now));
    this.waiting = Map.groupBy(live, (one) => siteOf(one.domain));
  }

  async restore() {
    await this.add([CANARY]);
    while (this.waiting.size) {
      const sites = [];
      let count = 0;
      for (const [site, cookies] of this.waiting) {
        sites.push(site);
        if ((count += cookies.length) >= BATCH) break;
      }
      await this.restoreSites(sites);
    }
    await Promise.all(this.arriving.values());
    this.arriving.clear();
  }

  /** @param {string[]} sites */
  restoreSites(sites) {
    const added = this.add(sites.flatMap((site) => this.waiting.get(site) ?? []));
    for (const site of sites) if (this.waiting.delete(site)) this.arriving.set(site, added);
    return added;
  }

  /** Puts one host's cookies ahead of the others. @param {string} host */
  async need(host) {
    await this.loaded;
    const site = siteOf(host);
    await (this.waiting.has(site) ? this.restoreSites([site]) : this.arriving.get(site));
  }

  /** One bad cookie fails its whole batch, so halve until it is alone. @param {any[]} cookies */
  async add(cookies) {
    // Firefox reports "None" for a cookie that set no SameSite, but accepts that only of a secure one.
    const given = cookies.map((one) => (one.sameSite === 'None' && !one.secure ? { ...one, sameSite: undefined } : one));
    try {
      await this.context.addCookies(given);
    } catch {
      if (cookies.length < 2 || !this.context.browser()?.isConnected()) return;
      await this.add(cookies.slice(0, cookies.length >> 1));
      await this.add(cookies.slice(cookies.length >> 1));
    }
  }

  get due() {
    return this.cost < SMALL_MS || this.signalled || performance.now() - this.readAt > this.cost * 100;
  }

  /** Gives what the jar holds. A browser that is dead or frozen leaves the file as it is. @returns {Promise<Cookie[]>} */
  save() {
    return this.turn(async () => {
      await this.loaded;
      // While a large jar is still coming back, what has not arrived is taken from the file.
      const absent = new Set(this.waiting.keys());
      await Promise.all(this.arriving.values());
      const whole = await within(0, this.restored.then(() => true));
      this.signalled = false;
      const began = performance.now();
      /** @type {Cookie[]} */
      const all = await inner(this.context).cookies();
      this.readAt = performance.now();
      // Few cookies are cheap to read, however busy the machine was this time.
      this.cost = all.length < 1000 ? 0 : this.readAt - began;
      let cookies = all.filter((one) => one.domain !== CANARY.domain);
      const emptied = whole && cookies.length === all.length;
      if (emptied || absent.size) {
        const present = new Set(cookies.map(keyOf));
        /** @type {Cookie[]} */
        const lacking = JSON.parse(this.saved).filter(
          (/** @type {any} */ one) => one?.domain?.split && !present.has(keyOf(one)) && (emptied || absent.has(siteOf(one.domain))),
        );
        if (emptied) await this.add([...lacking, CANARY]);
        cookies = cookies.concat(lacking);
      }
      const text = JSON.stringify(cookies);
      if (text !== this.saved) {
        await this.shelf.write(this.shelf.cookies, { cookies }).catch((error) => {
          this.signalled = true;
          throw error;
        });
        this.saved = text;
      }
      return cookies;
    });
  }

  /** Saves, and gives the places in `wanted` of the cookies that the browser has dropped. @param {object[]} wanted */
  async missing(wanted) {
    const plain = (/** @type {object} */ one) => keyOf({ ...one, partitionKey: '' }).replace(/^\./, '');
    const present = new Set((await this.save()).map(plain));
    return wanted.flatMap((one, at) => (present.has(plain(one)) ? [] : [at]));
  }
}
