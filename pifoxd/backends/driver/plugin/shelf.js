// A profile's files. docs/logins.md has the formats; `pifoxd/profiles/folders.py` names the folder, and reads them too.
import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const VERSION = 1;
export const digest = (/** @type {string} */ text) => createHash('sha256').update(text).digest('hex');
// The digest keeps `Work` and `work` apart on macOS.
const fileName = (/** @type {string} */ text) => `${text.replace(/[^\w-]+/g, '_').slice(0, 60)}-${digest(text).slice(0, 12)}`;

export class Shelf {
  /** @param {string} profile @param {(text: string) => void} tell @param {string | null} folder with none, nothing is written */
  constructor(profile, tell, folder) {
    this.kept = Boolean(folder);
    this.profile = profile;
    this.tell = tell;
    this.folder = folder ?? join(tmpdir(), 'no-profile');
    this.cookies = join(this.folder, 'cookies.json');
    /** Files that could be neither read nor moved. @type {Set<string>} */
    this.stuck = new Set();
  }

  /** @param {string} origin */
  storage(origin) {
    return join(this.folder, 'storage', `${fileName(origin)}.json`);
  }

  /** The files of all origins, the last visited first. */
  async storages() {
    const folder = join(this.folder, 'storage');
    const names = (await fs.readdir(folder).catch(() => [])).filter((name) => name.endsWith('.json'));
    const dated = names.map(async (name) => {
      const path = join(folder, name);
      return { path, at: (await fs.stat(path).catch(() => null))?.mtimeMs ?? 0 };
    });
    return (await Promise.all(dated)).sort((a, b) => b.at - a.at).map(({ path }) => path);
  }

  /** Null if there is no such file, or if it had to be set aside. @param {string} path @param {(saved: any) => boolean} valid */
  async read(path, valid) {
    try {
      const saved = JSON.parse(await fs.readFile(path, 'utf8'));
      if (saved.version === VERSION && valid(saved)) return saved;
    } catch (error) {
      if (/ENOENT|ENOTDIR/.test(/** @type {any} */ (error).code)) return null;
    }
    const aside = `${path}.damaged-${Date.now()}`;
    await fs.rename(path, aside).catch(() => this.stuck.add(path));
    const kept = this.stuck.has(path) ? path : aside;
    this.tell(`A file of saved logins could not be read, so sign in again where needed. It is kept as ${kept}`);
    return null;
  }

  /** Whole or not at all. @param {string} path @param {object} content */
  async write(path, content) {
    if (!this.kept) return;
    if (this.stuck.has(path)) throw new Error(`${path} is damaged and cannot be moved`);
    await fs.mkdir(dirname(path), { recursive: true, mode: 0o700 });
    const text = JSON.stringify({ version: VERSION, profile: this.profile, ...content });
    await fs.writeFile(`${path}.draft`, text, { mode: 0o600, flush: true });
    await fs.rename(`${path}.draft`, path);
  }

  /** @param {string} path */
  async remove(path) {
    if (!this.stuck.has(path)) await fs.rm(path, { force: true });
  }

  async erase() {
    this.kept = false;
    await fs.rm(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  /** @param {string} path */
  async touch(path) {
    await fs.utimes(path, new Date(), new Date()).catch(() => {});
  }
}

/** The promise's value, or undefined if it takes too long. @template T @param {number} ms @param {Promise<T>} promise */
export function within(ms, promise) {
  /** @type {NodeJS.Timeout} */
  let timer;
  /** @type {Promise<undefined>} */
  const late = new Promise((resolve) => (timer = setTimeout(resolve, Math.max(ms, 0), undefined)));
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

/** Runs tasks one after another. */
export function inTurn() {
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  return /** @template T @param {() => Promise<T>} task */ (task) => {
    const result = last.then(task);
    last = result.catch(() => {});
    return result;
  };
}
