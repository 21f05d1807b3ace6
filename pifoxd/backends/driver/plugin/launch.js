// Starts a browser on a profile's own folder.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import * as camoufox from './camoufox.js';
import { engine, inner, playwright, visible } from './host.js';

const { PIFOX_BROWSER: executablePath, PIFOX_PROXY: proxy, PIFOX_DIRECT: direct } = process.env;
const CACHE_MB = 200;
// Chromium draws its address bar and its popups as web pages, in processes of their own, even where nobody can see them.
const UNSEEN_FEATURES = 'WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI,InitialWebUI,WebUIReloadButton';
// With host lists, nothing may go round the proxy: not DNS, and not WebRTC's UDP.
const strict = Boolean(process.env.PIFOX_STRICT);

// A profile keeps its preferences, so each of these is set either way.
const PREFS = {
  'network.proxy.allow_hijacking_localhost': Boolean(proxy),
  'pdfjs.disabled': !visible,
  'network.proxy.failover_direct': false,
  'network.dns.disablePrefetch': strict,
  'media.peerconnection.enabled': !strict,
  'browser.cache.disk.smart_size.enabled': false,
  'browser.cache.disk.capacity': CACHE_MB * 1024,
  // These would put addresses and typed text on the disk.
  'places.history.enabled': false,
  'browser.formfill.enable': false,
  'browser.sessionstore.privacy_level': 2,
  'browser.sessionstore.resume_from_crash': false,
};

/** @typedef {{ folder: string, fingerprint: string }} Place with no folder, the profile is a temporary one */

/** Chromium's viewer never hands over a PDF's bytes, so a PDF is saved, as it is in Firefox. @param {string} folder */
function savePdfs(folder) {
  const file = `${folder}/Default/Preferences`;
  let preferences = /** @type {any} */ ({});
  try {
    preferences = JSON.parse(readFileSync(file, 'utf8'));
  } catch {
    mkdirSync(`${folder}/Default`, { recursive: true });
  }
  if (preferences.plugins?.always_open_pdf_externally === !visible) return;
  writeFileSync(file, JSON.stringify({ ...preferences, plugins: { ...preferences.plugins, always_open_pdf_externally: !visible } }));
}

/** On a folder, Playwright would open a first window and wait for it, and the browser would end with its last. @param {any} type */
function withoutWindow(type) {
  const own = engine === 'firefox' ? inner(type)._bidiFirefox : inner(type);
  own._prepareToLaunch = async (/** @type {any} */ options, /** @type {unknown} */ _, /** @type {string} */ folder) => {
    const prepared = await Object.getPrototypeOf(own)._prepareToLaunch.call(own, { ...options, ignoreAllDefaultArgs: false }, false, folder);
    if (engine === 'chromium') savePdfs(prepared.userDataDir);
    // Without partitions, a frame from another site would get no storage at all.
    const browserArguments = prepared.browserArguments.map((/** @type {string} */ one) =>
      one.replace(',ThirdPartyStoragePartitioning', '').replace(/^--disable-features=/, visible ? '$&' : `$&${UNSEEN_FEATURES},`),
    );
    return { ...prepared, browserArguments };
  };
  return /** @type {import('playwright-core').BrowserType} */ (type);
}

/** @param {Place} place @param {object} given camofox's options for a context */
export async function launch({ folder, fingerprint }, given) {
  const options = { ...given, handleSIGTERM: false, handleSIGINT: false, handleSIGHUP: false, ignoreDefaultArgs: true };
  if (engine === 'chromium') {
    const args = ['--window-size=1280,860', `--disk-cache-size=${CACHE_MB << 20}`, '--hide-crash-restore-bubble'];
    // Left alone, Chromium goes round a proxy for all of loopback and for the link-local network.
    if (proxy) args.push(`--proxy-server=${proxy}`, `--proxy-bypass-list=<-loopback>;${direct}`);
    if (strict) args.push('--webrtc-ip-handling-policy=disable_non_proxied_udp');
    const own = { executablePath, headless: !visible, chromiumSandbox: process.getuid?.() !== 0, args };
    return withoutWindow(playwright.chromium).launchPersistentContext(folder, { ...own, ...options });
  }
  const proxied = proxy ? { proxy: { server: proxy } } : {};
  if (engine === 'firefox') {
    const firefoxUserPrefs = {
      ...PREFS,
      // A page restored from the back-forward cache reports no navigation.
      'browser.sessionhistory.max_total_viewers': 0,
      'fission.bfcacheInParent': false,
      // Otherwise a click does not reach a frame from another site.
      'remote.events.async.mouse.enabled': true,
    };
    return withoutWindow(playwright.firefox).launchPersistentContext(folder, { executablePath, headless: !visible, channel: 'moz-firefox', firefoxUserPrefs, ...proxied, ...options });
  }
  const { drawn, endDisplay } = await camoufox.prepare(fingerprint);
  try {
    const own = { ...drawn, firefoxUserPrefs: { ...drawn.firefoxUserPrefs, ...PREFS } };
    const context = await withoutWindow(playwright.firefox).launchPersistentContext(folder, { ...own, ...proxied, ...options });
    await context.on('close', endDisplay).addInitScript(camoufox.hideSetters);
    return context;
  } catch (error) {
    endDisplay();
    throw error;
  }
}

/** The browser that was started ahead of camofox, for the profile that the daemon expects to need first. */
export const early = new Map();
