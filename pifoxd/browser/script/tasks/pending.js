// Whether the page looks as if its content were still to come, and how much text it has so far.

export function run() {
  const { body, contentType, readyState, scripts } = document;
  if (!/html/.test(contentType)) return JSON.stringify({ waiting: readyState === 'loading' || Boolean(document.images?.[0]?.complete === false), size: 0 });
  const text = body?.innerText?.trim() ?? '';
  const shown = (/** @type {string} */ selector) => [...document.querySelectorAll(selector)].filter((el) => el.getClientRects().length);
  const empty = (/** @type {any} */ el) => !el.innerText?.trim() && ![el, ...el.querySelectorAll('*')].some((one) => one.shadowRoot || /^(img|canvas|iframe|video|input)$/.test(one.localName));
  const refresh = document.querySelector('meta[http-equiv="refresh" i]:not(noscript *)')?.getAttribute('content') ?? '';
  const thin = text.length < 1000;
  const placeholder = () =>
    empty(body) ||
    shown('main, [role=main], #root, #app, #__next, #content').some((el) => empty(el) || el.matches('[aria-busy=true]')) ||
    (thin && (/^\W*(loading|please wait)\b(.{0,30}(…|\.\.\.))?\W*$/im.test(text) || shown('[aria-busy=true], [class*=spinner], [class*=skeleton]').length > 0)) ||
    (text.length < 200 && shown(':is(div, section, article, p, ul, pre, tbody)[id]').some(empty));
  const waiting = readyState === 'loading' || (thin && /^\s*[0-3]\s*[;,]\s*\S/.test(refresh)) || Boolean(body && scripts.length && placeholder());
  return JSON.stringify({ waiting, size: text.length, sparse: scripts.length > 0 && text.length < 200 });
}
