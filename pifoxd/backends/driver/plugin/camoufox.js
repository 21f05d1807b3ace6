// How Camoufox is launched, and what it runs in each document.
import { existsSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { keepFingerprint, ordinaryWindow } from './fingerprint.js';

const { CAMOUFOX_INSTALL_DIR: install, PIFOX_BROWSER: ownCopy, PIFOX_HUMANIZE: humanize } = process.env;

const PREFS = {
  // Past this many pages, they share processes, and one that spins freezes another.
  'dom.ipc.processCount': 256,
  // camofox asks for a history of 10 entries, which no ordinary browser has, and for the back-forward cache.
  'browser.sessionhistory.max_entries': 50,
  'browser.sessionhistory.max_total_viewers': 0,
};

/**
 * Playwright's options for a launch.
 * @param {(options: object) => Promise<any>} draw camoufox-js's `launchOptions`
 * @param {any} asked what camofox asks of it
 */
export async function launchOptions(draw, asked) {
  const options = await draw({
    ...asked,
    ...ordinaryWindow,
    main_world_eval: true,
    humanize: Number(humanize) || false,
    // Left alone, camoufox-js downloads the newest GeoIP database, unchecked, if it misses it.
    geoip: asked.geoip && existsSync(`${install}/GeoLite2-City.mmdb`),
  });
  keepFingerprint(options);
  Object.assign(options.firefoxUserPrefs, PREFS);
  // A user's own copy is run through links, and its pages' sandbox must be able to follow them.
  if (ownCopy) options.firefoxUserPrefs['security.sandbox.content.read_path_whitelist'] = `${dirname(realpathSync(ownCopy))}/`;
  return options;
}

/** Runs before a page's scripts. Camoufox's own setters are globals that no other browser has. */
export function hideSetters() {
  const page = /** @type {any} */ (globalThis).document.defaultView.wrappedJSObject;
  const setter = /^set(Font|Audio|Canvas|Timezone|Screen|Navigator|WebGL|WebRTC|Speech)/;
  for (const name of Object.keys(page)) if (setter.test(name)) delete page[name];
}
