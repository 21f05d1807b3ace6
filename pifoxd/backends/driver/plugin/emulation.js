// Emulation for one page. Playwright's own is for a whole profile, which other sessions share.
import { inner, playwright } from './host.js';

/** @typedef {import('playwright-core').Page} Page */
/** @type {WeakMap<Page, { dispose(): Promise<void> }>} */
const scripts = new WeakMap();

export const devices = () => Object.entries(playwright.devices).map(([name, one]) => ({ name, ...one, ...one.viewport }));

/** Playwright sends a page's metrics again with each resize, so they are changed on their way. @param {any} client @param {any} device */
function keepMetrics(client, device) {
  delete client.send;
  if (!device) return;
  client.send = (/** @type {string} */ method, /** @type {any} */ params) => {
    const { isMobile: mobile, deviceScaleFactor } = device;
    if (method === 'Emulation.setDeviceMetricsOverride') Object.assign(params, { mobile, deviceScaleFactor, screenWidth: params.width, screenHeight: params.height });
    return Object.getPrototypeOf(client).send.call(client, method, params);
  };
}

/** @param {Page} page @param {any} wanted */
export async function emulate(page, { colorScheme, reducedMotion, device, offline, script }) {
  await page.emulateMedia({ colorScheme, reducedMotion: reducedMotion ? 'reduce' : null });
  const session = inner(page).delegate._mainFrameSession;
  if (session) {
    const client = session._client;
    keepMetrics(client, device);
    session._metricsOverride = undefined;
    await session._updateViewport();
    await client.send('Emulation.setUserAgentOverride', { userAgent: device?.userAgent ?? '' });
    await client.send('Emulation.setTouchEmulationEnabled', { enabled: Boolean(device?.hasTouch) });
    await client.send('Network.emulateNetworkConditions', { offline, latency: 0, downloadThroughput: -1, uploadThroughput: -1 });
  } else await page.setExtraHTTPHeaders(device ? { 'user-agent': device.userAgent } : {});
  await scripts.get(page)?.dispose();
  scripts.delete(page);
  if (script) scripts.set(page, await page.addInitScript(script));
}
