// Waits for the document and its styles. Says whether its content came with them, or may yet be drawn.
import { ownParagraphs, SITE_PARTS } from '../walls.js';

const ENOUGH_PROSE = 300;

const FURNITURE = /(^|[^a-z])(ads?|gpt|dfp)([^a-z]|$)|advert|banner|comment|disqus|share|social|related|recommend|newsletter|promo|cookie|consent|modal|toast/i;
const BLOCKED_MS = 20;

/** @param {number} ms @param {'parsed' | 'blocked' | 'now'} until `blocked` is also until a script holds the parser up */
export async function run(ms, until) {
  const late = AbortSignal.timeout(ms);
  /** @param {string[]} types */
  const next = (...types) =>
    new Promise((done) => {
      late.addEventListener('abort', done);
      for (const type of types) document.addEventListener(type, done, { capture: true, once: true });
    });
  if (!/html/.test(document.contentType)) return JSON.stringify({});
  const parsed = next('readystatechange');
  while (until !== 'now' && document.readyState === 'loading' && !late.aborted) {
    await Promise.race([parsed, new Promise((done) => AbortSignal.timeout(BLOCKED_MS).addEventListener('abort', done))]);
    const last = [...document.scripts].findLast((script) => script.src && !script.async && !script.defer);
    const isBlocked = last && document.readyState === 'loading' && document.body?.contains(last) && !last.nextSibling;
    if (isBlocked && until === 'blocked') return JSON.stringify({ blockedBy: last.getAttribute('src') });
  }
  // A sheet that has failed is told from one that is on its way by its entry.
  const isAwaited = (/** @type {any} */ link) => !link.sheet && link.href && !link.disabled && matchMedia(link.media || 'all').matches && !performance.getEntriesByName(link.href).length;
  const lacksStyles = () => document.readyState !== 'complete' && [...document.querySelectorAll('link[rel=stylesheet]')].some(isAwaited);
  while (lacksStyles() && !late.aborted) await next('load', 'error', 'readystatechange');
  if (late.aborted || !document.body || document.querySelector('meta[http-equiv="refresh" i]:not(noscript *),frame')) return JSON.stringify({});

  const paragraphs = ownParagraphs();
  const content = document.querySelector('main,[role=main]') ?? paragraphs[0]?.closest('article') ?? document.body;
  const isOwn = (/** @type {any} */ el) => !el.closest(SITE_PARTS) && el.checkVisibility();
  const isEmpty = (/** @type {any} */ el) => !el.textContent.trim() && !el.shadowRoot && !el.querySelector('img,svg,canvas,iframe,video,input');
  const isSameOrigin = (/** @type {any} */ frame) => URL.parse(frame.src)?.origin === origin;
  const hasScripts = [...document.scripts].some((script) => !/json|template/.test(script.type));
  const prose = paragraphs.reduce((sum, el) => sum + el.textContent.trim().length, 0);
  const mounts = [...content.querySelectorAll(':is(div,section,article,p,ul,ol,pre,table)[id],tbody,:not(:defined)'), ...document.querySelectorAll('#root,#app,#__next')];
  return JSON.stringify({
    isServed: (prose >= ENOUGH_PROSE || !hasScripts) && ![...document.querySelectorAll('iframe')].some((frame) => isSameOrigin(frame) && isOwn(frame)),
    hasGap: hasScripts && (mounts.some((el) => isEmpty(el) && isOwn(el) && !FURNITURE.test(`${el.id} ${el.className}`)) || [...content.querySelectorAll('[aria-busy=true],[role=progressbar]')].some(isOwn)),
  });
}
