// Pictures of a page for the live view. Chromium sends one whenever the page changes.
import { inner, within } from './host.js';

const OPTIONS = { format: 'jpeg', quality: 70, maxWidth: 1600, maxHeight: 1600 };
const UNASKED_MS = 3000;

/** @typedef {{ frame?: object, number: number, next: PromiseWithResolvers<void>, timer: NodeJS.Timeout }} Cast */
/** @type {WeakMap<object, Cast>} */
const casts = new WeakMap();
let serial = 0;

/** @param {any} client the page's session */
function start(client) {
  const hear = (/** @type {any} */ { data, metadata }) => {
    Object.assign(cast, { frame: { data, width: metadata.deviceWidth / metadata.pageScaleFactor, number: ++serial }, number: serial });
    cast.next.resolve();
    cast.next = Promise.withResolvers();
  };
  const stop = () => {
    casts.delete(client);
    client.off('Page.screencastFrame', hear);
    client.send('Page.stopScreencast').catch(() => {});
  };
  /** @type {Cast} */
  const cast = { number: 0, next: Promise.withResolvers(), timer: setTimeout(stop, UNASKED_MS) };
  client.on('Page.screencastFrame', hear); // Playwright confirms each.
  client.send('Page.stopScreencast').catch(() => {});
  client.send('Page.startScreencast', OPTIONS).catch(() => {});
  return cast;
}

/** The first picture after one that the daemon has, or null if none comes soon. @param {import('playwright-core').Page} page @param {number} after */
export async function nextFrame(page, after) {
  const client = inner(page).delegate._mainFrameSession._client;
  const cast = casts.getOrInsertComputed(client, start);
  cast.timer.refresh();
  if (cast.number <= after) await within(500, cast.next.promise);
  return cast.number > after ? cast.frame : null;
}
