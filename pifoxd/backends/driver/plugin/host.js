// Playwright, as camofox has it, and what the daemon has chosen.
import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';

export const engine = process.env.PIFOX_ENGINE;
/** `chrome` or `remote`, for a browser that PiFox has not started. */
export const attached = process.env.PIFOX_ATTACHED;
export const visible = process.env.CAMOFOX_INTERACTIVE === 'desktop';

/** @type {typeof import('playwright-core')} */
export const playwright = createRequire(realpathSync(process.env.PIFOX_ENTRY ?? process.argv[1]))('playwright-core');

await playwright.selectors.register('pifox', '({ queryAll: (_, id) => [globalThis.pifox.node(Number(id))] })', { contentScript: true });

// Playwright has no public call into its isolated world, which a page can neither see nor patch.
// The lock file pins the version that `inner` reaches into.
export function inner(/** @type {any} */ outer) {
  try {
    return outer._connection.toImpl(outer);
  } catch {
    throw new Error('Target closed');
  }
}
export const world = (/** @type {any} */ frame) => frame._utilityContext();

/** The promise's value, or undefined if it takes too long. @template T @param {number} ms @param {Promise<T>} promise */
export function within(ms, promise) {
  const late = Promise.withResolvers();
  const timer = setTimeout(late.resolve, ms);
  return Promise.race([promise, /** @type {Promise<undefined>} */ (late.promise)]).finally(() => clearTimeout(timer));
}
