// A page's rules for its requests. The daemon makes them, and the last that matches is followed.

/**
 * @typedef {{ pattern: string, delay: number, abort: string, status: number, body: string, file: string, contentType: string }} Rule
 * @typedef {import('playwright-core').Page} Page
 */
/** @type {WeakMap<Page, { rules: Rule[] }>} */
const routed = new WeakMap();
/** The requests that a rule has answered, failed or delayed. */
export const ruled = new WeakSet();

/** @param {import('playwright-core').Route} route @param {Rule | undefined} rule */
async function follow(route, rule) {
  if (rule) ruled.add(route.request());
  if (rule?.delay) await new Promise((done) => setTimeout(done, rule.delay));
  if (rule?.abort) return route.abort(rule.abort);
  if (!rule?.status) return route.fallback();
  const { status, contentType, file, body } = rule;
  const answer = { status, contentType, headers: { 'cache-control': 'no-store' } };
  return route.fulfill(file ? { ...answer, path: file } : { ...answer, body }).catch(() => route.abort());
}

/** @param {Page} page @param {Rule[]} rules */
export async function setRoutes(page, rules) {
  const known = routed.get(page);
  if (!rules.length) {
    routed.delete(page);
    return page.unrouteAll();
  }
  if (known) return void (known.rules = rules);
  const own = { rules };
  routed.set(page, own);
  await page.route('**', (route) => follow(route, own.rules.findLast(({ pattern }) => new RegExp(pattern).test(route.request().url()))).catch(() => {}));
}
