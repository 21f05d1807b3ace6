// The driver: Playwright's primitives and events, for the daemon.
import { playwright, proxyPrefs } from './boot.js';
import { hideSetters } from './camoufox.js';
import { send, serve } from './link.js';
import { folders, keepers, keepLogins } from './logins.js';
import { apply, install, pageOps, track } from './pages.js';

/** @param {unknown} _app @param {any} ctx camofox's plugin context */
export function register(_app, ctx) {
  /** @type {import('playwright-core').Browser} */
  let browser;
  /** @type {Promise<import('playwright-core').BrowserContext>} */
  let probe;
  let stopping = false;
  ctx.events.on('server:shutdown', () => (stopping = true));

  keepLogins(ctx);
  if (process.env.PIFOX_ENGINE === 'camoufox') {
    ctx.events.on('session:created', (/** @type {any} */ { context }) => context.addInitScript(hideSetters));
  }
  /** @type {Map<string, Promise<void>>} */
  const dropping = new Map();
  const server = process.env.PIFOX_PROXY;
  if (server) {
    ctx.events.on('session:creating', (/** @type {any} */ { contextOptions }) => (contextOptions.proxy = { server }));
    ctx.events.on('browser:launching', (/** @type {any} */ { options }) => {
      options.firefoxUserPrefs = { ...options.firefoxUserPrefs, ...proxyPrefs };
    });
  }

  // A round trip to the browser itself, since /health stays 200 when it is dead or frozen.
  const ping = async () => void (await (await (probe ??= browser.newContext())).cookies());

  /** @param {string} profile */
  async function session(profile) {
    await dropping.get(profile);
    const found = await ctx.getSession(profile);
    // camofox reaps a session that holds no lease.
    if (!found.pageLeases.size) found.pageLeases.add({ page: null });
    return found;
  }

  /** @type {Record<string, (args: any) => unknown>} */
  const ops = {
    ...pageOps,
    ping,
    async start({ script }) {
      const node = '({ queryAll: (_, id) => [globalThis.pifox.node(Number(id))] })';
      await playwright.selectors.register('pifox', node, { contentScript: true });
      browser = await ctx.ensureBrowser();
      browser.on('disconnected', () => send({ event: 'disconnected' }));
      install(script);
    },
    async open({ profile }) {
      const owner = await session(profile);
      const closedAlone = () => ping().then(() => !stopping && ctx.sessions.get(profile) === owner, () => false);
      return track(await owner.context.newPage(), owner.pageLeases, closedAlone, keepers.get(profile));
    },
    async context({ profile, path, args }) {
      const { context } = await session(profile);
      return apply(context, path, args);
    },
    async addCookies({ profile, cookies }) {
      await session(profile);
      await keepers.get(profile)?.cookies.put(cookies);
    },
    async changeStorage({ profile, origin, items }) {
      await session(profile);
      await keepers.get(profile)?.storage.change(origin, items);
    },
    saveLogins: ({ profile, cookies }) => keepers.get(profile)?.saveNow(cookies) ?? [],
    async drop({ profile }) {
      const dropped = session(profile).then(async () => {
        const keeper = keepers.get(profile);
        await ctx.destroySession(profile);
        await keeper?.shelf.erase();
      });
      dropping.set(profile, dropped.catch(() => {}));
      await dropped.finally(() => dropping.delete(profile));
    },
  };

  /** @param {string} op @param {any} args */
  function handle(op, args) {
    if (args.folder) folders.set(args.profile, args.folder);
    return ops[op](args);
  }

  ctx.events.once('server:started', () =>
    serve(handle, () => process.kill(process.pid, 'SIGTERM')),
  );
}
