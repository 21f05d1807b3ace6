// The page as a reader sees it, as HTML: without what is hidden, and with open shadow roots and frames of the
// same origin in place. It only reads, so it leaves no trace.
/** @param {number} limit most characters of HTML */
function capture(limit) {
  const SKIPPED = /^(script|style|noscript|template|link|meta|svg|canvas|video|audio|object|embed|select|datalist|wbr)$/;
  const BLOCKS = /^(div|p|li|[uod]l|d[dt]|h[1-6]|t[a-z]+|pre|section|article|main|aside|nav|header|footer|form|fig\w+|details|summary|blockquote|caption)$/;
  const KEPT = /^(id|class|role|itemprop|name|alt|colspan|rowspan|start|value|(data-)?lang(uage)?)$/;
  const MAX_DEPTH = 400;
  /** @type {string[]} */
  const out = [];
  let size = 0;
  let password = false;
  const put = (/** @type {string} */ text) => (size += text.length) <= limit && out.push(text);
  const safe = (/** @type {string} */ text) => text.replace(/[&<"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  // A form's fields and a document's images hide its properties of the same name.
  const own = (/** @type {any} */ type, /** @type {string} */ name, /** @type {unknown} */ of) => Reflect.get(type.prototype, name, of);

  /** @param {any} el @param {CSSStyleDeclaration} style */
  function isOutOfSight(el, style) {
    if (style.display === 'none') return true;
    if (style.display === 'contents') return false;
    const lifted = style.position === 'absolute' || style.position === 'fixed';
    if (lifted && el.parentElement?.querySelector(':scope > pre') && el.textContent.length < 30) return true; // A listing's copy button.
    // What fades in on scrolling is transparent until then, but stays in the flow and has a transition or a shift.
    const coming = style.transitionDuration !== '0s' || style.animationName !== 'none' || style.transform !== 'none';
    if (style.opacity === '0' && (lifted ? style.animationName === 'none' : !coming)) return true;
    const clips = style.overflowX !== 'visible' && style.overflowY !== 'visible' && el !== el.ownerDocument.body;
    if (!lifted && !clips) return false;
    if (el.querySelector('math')) return false; // A formula's source is kept out of sight beside its drawing.
    const box = el.getBoundingClientRect();
    if (!box.width && !box.height && !el.getClientRects().length) return false; // Not laid out yet.
    const escapes = (/** @type {Element} */ child) => getComputedStyle(child).position === 'fixed';
    return (clips && (box.width <= 1 || box.height <= 1) && ![...el.children].some(escapes)) || (lifted && Math.min(box.right + scrollX, box.bottom + scrollY) < -900);
  }

  /** @param {any} parent @param {CSSStyleDeclaration} style @param {boolean} inCode @param {number} depth */
  function children(parent, style, inCode, depth) {
    const assigned = parent.localName === 'slot' ? parent.assignedNodes() : [];
    const shown = style.visibility === 'visible' && style.fontSize !== '0px';
    const keepsLines = !inCode && /^(pre|break-spaces)/.test(style.whiteSpace);
    for (const node of assigned.length ? assigned : own(Node, 'childNodes', own(Element, 'shadowRoot', parent) ?? parent)) {
      const type = own(Node, 'nodeType', node);
      if (type === 1 && size <= limit) element(node, style, inCode, depth + 1);
      else if (type !== 3 && type !== 4) continue;
      else if (shown) put(keepsLines ? safe(node.data).replaceAll('\n', '<br>') : safe(node.data));
      else put(' ');
    }
  }

  /** @param {any} el @param {CSSStyleDeclaration} outer its parent's style @param {boolean} inCode @param {number} depth */
  function element(el, outer, inCode, depth) {
    let tag = own(Element, 'localName', el);
    if (SKIPPED.test(tag)) return;
    const style = getComputedStyle(el);
    if (isOutOfSight(el, style)) return;
    const visible = style.visibility === 'visible';
    if (depth > MAX_DEPTH) return put(safe(el.innerText ?? ''));
    if (tag === 'math') return visible && put(el.outerHTML);
    if (tag === 'br') return put('<br>');
    if (tag === 'textarea') return visible && el.readOnly && put(`<pre>${safe(el.value)}</pre>`);
    if (tag === 'input') {
      password ||= visible && el.type === 'password';
      return visible && el.type === 'checkbox' && put(`<input type="checkbox"${el.checked ? ' checked' : ''}>`);
    }
    if (tag === 'iframe' || tag === 'frame') {
      if (!visible || el.offsetWidth < 50 || el.offsetHeight < 30) return;
      if (el.contentDocument?.body) return element(el.contentDocument.body, style, inCode, depth + 1);
      return /^http/.test(el.src) && put(`<p><a href="${safe(el.src)}">Embedded page: ${safe(el.title || el.src.split('/')[2])}</a></p>`);
    }
    if (tag === 'img' && !visible) return;

    // The markup is read again without its styles, so it must say what they made of each element.
    const isBlock = !/^(inline|contents|ruby|math)/.test(style.display);
    const inRow = /flex/.test(outer.display) && /row/.test(outer.flexDirection);
    const isLine = isBlock && !inRow && style.display !== 'table-cell' && style.cssFloat === 'none' && style.position !== 'absolute';
    const isCode = isBlock && /^(pre|break-spaces)/.test(style.whiteSpace) && /mono|courier|consol|menlo/i.test(style.fontFamily);
    if (isCode && !inCode && /^(div|code|xmp|listing)$/.test(tag) && !el.querySelector('pre')) tag = 'pre';
    else if (tag === 'div' && (inCode ? !isLine : style.display === 'inline')) tag = 'span';
    else if (!/^[a-z][\w-]*$/.test(tag) || /^(body|frameset|xmp|plaintext)$/.test(tag)) tag = isBlock ? 'div' : 'span';
    const apart = !inCode && !BLOCKS.test(tag) && isBlock;
    const gap = !apart ? '' : isLine && !/grid/.test(outer.display) ? '<br>' : ' ';
    let open = `${gap}<${tag}${inCode && isLine ? ' data-block' : ''}`;
    for (const { name, value } of own(Element, 'attributes', el)) if (KEPT.test(name)) open += ` ${name}="${safe(value)}"`;
    if (tag === 'a' && el.href) open += ` href="${safe(el.getAttribute('href') === '#' ? '#' : String(el.href))}"`;
    if (tag === 'img' && /^http/.test(el.currentSrc || el.src)) open += ` src="${safe(el.currentSrc || el.src)}"`;
    put(`${open}>`);
    // Line numbers that the page keeps out of a selection are no part of the code.
    const decoration = inCode && style.userSelect === 'none' && outer.userSelect !== 'none' && /^\s*\d+\s*$/.test(el.textContent);
    if (!decoration) children(el, style, inCode || tag === 'pre', depth);
    if (tag !== 'img' && tag !== 'hr') put(`</${tag}>${gap === ' ' ? gap : ''}${gap === '<br>' && el.nextSibling?.data?.trim() ? gap : ''}`);
  }

  const body = own(Document, 'body', document);
  const title = own(Document, 'title', document);
  const type = own(Document, 'contentType', document);
  if (!/html/.test(type)) {
    const image = document.images?.[0];
    const { x, y, width, height } = image?.getBoundingClientRect() ?? {};
    const picture = image?.naturalWidth ? { side: Math.max(image.naturalWidth, image.naturalHeight), box: { x, y, width, height } } : null;
    const text = body?.querySelector(':scope > pre')?.textContent ?? '';
    return JSON.stringify({ url: location.href, title, type, picture, charset: document.characterSet, text: text.slice(0, limit) });
  }
  put(`<title>${safe(title)}</title>`);
  for (const el of document.querySelectorAll('meta[property="og:type"]')) put(el.outerHTML);
  for (const el of document.querySelectorAll('script[type="application/ld+json"]')) {
    put(`<script type="application/ld+json">${el.textContent?.match(/"@type"\s*:\s*"\w+"/g) ?? ''}</script>`);
  }
  put(`<body class="${safe(body?.className ?? '')}">`);
  const start = out.length;
  if (body) children(body, getComputedStyle(body), false, 0);
  let text = '';
  for (let at = start; at < out.length && text.length < 4000; at++) {
    const piece = out[at].replace(/<[^>]*>/g, ' ').replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
    text = (text + piece.slice(0, 20000)).replace(/\s+/g, ' ');
  }
  return JSON.stringify({ url: location.href, title, type, html: out.join(''), text, password, cut: size > limit });
}
