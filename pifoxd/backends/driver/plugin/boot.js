// Loaded with `node --import` ahead of an unmodified camofox server. It points camofox's plugin
// loader at the driver, and sets the engine. The install itself is shared, so it is never edited.
import { subscribe } from 'node:diagnostics_channel';
import { realpathSync } from 'node:fs';
import { createRequire, registerHooks } from 'node:module';
import { dirname } from 'node:path';

const { PIFOX_ENGINE: engine, PIFOX_BROWSER: executablePath } = process.env;
export const visible = process.env.CAMOFOX_INTERACTIVE === 'desktop';
const text = JSON.stringify;

// The daemon reads our output. If it dies, we still have logins to save.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

// The daemon watches the browser. camofox's own probe opens a window every few minutes, which takes the focus,
// and restarts the browser under every tab if that takes 5 s.
const { setInterval } = globalThis;
globalThis.setInterval = /** @type {any} */ (
  (/** @type {() => void} */ task, /** @type {any[]} */ ...rest) => setInterval(String(task).includes('health probe') ? () => {} : task, ...rest)
);

/** What camofox gets in place of a module, given the URL of the real one. @type {Record<string, (real: string) => string>} */
const replaced = {
  './lib/plugins.js': (real) => `export * from ${text(real)}; import * as real from ${text(real)};
    export const loadPlugins = (app, ctx) => real.loadPlugins(app, ctx, ${text({
      pluginsDir: dirname(import.meta.dirname),
      configPath: `${import.meta.dirname}/camofox.config.json`,
    })});`,
  // Only serves API docs, and is slow to import.
  './lib/openapi.js': () => 'export function mountDocs() {}',
};
if (engine === 'camoufox') {
  // Left alone, camoufox-js downloads the newest engine, unchecked, if it misses it.
  replaced['camoufox-js'] = (real) => `export * from ${text(real)}; import * as real from ${text(real)};
    import { CamoufoxFetcher } from ${text(new URL('pkgman.js', real))};
    import * as ours from ${text(new URL('camoufox.js', import.meta.url))};
    CamoufoxFetcher.prototype.install = () => { throw new Error('Camoufox is damaged: run pifoxctl setup --force'); };
    export const launchOptions = (asked) => ours.launchOptions(real.launchOptions, asked);`;
} else {
  replaced['camoufox-js'] = () => 'export const Camoufox = null, launchOptions = async () => ({});';
  replaced['camoufox-js/dist/virtdisplay.js'] = () =>
    'export class VirtualDisplay { get() { throw new Error("this engine runs headless"); } kill() {} }';
}

/** @type {typeof import('playwright-core')} */
export const playwright = createRequire(realpathSync(process.argv[1]))('playwright-core');

// With host lists, nothing may go round the proxy: not loopback, not DNS, and not WebRTC's UDP.
const proxied = Boolean(process.env.PIFOX_PROXY);
/** @type {Record<string, boolean>} */
export const proxyPrefs = proxied
  ? {
      'network.proxy.allow_hijacking_localhost': true,
      'network.proxy.failover_direct': false,
      'network.dns.disablePrefetch': true,
      'media.peerconnection.enabled': false,
    }
  : {};

if (engine !== 'camoufox') {
  const shared = { executablePath, headless: !visible, handleSIGTERM: false, handleSIGINT: false, handleSIGHUP: false };
  // Launched now, so that the browser starts while camofox is still being imported.
  const launched =
    engine === 'chromium'
      ? playwright.chromium.launch({
          ...shared,
          chromiumSandbox: process.getuid?.() !== 0,
          args: ['--window-size=1280,860', ...(proxied ? ['--webrtc-ip-handling-policy=disable_non_proxied_udp'] : [])],
        })
      : playwright.firefox.launch({
          ...shared,
          channel: 'moz-firefox',
          firefoxUserPrefs: {
            ...proxyPrefs,
            // A page restored from the back-forward cache reports no navigation.
            'browser.sessionhistory.max_total_viewers': 0,
            'fission.bfcacheInParent': false,
            // Otherwise a click does not reach a frame from another site.
            'remote.events.async.mouse.enabled': true,
          },
        });
  // Playwright needs a few turns of the event loop to get as far as the process, and imports would hold those up.
  await Promise.race([launched.catch(() => {}), new Promise((spawned) => subscribe('child_process', spawned))]);
  playwright.firefox.launch = () => launched;
}

// Last, as a hook slows each later import.
registerHooks({
  resolve(specifier, context, next) {
    const found = next(specifier, context);
    if (!Object.hasOwn(replaced, specifier) || !context.parentURL?.endsWith('/server.js')) return found;
    return { url: `data:text/javascript,${encodeURIComponent(replaced[specifier](found.url))}`, shortCircuit: true };
  },
});
