// The driver: Playwright's primitives and events, for the daemon.
import { devices } from './emulation.js';
import { serve } from './link.js';
import { pageOps } from './pages.js';
import { profileOps } from './profiles.js';
import { install } from './scripting.js';
import { camofoxSessions } from './sessions.js';

/** @param {unknown} _app @param {any} ctx camofox's plugin context */
export function register(_app, ctx) {
  /** @type {Record<string, (args: any) => unknown>} */
  const ops = {
    ...pageOps,
    ...profileOps(camofoxSessions(ctx)),
    ping() {},
    devices,
    start: ({ script }) => void install(script),
  };
  ctx.events.once('server:started', () =>
    serve((op, args) => ops[op](args), () => process.kill(process.pid, 'SIGTERM')),
  );
}
