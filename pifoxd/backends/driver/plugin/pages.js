// Pages: their events go to the daemon, and its calls go to them.
import { nextFrame } from './casting.js';
import { emulate } from './emulation.js';
import { bringToFront } from './focus.js';
import { isBehind, send } from './link.js';
import { engine, inner, visible, within, world } from './host.js';
import { Logged } from './logged.js';
import { collectReports, NOW, numbers as pageNumbers } from './reports.js';
import { ruled, setRoutes } from './routes.js';
import { scriptedWorld, textOf } from './scripting.js';
import { details, keepFrames } from './traffic.js';
import { closePage } from './windows.js';

/**
 * @typedef {import('playwright-core').Page} Page
 * @typedef {{ page: Page, things: Map<number, any>, frames: any[], logged: Logged, chooser?: any, fate?: Promise<void>, adopt?: (popup: Page) => void }} Tracked
 */
/** @type {Map<number, Tracked>} */
const pages = new Map();
const KEPT = 1000; // requests, dialogs and downloads that stay addressable, for each page
const UNTIMED = { race: (/** @type {unknown} */ sent) => sent }; // for Playwright's inner calls, which want a deadline
let serial = 0;

/** @param {any} root @param {string} path such as `mouse.click` @param {unknown[]} args */
async function apply(root, path, args) {
  const names = path.split('.');
  const method = /** @type {string} */ (names.pop());
  const result = await names.reduce((object, name) => object[name], root)[method](...args);
  return result?._guid ? null : result;
}

/**
 * @param {Page} page
 * @param {() => Promise<boolean>} closedAlone false if the page went down with the browser
 */
export function track(page, closedAlone) {
  const id = ++serial;
  /** @type {Tracked} */
  const tracked = { page, things: new Map(), frames: [inner(page.mainFrame())], logged: new Logged() };
  const numbers = new WeakMap();
  const emit = (/** @type {string} */ event, data = {}) => send({ event, page: id, data });
  const keep = (/** @type {object} */ thing) => {
    numbers.set(thing, ++serial);
    tracked.things.set(serial, thing);
    if (tracked.things.size > KEPT) tracked.things.delete(/** @type {number} */ (tracked.things.keys().next().value));
    return serial;
  };
  pages.set(id, tracked);
  pageNumbers.set(inner(page), id);

  // Chromium never reports the end of a shared worker's script. Unlike a page's own, it has no loader.
  const workers = new Set();
  inner(page).delegate._mainFrameSession?._client.on('Network.requestWillBeSent', (/** @type {any} */ { loaderId, type, request }) => {
    if (!loaderId && type === 'Script') workers.add(request.url);
  });
  page.on('request', (request) =>
    request.resourceType() === 'websocket' || // Camoufox reports it a second time, below.
    emit('request', {
      id: keep(request),
      url: request.url().slice(0, 8192),
      method: request.method(),
      kind: workers.delete(request.url()) ? 'worker' : request.resourceType(),
      main: request.isNavigationRequest() && request.frame() === page.mainFrame(),
      followed: Boolean(request.redirectedFrom()),
    }),
  );
  page.on('response', (response) =>
    emit('response', {
      id: numbers.get(response.request()) ?? 0,
      status: response.status(),
      mime: response.headers()['content-type'] ?? '',
      challenges: ['cf-mitigated', 'x-amzn-waf-action', 'x-vercel-mitigated'].some((name) => /challenge|captcha/.test(response.headers()[name])),
      attached: /^\s*attachment/i.test(response.headers()['content-disposition'] ?? ''),
      text: response.status() === 401 ? (response.headers()['www-authenticate'] ?? '').slice(0, 300) : '',
      ruled: ruled.has(response.request()),
      size: Math.min(Number.parseInt(response.headers()['content-length'], 10) + 1 || 0, 2 ** 40) - 1,
    }),
  );
  page.on('requestfinished', (request) => emit('finished', { id: numbers.get(request) ?? 0 }));
  page.on('requestfailed', (request) =>
    emit('finished', { id: numbers.get(request) ?? 0, error: request.failure()?.errorText || 'failed', ruled: ruled.has(request) }),
  );
  const toldAt = { asked: 0, answered: 0 };
  const tellOfFrame = (/** @type {'asked' | 'answered'} */ event) => {
    if (Date.now() - toldAt[event] < 10) return;
    toldAt[event] = Date.now();
    emit(event);
  };
  page.on('websocket', (socket) => {
    const number = keep(keepFrames(socket, tellOfFrame));
    emit('request', { id: number, url: socket.url().slice(0, 8192), method: 'GET', kind: 'websocket' });
    socket.on('socketerror', (error) => emit('finished', { id: number, error: error || 'failed' })).on('close', () => emit('finished', { id: number }));
  });
  page.on('framenavigated', (frame) => frame === page.mainFrame() && emit('navigated', { url: frame.url() }));
  // Playwright would keep each object that is logged, for as long as its document lives.
  inner(page).addConsoleMessage = (/** @type {any[]} */ ...[_worker, kind, values, place, text]) => {
    const stack = place?.url ? `${place.url.slice(0, 2000)}:${place.lineNumber + 1}:${place.columnNumber + 1}` : '';
    const number = tracked.logged.keep(values);
    if (!isBehind()) emit('console', { id: number, kind, stack, text: (text ?? values.map((/** @type {any} */ one) => one.preview()).join(' ')).slice(0, 2000) });
  };
  // What is thrown without a stack, such as a syntax error, has its place only in the protocol's own event.
  let [thrownAt, thrown] = ['', ''];
  inner(page).delegate._mainFrameSession?._client.prependListener('Runtime.exceptionThrown', (/** @type {any} */ { exceptionDetails: at }) => {
    thrownAt = at.url ? `${at.url}:${at.lineNumber + 1}:${at.columnNumber + 1}` : '';
    const members = at.exception?.className === 'Object' && at.exception.preview?.properties;
    thrown = members ? `{${members.map((/** @type {any} */ { name, value }) => `${name}: ${value}`).join(', ')}}` : '';
  });
  page.on('pageerror', (error) => {
    const frames = (error.stack ?? '').split('\n').filter((line) => /^\s+at /.test(line));
    emit('console', { kind: 'exception', text: (thrown || String(error)).slice(0, 2000), stack: (frames.join('\n') || thrownAt).slice(0, 6000) });
  });
  page.on('dialog', (dialog) =>
    emit('dialog', { id: keep(dialog), kind: dialog.type(), text: dialog.message().slice(0, 2000) }),
  );
  page.on('download', (download) =>
    emit('download', { id: keep(download), url: download.url().slice(0, 8192), text: download.suggestedFilename() }),
  );
  tracked.adopt = (popup) => emit('popup', { id: track(popup, closedAlone), url: popup.url() });
  page.on('popup', tracked.adopt);
  // With no listener Camoufox opens its own picker, which stays open and keeps any other from opening.
  if (engine === 'camoufox' && !visible) page.on('filechooser', () => {});
  page.on('crash', () => emit('lost'));
  page.on('close', () => {
    tracked.fate = closedAlone().then((alone) => {
      pages.delete(id);
      emit(alone ? 'closed' : 'lost');
    });
  });
  return id;
}

/** If Chromium has not kept a body, Playwright quietly sends a GET for it, even after a POST. @param {Page} page */
function forbidSecondRequests(page) {
  const client = inner(page).delegate._mainFrameSession?._client;
  const sessions = client && Object.getPrototypeOf(client);
  if (!sessions || sessions.plainSend) return;
  sessions.plainSend = sessions.send;
  sessions.send = function (/** @type {string} */ method, /** @type {unknown} */ params) {
    return method === 'Network.loadNetworkResource' ? Promise.reject(new Error('the body was not kept')) : this.plainSend(method, params);
  };
}

/** @type {Record<string, (tracked: Tracked, args: any) => Promise<unknown>>} */
const onPage = {
  async page({ page }, { path, args }) {
    if (path !== 'close') return apply(page, path, args);
    await collectReports(page);
    return closePage(page);
  },
  collectOne: ({ page }) => collectReports(page),
  thing: ({ things }, { id, path, args }) => apply(things.get(id), path, args),
  details: ({ things }, { id, isAnswered }) => details(things.get(id), isAnswered),
  frame: ({ page }, { after }) => nextFrame(page, after),
  logged: ({ logged }, { numbers }) => logged.texts(numbers),
  routes: ({ page }, { rules }) => setRoutes(page, rules),
  emulate: ({ page }, wanted) => emulate(page, wanted),
  grant: ({ page }, { permissions }) => page.context().clearPermissions().then(() => (permissions.length ? page.context().grantPermissions(permissions) : undefined)),
  // Camoufox's mends take this for a certificate. Firefox offers it only on its own page for one.
  async acceptCertificate({ page }, { url }) {
    if (engine !== 'camoufox') return page.evaluate('document.addCertException(true)');
    return inner(page.context())._browser.session.send('Browser.grantPermissions', { origin: new URL(url).origin, permissions: ['pifox-certificate'] });
  },
  credentials: ({ page }, { given }) => page.context().setHTTPCredentials(given),
  // How a Playwright test would find an element: by its role and name if that is enough, else in Playwright's own way.
  async locator({ page, frames }, { frame, node, role, name }) {
    const owner = /** @type {import('playwright-core').Frame} */ (page.frames().find((candidate) => inner(candidate) === frames[frame]));
    const [own, byRole] = [owner.locator(`pifox=${node}`), page.getByRole(role, { name, exact: true })];
    const isEnough = !frame && name && (await byRole.count().catch(() => 0)) === 1 && (await byRole.and(own).count()) === 1;
    return String(isEnough ? byRole : await own.normalize());
  },
  async body({ page, things }, { id }) {
    forbidSecondRequests(page);
    return (await things.get(id).response()).body();
  },
  script: ({ frames }, { frame, source, reports }) => textOf(frames[frame], reports ? `dispatchEvent(new Event('${NOW}')), ${source}` : source),
  // A task brings all that it needs, so the in-page script is not loaded for it.
  task: async ({ frames }, { source }) => (await world(frames[0])).evaluate(source),
  async child({ frames }, { frame, node }) {
    const handle = await (await world(frames[frame])).evaluateHandle(`pifox.node(${node})`);
    const child = await handle.contentFrame().finally(() => handle.dispose());
    if (!child) return null;
    return frames.includes(child) ? frames.indexOf(child) : frames.push(child) - 1;
  },
  async locate({ page, frames }, { selector }) {
    const handles = await page.locator(selector).elementHandles();
    const context = await scriptedWorld(frames[0]);
    return context
      .evaluate((/** @type {Element[]} */ found) => /** @type {any} */ (globalThis).pifox.ids(found), handles.map(inner))
      .finally(() => handles.forEach((handle) => handle.dispose().catch(() => {})));
  },
  async upload({ page, frames }, { frame, node, paths }) {
    const owner = page.frames().find((candidate) => inner(candidate) === frames[frame]);
    if (!owner) throw new Error('Frame was detached');
    await owner.locator(`pifox=${node}`).setInputFiles(paths, { timeout: 5000 });
  },
  // Stock Firefox counts clicks only within one command, and Playwright sends one for each press.
  async twice({ page }) {
    const click = ['pointerDown', 'pointerUp'].map((type) => ({ type, button: 0 }));
    await inner(page).delegate.rawMouse._performActions(UNTIMED, [...click, ...click]);
  },
  // Playwright has no key for a character outside the US layout, and Camoufox would set the field's value instead.
  async key({ page }, { key }) {
    const { rawKeyboard } = inner(page).delegate;
    const description = { key, text: key, code: '', keyCodeWithoutLocation: 0, location: 0 };
    await rawKeyboard.keydown(UNTIMED, new Set(), key, description, false);
    await rawKeyboard.keyup(UNTIMED, new Set(), key, description);
  },
  // A link that is clicked with a key held opens a tab that has no opener. Its first request tells whose it is.
  async expectTab({ page, adopt }, { url }) {
    const context = page.context();
    const hear = async (/** @type {Page} */ opened) => {
      if (/^(about:blank|:|)$/.test(opened.url())) return void opened.once('framenavigated', () => hear(opened).catch(() => {})); // It has yet to leave.
      let request = inner(opened.mainFrame())._currentDocument.request;
      while (request?.redirectedFrom()) request = request.redirectedFrom();
      const isMeant = (request?.url() ?? opened.url()).split('#')[0] === url.split('#')[0] && !(await opened.opener());
      if (!isMeant || [...pages.values()].some((one) => one.page === opened)) return;
      context.off('page', hear);
      adopt?.(opened);
    };
    context.on('page', hear);
    setTimeout(() => context.off('page', hear), 30_000).unref();
  },
  async expectChooser(tracked) {
    tracked.chooser?.stop();
    /** @type {(chooser: import('playwright-core').FileChooser) => void} */
    let hear;
    const opened = new Promise((resolve) => tracked.page.on('filechooser', (hear = resolve)));
    tracked.chooser = { opened, stop: () => tracked.page.off('filechooser', hear) };
    await tracked.page.title(); // Input takes another way to the page, and could overtake the order to listen.
  },
  async choose({ chooser }, { paths }) {
    const opened = await within(2000, chooser?.opened).finally(chooser?.stop);
    if (!opened) throw new Error('Timeout: no file chooser opened');
    await opened.setFiles(paths);
  },
};

export const pageOps = Object.fromEntries(
  Object.entries(onPage).map(([name, op]) => [
    name,
    async (/** @type {any} */ args) => {
      const tracked = pages.get(args.page);
      if (!tracked) throw new Error('Target closed');
      try {
        if (args.front) await bringToFront(tracked.page);
        return await op(tracked, args);
      } catch (/** @type {any} */ error) {
        // Playwright words these only for its public calls.
        throw /^(closed|crashed)$/.test(error?.type) ? new Error('Target closed') : error;
      } finally {
        await tracked.fate; // so that the daemon hears why before it hears the error
      }
    },
  ]),
);
