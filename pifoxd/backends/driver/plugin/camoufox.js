// How Camoufox is launched, and what it runs in each document.
import { existsSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { keepFingerprint, ordinaryWindow } from './fingerprint.js';
import { visible } from './host.js';

const { CAMOUFOX_INSTALL_DIR: install, PIFOX_BROWSER: ownCopy, PIFOX_HUMANIZE: humanize } = process.env;

const PREFS = {
  // Past this many pages, they share processes, and one that spins freezes another.
  'dom.ipc.processCount': 256,
  // camofox asks for a history of 10 entries, which no ordinary browser has, and for the back-forward cache.
  'browser.sessionhistory.max_entries': 50,
  'browser.sessionhistory.max_total_viewers': 0,
};

/** What camofox asked of camoufox-js, and that module's own parts. @type {{ asked: any, draw: (options: object) => Promise<any>, Display: any }} */
let source;
export const remember = (/** @type {typeof source} */ given) => void (source = given);

/** A screen for one browser alone, as the clipboard belongs to the screen. Null if there is no Xvfb. */
async function startDisplay() {
  const display = new source.Display();
  return display.get().then((/** @type {string} */ name) => ({ name, end: () => display.kill() }), () => null);
}

/** Playwright's options for a launch. @param {string} fingerprint the file that keeps it */
export async function prepare(fingerprint) {
  const display = visible ? null : await startDisplay();
  const endDisplay = () => display?.end();
  const draw = (/** @type {boolean} */ geoip) =>
    source.draw({
      ...source.asked,
      ...ordinaryWindow,
      geoip,
      headless: !(visible || display),
      virtual_display: display?.name,
      env: { ...process.env },
      main_world_eval: true,
      humanize: Number(humanize) || false,
    });
  try {
    // Left alone, camoufox-js downloads the newest GeoIP database, unchecked, if it misses it.
    const drawn = await (source.asked.geoip && existsSync(`${install}/GeoLite2-City.mmdb`) ? draw(true).catch(() => draw(false)) : draw(false));
    keepFingerprint(drawn, fingerprint);
    Object.assign(drawn.firefoxUserPrefs, PREFS);
    // A user's own copy is run through links, and its pages' sandbox must be able to follow them.
    if (ownCopy) drawn.firefoxUserPrefs['security.sandbox.content.read_path_whitelist'] = `${dirname(realpathSync(ownCopy))}/`;
    return { drawn, endDisplay };
  } catch (error) {
    endDisplay();
    throw error;
  }
}

/** Runs before a page's scripts. Camoufox's own setters are globals that no other browser has. */
export function hideSetters() {
  const page = /** @type {any} */ (globalThis).document.defaultView.wrappedJSObject;
  const setter = /^set(Font|Audio|Canvas|Timezone|Screen|Navigator|WebGL|WebRTC|Speech)/;
  for (const name of Object.keys(page)) if (setter.test(name)) delete page[name];
}
