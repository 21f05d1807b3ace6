// The machine that Camoufox shows to sites. camoufox-js draws a new one at each launch, and a login that moves to
// another machine is challenged or ended. So the first draw is kept. docs/logins.md has the file's format.
import fs from 'node:fs';

const VERSION = 1;
const CHUNK = 32767; // characters in each CAMOU_CONFIG_ variable
// These follow the settings and the proxy, so they are not part of the machine.
const SETTINGS = /^(locale:|geolocation:|webrtc:|timezone|humanize|allowMainWorld|addons|navigator\.language|headers\.Accept-Language)/;

/** What to ask of camoufox-js: a common desktop screen, with the window that the other engines have. */
export const ordinaryWindow = {
  window: [1280, 860],
  screen: { minWidth: 1440, maxWidth: 1920, minHeight: 900, maxHeight: 1200 },
};

/**
 * @typedef {Record<string, any>} Values
 * @typedef {{ version: number, platform: string, firefox: string, config: Values, prefs: Values }} Fingerprint
 */

/** Puts the kept fingerprint in place of the one just drawn. @param {{ env: Values, firefoxUserPrefs: Values }} options Playwright's @param {string} path with none, nothing is kept */
export function keepFingerprint(options, path) {
  const drawn = takeConfig(options.env);
  // A fixed length is itself a sign of spoofing, and PiFox reads the true one.
  delete drawn['window.history.length'];
  const fresh = {
    version: VERSION,
    platform: process.platform,
    firefox: /Firefox\/(\d+)/.exec(drawn['navigator.userAgent'])?.[1] ?? '',
    config: pick(centred(drawn), (key) => !SETTINGS.test(key)),
    prefs: pick(options.firefoxUserPrefs, (key) => key.startsWith('webgl.')),
  };
  const kept = path ? firstSaved(path, fresh) : fresh;
  // After an upgrade it is the same machine with a newer browser.
  const agent = kept.config['navigator.userAgent'].replaceAll(`${kept.firefox}.0`, `${fresh.firefox}.0`);
  putConfig(options.env, { ...kept.config, 'navigator.userAgent': agent, ...pick(drawn, (key) => SETTINGS.test(key)) });
  Object.assign(options.firefoxUserPrefs, kept.prefs);
}

/** The drawn position belongs to a window of another size, and may lie off the screen. @param {Values} config */
function centred(config) {
  const margin = (/** @type {string} */ side) => Math.max(0, (config[`screen.avail${side}`] - config[`window.outer${side}`]) >> 1);
  return {
    ...config,
    'window.screenX': (config['screen.availLeft'] ?? 0) + margin('Width'),
    'window.screenY': (config['screen.availTop'] ?? 0) + margin('Height'),
  };
}

/** The fingerprint in the file, which is `fresh` if there was none. @param {string} path @param {Fingerprint} fresh @returns {Fingerprint} */
function firstSaved(path, fresh) {
  const saved = read(path);
  if (saved) return saved;
  const draft = `${path}.draft-${process.pid}`;
  try {
    fs.writeFileSync(draft, JSON.stringify(fresh), { mode: 0o600, flush: true });
    fs.renameSync(draft, path);
  } catch (error) {
    console.error(`The fingerprint was not saved: ${error}`);
  } finally {
    fs.rmSync(draft, { force: true });
  }
  return read(path) ?? fresh;
}

/** Null if there is no file, or if it had to be set aside. @param {string} path @returns {Fingerprint | null} */
function read(path) {
  if (!fs.existsSync(path)) return null;
  try {
    const saved = JSON.parse(fs.readFileSync(path, 'utf8'));
    const whole = typeof saved.config['navigator.userAgent'] === 'string' && saved.prefs && saved.firefox;
    if (saved.version === VERSION && saved.platform === process.platform && whole) return saved;
  } catch {
    // It is damaged.
  }
  fs.renameSync(path, `${path}.damaged-${Date.now()}`);
  return null;
}

/** @param {Values} env @returns {Values} */
function takeConfig(env) {
  let text = '';
  for (let number = 1; `CAMOU_CONFIG_${number}` in env; number++) {
    text += env[`CAMOU_CONFIG_${number}`];
    delete env[`CAMOU_CONFIG_${number}`];
  }
  return JSON.parse(text);
}

/** @param {Values} env @param {Values} config */
function putConfig(env, config) {
  const text = JSON.stringify(config);
  for (let at = 0; at < text.length; at += CHUNK) env[`CAMOU_CONFIG_${at / CHUNK + 1}`] = text.slice(at, at + CHUNK);
}

/** @param {Values} values @param {(key: string) => boolean} wanted */
function pick(values, wanted) {
  return Object.fromEntries(Object.entries(values).filter(([key]) => wanted(key)));
}
