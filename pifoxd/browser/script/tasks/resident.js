// Keeps the in-page script alive between calls on a server that can only evaluate. It lives in the
// closure of an event listener with a secret name, so the page gains no global and no attribute.

/** @param {string} key @param {unknown} api what `script/main.js` offers */
export function run(key, api) {
  const doc = Math.random().toString(36).slice(2);
  /** @type {Map<number, Promise<object>>} */
  const jobs = new Map();
  let leaving = false;
  // Unlike `setTimeout`, this uses up no timer number, and the script counts those.
  const pause = (/** @type {number} */ ms) => new Promise((resolve) => AbortSignal.timeout(ms).addEventListener('abort', () => resolve({})));

  function facts() {
    const [entry] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType('navigation'));
    const firefox = /^about:\w+error\?e=(\w+)/.exec(document.documentURI)?.[1];
    const chromium = location.protocol === 'chrome-error:' && (document.querySelector('.error-code')?.textContent || 'failed');
    const status = entry?.responseStatus ?? 0;
    const asked = /** @type {PerformanceResourceTiming[]} */ (performance.getEntriesByType('resource'))
      .filter(({ initiatorType }) => /frame|fetch|xmlhttp|object|embed/.test(initiatorType));
    const left = leaving;
    const holdsScripts = navigator.userAgent.includes('Chrome/');
    leaving = false;
    return {
      doc,
      url: chromium && entry ? entry.name : location.href,
      status,
      mime: document.contentType,
      failure: status ? '' : firefox || chromium || '',
      leaving: left,
      closable: Boolean(opener) || (holdsScripts && history.length < 2),
      holdsScripts,
      scale: devicePixelRatio,
      width: innerWidth,
      origins: [...new Set(asked.map(({ name }) => name.split('/', 3).join('/')))],
    };
  }

  const host = {
    /**
     * Starts a job, or looks in on one. camofox destroys a tab whose script takes long, and acts on
     * words in an error, so the answer comes within `ms` and is never an exception.
     * @param {number} id @param {number} ms @param {((api: any) => unknown) | null} work
     */
    async run(id, ms, work) {
      if (work) {
        const job = (async () => work(api))();
        jobs.set(id, job.then((value) => ({ done: true, value }), (error) => ({ done: true, error: String(error) })));
        if (jobs.size > 20) jobs.delete(/** @type {number} */ (jobs.keys().next().value));
      }
      const outcome = await Promise.race([jobs.get(id), pause(ms)]);
      if (outcome && 'done' in outcome) jobs.delete(id);
      return JSON.stringify({ ...outcome, facts: facts() });
    },
  };
  // A tab with only one entry in its history may be closed by its own page.
  if (history.length < 2 && !opener && location.href === 'about:blank') history.pushState(null, '');
  addEventListener('beforeunload', () => (leaving = true), true);
  document.addEventListener(key, (event) => (/** @type {CustomEvent} */ (event).detail.host = host));
  return host;
}
