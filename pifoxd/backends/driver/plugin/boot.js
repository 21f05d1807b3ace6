// Loaded with `node --import` ahead of an unmodified camofox server. It points camofox's plugin
// loader at the driver, and sets the engine. The install itself is shared, so it is never edited.
import { subscribe } from 'node:diagnostics_channel';
import { registerHooks } from 'node:module';
import { dirname } from 'node:path';
import { engine } from './host.js';
import { early, launch } from './launch.js';

const text = JSON.stringify;

// The daemon reads our output. If it dies, we still have browsers to close.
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
// camofox starts no browser and no screen of its own: each profile gets those, in `launch.js`.
replaced['camoufox-js/dist/virtdisplay.js'] = () => 'export class VirtualDisplay { get() { throw new Error("each profile has its own"); } kill() {} }';
if (engine === 'camoufox') {
  // Left alone, camoufox-js downloads the newest engine, unchecked, if it misses it.
  replaced['camoufox-js'] = (real) => `export * from ${text(real)}; import * as real from ${text(real)};
    import { CamoufoxFetcher } from ${text(new URL('pkgman.js', real))};
    import { VirtualDisplay } from ${text(new URL('virtdisplay.js', real))};
    import { remember } from ${text(new URL('camoufox.js', import.meta.url))};
    CamoufoxFetcher.prototype.install = () => { throw new Error('Camoufox is damaged: run pifoxctl setup --force'); };
    export const launchOptions = async (asked) => remember({ asked, draw: real.launchOptions, Display: VirtualDisplay }) ?? {};`;
} else {
  replaced['camoufox-js'] = () => 'export const Camoufox = null, launchOptions = async () => ({});';
}

// Launched now, so that the browser starts while camofox is still being imported. These variables give it options.
const first = process.env.PIFOX_FIRST && JSON.parse(process.env.PIFOX_FIRST);
if (first && engine !== 'camoufox' && !Object.keys(process.env).some((name) => /^(PROXY_|CAMOFOX_(LOCALE|TIMEZONE))/.test(name))) {
  const launched = launch(first, { viewport: null });
  early.set(first.profile, launched);
  // Playwright needs a few turns of the event loop to get as far as the process, and imports would hold those up.
  await Promise.race([launched.catch(() => {}), new Promise((spawned) => subscribe('child_process', spawned))]);
}

// Last, as a hook slows each later import.
registerHooks({
  resolve(specifier, context, next) {
    const found = next(specifier, context);
    if (!Object.hasOwn(replaced, specifier) || !context.parentURL?.endsWith('/server.js')) return found;
    return { url: `data:text/javascript,${encodeURIComponent(replaced[specifier](found.url))}`, shortCircuit: true };
  },
});
