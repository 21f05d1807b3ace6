// A profile's cookies: put back after a start, and saved when they change.
//
// The file is what the browser holds, and then what is `waiting` to be given to it, site by site.
import { inner } from './pages.js';
import { fromEngine, toEngine } from './partitions.js';
import { inTurn } from './shelf.js';

const BATCH = 500;
const SMALL_MS = 15; // a jar that takes longer to read is read only on a sign of change, and seldom without
// Past 3,300 cookies, Chromium drops those that it was given and has not used, until 3,000 are left.
// So it gets only some unasked, and a further site's when a tab goes there.
const [ROOM, CROWDED] = process.env.PIFOX_ENGINE === 'chromium' ? [2500, 2900] : [Infinity, Infinity];
// It also empties its jar when its network process dies. The loss of this cookie tells that from a sign-out.
const CANARY = { name: 'canary', value: '1', domain: 'pifox.invalid', path: '/' };

const LONGEST_SECONDS = 400 * 86400 - 60; // Camoufox drops a cookie that would last longer, where others shorten its life

/** @typedef {import('playwright-core').Cookie} Cookie */
const keyOf = (/** @type {any} */ one) => `${one.domain}\t${one.path}\t${one.name}\t${one.partitionKey ?? ''}`;
const isLive = (/** @type {Cookie} */ one) => !(one.expires > 0 && one.expires < Date.now() / 1000);
const siteOf = (/** @type {string} */ host) =>
  host.split('.').slice(/[^.]\.(com?|org?|net?|ac|edu|gov)\.[a-z]{2}$/.test(host) ? -3 : -2).join('.');

export class Cookies {
  /** @param {import('playwright-core').BrowserContext} context @param {import('./shelf.js').Shelf} shelf */
  constructor(context, shelf) {
    this.context = context;
    this.shelf = shelf;
    /** By site, then by key. @type {Map<string, Map<string, Cookie>>} */
    this.waiting = new Map();
    /** What the browser had when it was last read, and has been given since. @type {Map<string, Cookie>} */
    this.held = new Map();
    /** Sites that pages have asked. No other can have signed out. @type {Set<string>} */
    this.asked = new Set();
    /** The browser's part of the file, or nothing if the file is behind. */
    this.saved = '[]';
    this.signalled = false;
    this.cost = 0;
    this.readAt = 0;
    this.turn = inTurn();
    this.loaded = this.turn(() => this.load());
    this.restored = this.loaded.then(() => this.restore());
    context.on('request', (request) => {
      if (!request.url().endsWith('/robots.txt')) this.need(URL.parse(request.url())?.hostname ?? '');
    });
    context.on('response', (response) => {
      if (this.cost < SMALL_MS || this.signalled) return;
      response.headerValue('set-cookie').then((set) => set && (this.signalled = true), () => {});
    });
  }

  async load() {
    const valid = (/** @type {any} */ { cookies }) => cookies.every((/** @type {any} */ one) => typeof one.domain === 'string');
    this.park((await this.shelf.read(this.shelf.cookies, valid))?.cookies ?? []);
    await this.add([CANARY]);
  }

  /** An expired cookie removes its like. @param {Cookie[]} cookies */
  park(cookies) {
    for (const one of cookies) {
      const site = siteOf(one.domain);
      const group = this.waiting.get(site) ?? new Map();
      isLive(one) ? group.set(keyOf(one), one) : group.delete(keyOf(one));
      group.size ? this.waiting.set(site, group) : this.waiting.delete(site);
    }
  }

  /** A batch at a turn, so that a tab's own site can come between. */
  async restore() {
    while (this.waiting.size && this.held.size < ROOM) {
      await this.turn(() => {
        const sites = [];
        let count = 0;
        for (const [site, group] of this.waiting) {
          if (count >= Math.min(BATCH, ROOM - this.held.size)) break;
          sites.push(site);
          count += group.size;
        }
        return this.deliver(sites);
      });
    }
  }

  /** @param {string[]} sites */
  async deliver(sites) {
    const cookies = sites.flatMap((site) => [...(this.waiting.get(site)?.values() ?? [])]);
    if (!cookies.length) return;
    await this.add(cookies);
    for (const site of sites) this.waiting.delete(site);
    this.hold(cookies);
  }

  /** @param {Cookie[]} cookies */
  hold(cookies) {
    for (const one of cookies) this.held.set(keyOf(one), one);
    this.saved = '';
  }

  /** Returns when the browser has a host's cookies. @param {string} host */
  async need(host) {
    const site = siteOf(host);
    this.asked.add(site);
    await this.loaded;
    if (this.waiting.has(site)) await this.turn(() => this.deliver([site]));
  }

  /** Takes imported cookies. One that the browser rejects fails them all. @param {Cookie[]} cookies */
  async put(cookies) {
    await this.restored; // or old cookies would land on top of new ones
    await this.turn(async () => {
      const full = this.held.size + cookies.length > ROOM;
      const known = new Set(full ? [...this.held.values()].map((one) => siteOf(one.domain)) : []);
      const fits = (/** @type {string} */ site) => !this.waiting.has(site) && (!full || known.has(site) || this.asked.has(site));
      const { now = [], later = [] } = Object.groupBy(cookies, (one) => (fits(siteOf(one.domain)) ? 'now' : 'later'));
      await this.give(now);
      this.hold(now);
      this.park(later);
    });
  }

  /** @param {any[]} cookies */
  give(cookies) {
    const latest = Math.floor(Date.now() / 1000) + LONGEST_SECONDS;
    return this.context.addCookies(cookies.map((one) => toEngine(one.expires > latest ? { ...one, expires: latest } : one)));
  }

  /** One bad cookie fails its whole batch, and then each is given alone. @param {any[]} cookies */
  async add(cookies) {
    // Firefox reports "None" for a cookie that set no SameSite, but accepts that only of a secure one.
    const given = cookies.map((one) => (one.sameSite === 'None' && !one.secure ? { ...one, sameSite: undefined } : one));
    await this.give(given).catch(() => Promise.allSettled(given.map((one) => this.give([one]))));
  }

  get due() {
    return this.cost < SMALL_MS || this.signalled || performance.now() - this.readAt > this.cost * 100;
  }

  /** The profile's cookies, with those in use first. */
  get all() {
    const { used = [], idle = [] } = Object.groupBy(this.held.values(), (one) => (this.asked.has(siteOf(one.domain)) ? 'used' : 'idle'));
    const waiting = [...this.waiting.values()].flatMap((group) => [...group.values()]);
    return [...used, ...idle, ...waiting.filter((one) => !this.held.has(keyOf(one)))];
  }

  /** A browser that is dead or frozen leaves the file as it is. */
  save() {
    return this.turn(async () => {
      this.signalled = false;
      const began = performance.now();
      /** @type {Cookie[]} */
      const jar = (await inner(this.context).cookies()).map(fromEngine);
      this.readAt = performance.now();
      // Few cookies are cheap to read, however busy the machine was this time.
      this.cost = jar.length < 1000 ? 0 : this.readAt - began;
      const cookies = jar.filter((one) => one.domain !== CANARY.domain);
      const [before, emptied, crowded] = [this.held, cookies.length === jar.length, jar.length > CROWDED];
      this.held = new Map(cookies.map((one) => [keyOf(one), one]));
      if (emptied || crowded) {
        const lost = [...before.values()].filter((one) => !this.held.has(keyOf(one)));
        this.park(lost.filter((one) => !crowded || !this.asked.has(siteOf(one.domain))));
      }
      if (emptied) {
        await this.add([CANARY]);
        await this.deliver([...this.asked]);
        this.restored = this.restore();
      }
      const text = JSON.stringify(cookies);
      if (text === this.saved) return;
      await this.shelf.write(this.shelf.cookies, { cookies: this.all }).catch((error) => {
        this.signalled = true;
        throw error;
      });
      this.saved = text;
    });
  }

  /** Saves, and gives the places in `wanted` of the cookies that the browser has dropped. @param {object[]} wanted */
  async missing(wanted) {
    await this.save();
    const plain = (/** @type {object} */ one) => keyOf({ ...one, partitionKey: '' }).replace(/^\./, '');
    const present = new Set(this.all.map(plain));
    return wanted.flatMap((one, at) => (present.has(plain(one)) ? [] : [at]));
  }
}
