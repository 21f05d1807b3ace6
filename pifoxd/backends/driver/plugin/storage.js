// A profile's local storage, one file an origin.
//
// An open origin is read in one of its frames, from the isolated world. Only a document can reach an
// origin's storage, so a page of our own, which loads nothing from the site, serves the others: to put
// saved items back, and to read what a page wrote just before it left.
import { visible } from './boot.js';
import { inner, world } from './pages.js';
import { askForReports } from './reports.js';
import { digest, inTurn, within } from './shelf.js';

const AT_START = 200; // origins that are put back unasked; an older one is when a tab first goes there
const READ_MS = 500;
const VISIT_MS = 10_000;
const CANARY = 'http://pifox.invalid'; // Chromium forgets all storage when its storage process dies
const engine = process.env.PIFOX_ENGINE;

/**
 * @typedef {import('playwright-core').Frame} Frame
 * @typedef {import('playwright-core').Page} Page
 * @typedef {{ name: string, value: string }} Item
 * @typedef {{ stamp: number, saved: string, names: string[], cookie: string, busy: boolean, turn: number }} Known
 */

/** Runs in the page. Gives items only if they differ from those given under the stamp `last`.
 * @param {[string, number, number]} args */
function read([origin, last, stamp]) {
  const page = /** @type {any} */ (globalThis);
  if (page.origin !== origin) return null;
  const store = page.localStorage;
  const names = Array.from({ length: store.length }, (_, at) => store.key(at)).sort();
  const items = names.map((name) => ({ name, value: store.getItem(name) }));
  const before = page.pifoxStorage?.stamp === last && page.pifoxStorage.items;
  const same = before?.length === items.length && items.every((one, at) => one.name === before[at].name && one.value === before[at].value);
  if (!same) page.pifoxStorage = { stamp, items };
  return { cookie: page.document.cookie, text: same ? null : JSON.stringify(items) };
}

/** Runs in the page. A null value removes its item. @param {[string, string]} args */
function put([origin, text]) {
  const page = /** @type {any} */ (globalThis);
  if (page.origin !== origin) throw new Error('Moved');
  for (const { name, value } of JSON.parse(text)) {
    value === null ? page.localStorage.removeItem(name) : page.localStorage.setItem(name, value);
  }
}

/** The origin whose own storage a frame has. A frame from another site has a partition, which is not that. @param {Frame} frame */
function originOf(frame) {
  const url = URL.parse(frame.url());
  if (!url?.protocol.startsWith('http')) return null;
  const host = url.hostname.replace(/^www\./, '');
  for (let above = frame.parentFrame(); above; above = above.parentFrame()) {
    const outer = URL.parse(above.url());
    const other = outer?.hostname.replace(/^www\./, '');
    if (outer?.protocol !== url.protocol || !(`.${host}`.endsWith(`.${other}`) || `.${other}`.endsWith(`.${host}`))) return null;
  }
  return url.origin;
}

const validFile = (/** @type {any} */ { origin, localStorage }) =>
  /^https?:/.test(origin) && localStorage.every((/** @type {any} */ one) => typeof one.name === 'string' && typeof one.value === 'string');

export class Storage {
  /**
   * @param {{ context: import('playwright-core').BrowserContext, pageLeases: Set<object> }} session
   * @param {import('./shelf.js').Shelf} shelf
   * @param {() => void} cookieChanged
   */
  constructor({ context, pageLeases }, shelf, cookieChanged) {
    this.context = context;
    this.leases = pageLeases;
    this.shelf = shelf;
    this.cookieChanged = cookieChanged;
    /** @type {Set<Page>} */
    this.pages = new Set();
    /** @type {Map<string, Known>} */
    this.known = new Map();
    /** Origins that may have changed since they were last read. @type {Set<string>} */
    this.visited = new Set();
    /** Files that the browser does not have yet. Nothing is saved over one. @type {Map<string, Promise<void> | null>} */
    this.waiting = new Map();
    /** @type {Page | null} */
    this.helper = null;
    /** What documents have reported and is not saved yet, by origin. @type {Map<string, { stamp: number, cookie: string, text: string }>} */
    this.reported = new Map();
    this.marked = false;
    this.stamps = 0;
    this.turn = inTurn();
    this.writes = inTurn();
    this.listed = this.list();
    this.restored = this.listed.then(() => this.restoreRecent());
  }

  async list() {
    for (const path of await this.shelf.storages()) this.waiting.set(path, null);
  }

  async restoreRecent() {
    for (const path of [...this.waiting.keys()].slice(0, AT_START)) await this.restore(path);
    await this.dismiss();
  }

  /** Puts one origin's items ahead of the others. @param {string} origin */
  async need(origin) {
    await this.listed;
    if (this.waiting.size) await this.restore(this.shelf.storage(origin));
  }

  /** @param {string} path */
  async restore(path) {
    if (this.waiting.get(path) === null) {
      const attempt = async () => {
        const saved = await this.shelf.read(path, (file) => validFile(file) && this.shelf.storage(file.origin) === path);
        if (saved) {
          await this.visit(saved.origin, (frame) => this.run(frame, put, [saved.origin, JSON.stringify(saved.localStorage)]));
          this.remember(saved.origin, JSON.stringify(saved.localStorage));
        }
        this.waiting.delete(path);
      };
      this.waiting.set(path, attempt().catch(() => void this.waiting.set(path, null)));
    }
    await this.waiting.get(path);
  }

  /** @param {Page} page */
  watch(page) {
    const note = (/** @type {Frame} */ frame) => {
      const origin = originOf(frame);
      if (origin && !this.visited.has(origin)) {
        this.visited.add(origin);
        this.shelf.touch(this.shelf.storage(origin));
        this.need(origin);
      }
    };
    this.pages.add(page);
    page.frames().forEach(note);
    page.on('framenavigated', note);
    page.on('close', () => this.pages.delete(page));
    page.on('crash', () => this.pages.delete(page));
  }

  /** The open origins, each with its frames. @param {Iterable<Page>} pages */
  open(pages = this.pages) {
    const frames = Map.groupBy([...pages].flatMap((page) => page.frames()), originOf);
    frames.delete(null);
    return /** @type {Map<string, Frame[]>} */ (frames);
  }

  /** Has documents report by themselves, in place of `saveOpen` and `saveLeft`. */
  listen() {
    const hear = (/** @type {Frame} */ frame, /** @type {import('./reports.js').Report} */ { origin, cookie, text }) => {
      if (originOf(frame) === origin) this.reported.set(origin, { stamp: ++this.stamps, cookie, text });
    };
    askForReports(this.context, hear).catch(() => {});
  }

  async saveReported() {
    await this.listed;
    const saves = [...this.reported].map(async ([origin, found]) => {
      if (this.waiting.has(this.shelf.storage(origin))) return void this.need(origin);
      await this.keep(origin, found);
      if (this.reported.get(origin) === found) this.reported.delete(origin);
      this.visited.delete(origin);
    });
    await all(saves);
    if (![...this.waiting.values()].some(Boolean)) await this.dismiss();
  }

  /** Saves the open origins. A page that spins holds up no other. */
  async saveOpen() {
    const reads = [...this.open()].map(async ([origin, frames]) => {
      this.visited.add(origin);
      const known = this.about(origin);
      const free = frames.filter((frame) => !stalled.has(frame));
      if (known.busy || !free.length) return;
      known.busy = true;
      try {
        if (!(await this.save(origin, free[known.turn % free.length]))) known.turn++;
      } finally {
        known.busy = false;
      }
    });
    await all(reads);
  }

  /** Saves the origins that were left. @param {boolean} last also those whose frames do not answer */
  async saveLeft(last) {
    if (visible && !last) return; // Our page would take the focus from a person who is typing.
    const open = this.open();
    const left = [...this.visited].filter((origin) => open.get(origin)?.every((frame) => last && stalled.has(frame)) ?? true);
    for (const origin of left) {
      this.visited.delete(origin);
      const frame = await this.visit(origin, (frame) => this.fetch(origin, frame)).catch(() => null);
      await this.keep(origin, frame);
    }
    if (engine === 'chromium' && !this.marked && [...this.known.values()].some(({ names }) => names.length) && !visible) {
      await this.visit(CANARY, async () => {}).catch(() => {});
    }
    if (![...this.waiting.values()].some(Boolean)) await this.dismiss();
  }

  /** A last reading of a page that is about to be closed, which spares a visit. @param {Page} page */
  async closing(page) {
    const own = this.open([page]);
    this.pages.delete(page);
    const others = this.open();
    const reads = [...own].map(async ([origin, [frame]]) => {
      if (others.has(origin) || stalled.has(frame)) return;
      this.visited.delete(origin);
      const found = await this.fetch(origin, frame);
      if (found) this.keep(origin, found).catch(() => this.visited.add(origin));
      else this.visited.add(origin);
    });
    await all(reads);
  }

  /** @param {string} origin @param {{ name: string, value: string | null }[]} items */
  async change(origin, items) {
    await this.need(origin);
    const found = await this.visit(origin, async (frame) => {
      await this.run(frame, put, [origin, JSON.stringify(items)]);
      return this.fetch(origin, frame);
    });
    await this.keep(origin, found);
  }

  /** Whether the frame answered. @param {string} origin @param {Frame} frame */
  async save(origin, frame) {
    const found = await this.fetch(origin, frame);
    await this.keep(origin, found);
    return Boolean(found);
  }

  /** @param {string} origin @param {Frame} frame @returns {Promise<{ stamp: number, cookie: string, text: string | null } | null>} */
  async fetch(origin, frame) {
    await this.listed;
    if (this.waiting.size && this.waiting.has(this.shelf.storage(origin))) {
      this.need(origin);
      this.visited.add(origin);
      return null;
    }
    const stamp = ++this.stamps;
    const asked = this.run(frame, read, [origin, this.about(origin).stamp, stamp]).catch(() => null);
    const found = await within(frame.page() === this.helper ? VISIT_MS : READ_MS, asked);
    if (found === undefined) {
      stalled.add(frame);
      // A large store on a busy machine is late, and still good.
      asked.then((late) => this.keep(origin, late && { ...late, stamp })).catch(() => {}).finally(() => stalled.delete(frame));
    }
    return found ? { ...found, stamp } : null;
  }

  /** @param {string} origin @param {{ stamp: number, cookie: string, text: string | null } | null} found */
  async keep(origin, found) {
    const known = this.about(origin);
    if (!found) return;
    if (found.cookie !== known.cookie) this.cookieChanged();
    known.cookie = found.cookie;
    const { text, stamp } = found;
    if (text === null) return;
    /** @type {Item[]} */
    const items = JSON.parse(text);
    const names = new Set(items.map(({ name }) => name));
    if (known.names.length && !known.names.some((name) => names.has(name)) && (await this.forgotten())) return;
    await this.writes(async () => {
      if (stamp < known.stamp) return;
      const path = this.shelf.storage(origin);
      if (digest(text) !== known.saved) {
        await (items.length ? this.shelf.write(path, { origin, localStorage: items }) : this.shelf.remove(path));
      }
      Object.assign(known, { stamp, saved: digest(text), names: [...names] });
    });
  }

  /** Whether the browser has lost its storage. If so, all of it is put back. */
  async forgotten() {
    if (!this.marked || visible) return false;
    const found = await this.visit(CANARY, (frame) => this.run(frame, read, [CANARY, -1, 0])).catch(() => null);
    if (found?.text === '[]') {
      this.marked = false;
      this.listed = this.list();
      this.restored = this.listed.then(() => this.restoreRecent());
    }
    return !found || found.text === '[]';
  }

  /** Runs a task in an empty document of an origin. @template T @param {string} origin @param {(frame: Frame) => Promise<T>} task */
  visit(origin, task) {
    return this.turn(async () => {
      const page = this.helper ?? (await this.summon());
      const go = async (/** @type {string} */ to) => {
        // A service worker could send this on to the site, so it is a path that does nothing there.
        await page.goto(`${to}/robots.txt`, { waitUntil: 'commit', timeout: VISIT_MS });
        return page.mainFrame();
      };
      const both = async () => {
        if (origin === CANARY && !this.marked) {
          await this.run(await go(CANARY), put, [CANARY, '[{"name":"canary","value":"1"}]']);
          this.marked = true;
        }
        return [await task(await go(origin))];
      };
      const done = await within(2 * VISIT_MS, both().catch(() => undefined));
      if (done) return done[0];
      this.helper = null;
      page.close().catch(() => {});
      throw new Error(`The storage of ${origin} could not be reached`);
    });
  }

  async summon() {
    const page = await this.context.newPage();
    const lease = { page };
    this.leases.add(lease);
    page.on('close', () => this.leases.delete(lease));
    await page.route('**', (route) => route.fulfill({ contentType: 'text/html', body: '<link rel=icon href=data:,>' }).catch(() => {}));
    return (this.helper = page);
  }

  async dismiss() {
    if (!this.helper) return;
    await this.turn(async () => {
      this.helper?.close().catch(() => {});
      this.helper = null;
    });
  }

  /** @param {Frame} frame @param {Function} code @param {unknown[]} args */
  async run(frame, code, args) {
    const context = await world(inner(frame));
    const expression = `JSON.stringify((${code})(${JSON.stringify(args)}) ?? null)`;
    if (engine !== 'firefox') return JSON.parse(await context.rawEvaluateJSON(expression));
    // Playwright's own call would count as a gesture of the user, which the page can see.
    const { _session: session, _target: target } = context.delegate;
    const answer = await session.send('script.evaluate', { expression, target, awaitPromise: false, userActivation: false });
    if (answer.type !== 'success') throw new Error(answer.exceptionDetails.text);
    return JSON.parse(answer.result.value);
  }

  /** @param {string} origin */
  about(origin) {
    if (!this.known.has(origin)) this.known.set(origin, { stamp: 0, saved: digest('[]'), names: [], cookie: '', busy: false, turn: 0 });
    return /** @type {Known} */ (this.known.get(origin));
  }

  /** @param {string} origin @param {string} text */
  remember(origin, text) {
    const names = JSON.parse(text).map((/** @type {Item} */ { name }) => name);
    Object.assign(this.about(origin), { stamp: ++this.stamps, saved: digest(text), names });
  }
}

/** Frames with a reading that has not come back. @type {WeakSet<Frame>} */
const stalled = new WeakSet();

/** Waits for all, and only then fails. @param {Promise<unknown>[]} tasks */
async function all(tasks) {
  for (const outcome of await Promise.allSettled(tasks)) if (outcome.status === 'rejected') throw outcome.reason;
}
