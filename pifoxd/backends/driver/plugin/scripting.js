// Runs code beside the in-page script, in a frame's isolated world.
import { attached, engine, world } from './host.js';

let script = '';
const scripted = new WeakSet();
const prepared = new WeakSet();

/** @param {string} source the in-page script */
export const install = (source) => (script = source);

/** Sending the script takes longer than running it. So Chromium keeps it, not yet run, for a page's later documents. @param {any} page Playwright's inner one */
function keepForLater(page) {
  if (engine !== 'chromium' || attached || prepared.has(page)) return;
  prepared.add(page);
  const source = `globalThis.loadPifox = () => ${script}`;
  page.delegate._mainFrameSession._client.send('Page.addScriptToEvaluateOnNewDocument', { source, worldName: page.delegate.utilityWorldName }).catch(() => {});
}

/** The isolated world of a frame, with the script in it. @param {any} frame */
export async function scriptedWorld(frame) {
  const context = await world(frame);
  if (scripted.has(context)) return context;
  if (!(prepared.has(frame._page) && (await context.rawEvaluateJSON("Boolean(globalThis.pifox ??= typeof loadPifox === 'function' ? loadPifox() : undefined)")))) {
    // Playwright's own helper is needed next, and can go in the same round trip.
    await Promise.all([context.rawEvaluateJSON(`void (globalThis.pifox ??= ${script})`), engine === 'chromium' || context.utilityScript()]);
    keepForLater(frame._page);
  }
  scripted.add(context);
  return context;
}

/** The value of an expression that gives text, or a promise of it. @param {any} frame @param {string} expression */
export async function textOf(frame, expression) {
  const context = await scriptedWorld(frame);
  if (engine !== 'chromium') return context.evaluate(expression);
  const { _client: client, _contextId: contextId } = context.delegate;
  const asked = client.send('Runtime.evaluate', { expression, contextId, awaitPromise: true, returnByValue: true, userGesture: true });
  const { result, exceptionDetails } = await context._raceAgainstContextDestroyed(asked).catch((/** @type {any} */ error) => {
    throw error.type === 'error' ? new Error('Execution context was destroyed') : error;
  });
  if (exceptionDetails) throw new Error(exceptionDetails.exception?.description ?? exceptionDetails.text);
  return result.value;
}
