// Stands between Playwright and a browser that has other tabs. Playwright would attach to them all, restyle them, answer
// their dialogs and divert their downloads. Through this, it meets only the tabs that it opens or is lent.
import { constants, copyFileSync } from 'node:fs';

// A tab in the background draws only twice a second, unless it is being cast.
const KEEP_DRAWING = { format: 'jpeg', maxWidth: 16, maxHeight: 16, everyNthFrame: 1000 };

export class Filter {
  /** Playwright sets these two. @type {((message: any) => void) | undefined} */
  onmessage;
  /** @type {(() => void) | undefined} */
  onclose;
  /** The tabs that we have opened, or that one of ours has. No other is ever closed. */
  opened = new Set();
  /** By target. @type {Map<string, string>} */
  sessions = new Map();
  /** @type {Map<number, (reply: any) => void>} */
  waiting = new Map();
  lastId = 2 ** 30; // clear of Playwright's own
  downloadsFolder = '';
  /** The browser's own profile, which was in front when we came. @type {string | undefined} */
  firstContext;
  /** @type {Promise<string | undefined>} */
  frontTab = Promise.resolve(undefined);

  /** @param {WebSocket} socket an open one */
  constructor(socket) {
    this.socket = socket;
    socket.onmessage = ({ data }) => this.receive(JSON.parse(data));
    socket.onclose = () => this.onclose?.();
  }

  close() {
    this.socket.close();
  }

  /** A request of our own. @param {string} method @param {object} params @param {string} [sessionId] @returns {Promise<any>} */
  ask(method, params = {}, sessionId = undefined) {
    return new Promise((resolve, reject) => {
      this.waiting.set(++this.lastId, ({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result)));
      this.socket.send(JSON.stringify({ id: this.lastId, method, params, sessionId }));
    });
  }

  /** @param {string} targetId */
  async attach(targetId) {
    const { sessionId } = await this.ask('Target.attachToTarget', { targetId, flatten: true });
    this.sessions.set(targetId, sessionId);
    this.ask('Page.startScreencast', KEEP_DRAWING, sessionId).catch(() => {});
  }

  /** @param {string} targetId */
  letGo(targetId) {
    return this.opened.has(targetId) ? this.ask('Target.closeTarget', { targetId }) : this.ask('Target.detachFromTarget', { sessionId: this.sessions.get(targetId) });
  }

  /** From Playwright. @param {any} message */
  send(message) {
    const { id, method, params, sessionId } = message;
    if (method === 'Input.dispatchMouseEvent' ? params.type === 'mousePressed' : params?.key === 'Enter') this.noteFrontTab();
    const answer = this.insteadOf(method, params, sessionId);
    if (!answer) return this.socket.send(JSON.stringify(message));
    answer.then((result = {}) => ({ result }), (error) => ({ error: { message: error.message } })).then((reply) => this.onmessage?.({ id, sessionId, ...reply }));
  }

  /** @param {string} method @param {any} params @param {string} [sessionId] @returns {Promise<any> | null} */
  insteadOf(method, params, sessionId) {
    if (method === 'Page.bringToFront' || method === 'Browser.close' || method === 'Browser.setWindowBounds') return Promise.resolve();
    if (method === 'Page.stopScreencast') return this.ask(method, {}, sessionId).then(() => this.ask('Page.startScreencast', KEEP_DRAWING, sessionId));
    if (method === 'Page.startScreencast') return this.ask('Page.stopScreencast', {}, sessionId).then(() => this.ask(method, params, sessionId));
    if (method === 'Target.setAutoAttach' && !sessionId) return this.ask('Target.setDiscoverTargets', { discover: true });
    if (method === 'Target.closeTarget') return this.letGo(params.targetId);
    if (method === 'Target.createTarget') return this.create(params);
    if (method !== 'Browser.setDownloadBehavior' || params.browserContextId) return null;
    this.downloadsFolder = params.downloadPath;
    return this.ask(method, { behavior: 'default', eventsEnabled: true });
  }

  /** @param {any} params */
  async create(params) {
    const made = await this.ask('Target.createTarget', { browserContextId: this.firstContext, ...JSON.parse(JSON.stringify(params)), background: true });
    this.opened.add(made.targetId);
    await this.attach(made.targetId);
    return made;
  }

  /** A popup comes to the front, so the tab that was there is noted before input that may open one. */
  noteFrontTab() {
    const isFront = (/** @type {any} */ tab) => tab.embedderData?.tabActive;
    this.frontTab = this.ask('Target.getTargets', { filter: [{ type: 'tab' }] })
      .then(({ targetInfos }) => (targetInfos.filter(isFront).length === 1 ? targetInfos.find(isFront).targetId : undefined))
      .catch(() => undefined);
  }

  /** From the browser. @param {any} message */
  receive(message) {
    const { id, method, params, sessionId } = message;
    const own = this.waiting.get(id);
    this.waiting.delete(id);
    if (own) return own(message);
    if (method === 'Target.targetCreated' && params.targetInfo.type === 'page' && this.sessions.has(params.targetInfo.openerId)) this.adopt(params.targetInfo);
    if (method === 'Target.detachedFromTarget' && !sessionId) this.sessions.delete(params.targetId);
    if (method === 'Target.targetDestroyed') this.opened.delete(params.targetId);
    if (method === 'Browser.downloadWillBegin') this.noteDownload(params);
    if (method === 'Browser.downloadProgress' && params.filePath) this.keepDownload(params);
    this.onmessage?.(message);
  }

  /** The user may have opened one from a tab that we have borrowed, so that one's is only borrowed too. @param {any} popup */
  adopt({ targetId, openerId }) {
    if (this.opened.has(openerId)) this.opened.add(targetId);
    this.attach(targetId).catch(() => {});
    this.frontTab.then((front) => front && this.ask('Target.activateTarget', { targetId: front })).catch(() => {});
    this.frontTab = Promise.resolve(undefined);
  }

  /** Set to tell our pages' frames from the user's. @type {(frameId: string) => boolean} */
  isOurFrame = () => false;
  downloads = new Set();

  /** @param {any} begun */
  noteDownload({ guid, frameId }) {
    if (this.isOurFrame(frameId)) this.downloads.add(guid);
  }

  /** It has gone to the user's folder. Playwright looks for it in its own. @param {any} done */
  keepDownload({ guid, filePath }) {
    try {
      if (this.downloads.delete(guid)) copyFileSync(filePath, `${this.downloadsFolder}/${guid}`, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    } catch {
      // It is there already, or on another machine. Playwright then says that it is missing.
    }
  }
}
