// What the daemon can call.

const sizes = () => ({
  x: scrollX,
  y: scrollY,
  width: innerWidth,
  height: innerHeight,
  pageHeight: Math.max(document.scrollingElement?.scrollHeight ?? 0, innerHeight),
});
const isThere = (/** @type {string} */ doc, /** @type {number} */ id) => doc === DOC && Boolean(node(id)) && isShown(node(id));
const title = () => clip(squeeze(document.title), 200);
/** Firefox's name for why it shows a page of its own in place of the site's, or ''. */
const browserError = () => /^about:\w+\?e=(\w+)/.exec(document.documentURI)?.[1] ?? '';
const hasFrames = () => Boolean(document.querySelector('iframe,frame'));
const insertAimed = (/** @type {string} */ text) => {
  if (guard) insert(text);
  return Boolean(guard);
};
/** Whether the focus is in a password field, and else the frame that has it, if any. */
function focusIsSecret() {
  const el = focused();
  return { doc: DOC, secret: Boolean(el && isSecret(el)), frame: el?.matches('iframe,frame') ? identify(el) : 0 };
}

/** @type {Record<string, (...args: any[]) => unknown>} */
const calls = {
  look, find, shows, begin: beginUnaimed, quiet, ready, change, aim, through, disarm, boxOf, optionsOf, stage, commit, insert, scroll, path, mimic,
  sizes, title, browserError, isThere, hasFrames, focusIsSecret, insertAimed, focusHolder, images, extract,
};

const api = {
  node,
  ids: (/** @type {Element[]} */ found) => found.map(identify),
  /** @param {string} name @param {...unknown} args */
  async run(name, ...args) {
    memo = {};
    return JSON.stringify((await calls[name](...args)) ?? null);
  },
};
