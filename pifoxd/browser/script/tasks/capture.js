// The page as a reader sees it, as HTML: without what is hidden, and with open shadow roots and frames of the
// same origin in place. It only reads, so it leaves no trace.
import { cellsOf, GRIDS, numberedRows, partsOfRow } from '../grids.js';
import { isMonospace, isStruck, pseudoText, raisedMark } from '../styled_text.js';
import { childrenOf, getter } from '../tree.js';
import { drawsText, keepsLines, sightOf, UNSEEN } from '../visibility.js';

/** @param {number} limit most characters of HTML */
export function run(limit) {
  const SKIPPED = /^(svg|canvas|video|audio|object|embed|select|wbr)$/;
  const BLOCKS = /^(div|p|li|[uod]l|d[dt]|h[1-6]|t[a-z]+|pre|section|article|main|aside|nav|header|footer|form|fig\w+|details|summary|blockquote|caption)$/;
  const KEPT = /^(id|class|role|itemprop|name|alt|colspan|rowspan|start|value|(data-)?lang(uage)?)$/;
  const MAX_DEPTH = 400;
  /** @type {string[]} */
  const out = [];
  let size = 0;
  let password = false;
  const put = (/** @type {string} */ text) => (size += text.length) <= limit && out.push(text);
  const safe = (/** @type {string} */ text) => text.replace(/[&<"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const [nodeType, localName] = [getter(Node, 'nodeType'), getter(Element, 'localName')];
  const { getAttributeNames, getAttribute } = Element.prototype;

  // Reading a style is most of the work, so each is read once, and only where it matters.
  /** @typedef {{ style: CSSStyleDeclaration, display: string, visible: boolean }} Look */
  /** @param {any} el @param {CSSStyleDeclaration} style @param {string} display */
  function isLeftOut(el, style, display) {
    const sight = sightOf(el, style, display);
    // A formula's source is kept out of sight beside its drawing.
    if (sight !== 'shown') return sight === 'absent' || sight === 'transparent' || !el.querySelector('math');
    const isLifted = display !== 'inline' && /absolute|fixed/.test(style.position);
    return isLifted && el.parentElement?.querySelector(':scope > pre') && el.textContent.length < 30; // A listing's copy button.
  }

  /** @param {any} parent @param {Look} look @param {boolean} inCode @param {number} depth */
  function children(parent, look, inCode, depth) {
    let shown;
    let hasLines;
    for (const child of childrenOf(parent)) {
      const type = nodeType.call(child);
      if (type === 1 && size <= limit) element(child, look, inCode, depth + 1);
      if (type !== 3 && type !== 4) continue;
      shown ??= drawsText(look.style);
      const text = shown ? safe(child.data) : ' ';
      if (!inCode && text.includes('\n')) hasLines ??= keepsLines(look.style);
      put(hasLines ? text.replaceAll('\n', '<br>') : text);
    }
  }

  /** @param {any} el @param {Look} outer its parent's @param {boolean} inCode @param {number} depth */
  function element(el, outer, inCode, depth) {
    let tag = localName.call(el);
    if (UNSEEN.has(tag) || SKIPPED.test(tag)) return;
    const style = getComputedStyle(el);
    const { display } = style;
    if (isLeftOut(el, style, display)) return;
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
      if (el.contentDocument?.body) return element(el.contentDocument.body, { style, display, visible }, inCode, depth + 1);
      return /^http/.test(el.src) && put(`<p><a href="${safe(el.src)}">Embedded page: ${safe(el.title || el.src.split('/')[2])}</a></p>`);
    }
    if (tag === 'img' && !visible) return;
    if (tag !== 'table' && getAttribute.call(el, 'role') && el.matches(GRIDS) && el.querySelector('[role=row]')) return grid(el, depth);

    // The markup is read again without its styles, so it must say what they made of each element.
    const isBlock = !/^(inline|contents|ruby|math)/.test(display);
    const inRow = /flex/.test(outer.display) && /row/.test(outer.style.flexDirection);
    const isLine = isBlock && !inRow && display !== 'table-cell' && style.cssFloat === 'none' && style.position !== 'absolute';
    const isCode = isBlock && keepsLines(style) && isMonospace(style);
    if (isCode && !inCode && /^(div|code|xmp|listing)$/.test(tag) && !el.querySelector('pre')) tag = 'pre';
    else if (tag === 'div' && (inCode ? !isLine : display === 'inline')) tag = 'span';
    else if (!/^[a-z][\w-]*$/.test(tag) || /^(body|frameset|xmp|plaintext)$/.test(tag)) tag = isBlock ? 'div' : 'span';
    if (tag === 'span' && !inCode && !isBlock) tag = raisedMark(el, style) === '^' ? 'sup' : isStruck(style) ? 'del' : tag;
    const apart = !inCode && !BLOCKS.test(tag) && isBlock;
    const gap = !apart ? '' : isLine && !/grid/.test(outer.display) ? '<br>' : ' ';
    let open = `${gap}<${tag}${inCode && isLine ? ' data-block' : ''}${tag === 'code' && !inCode && keepsLines(style) ? ' data-spaced' : ''}`;
    for (const name of getAttributeNames.call(el)) if (KEPT.test(name)) open += ` ${name}="${safe(getAttribute.call(el, name) ?? '')}"`;
    if (tag === 'a' && el.href) open += ` href="${safe(el.getAttribute('href') === '#' ? '#' : String(el.href))}"`;
    if (tag === 'img' && /^http/.test(el.currentSrc || el.src)) open += ` src="${safe(el.currentSrc || el.src)}"`;
    put(`${open}>`);
    // Line numbers that the page keeps out of a selection are no part of the code.
    const decoration = inCode && style.userSelect === 'none' && outer.style.userSelect !== 'none' && /^\s*\d+\s*$/.test(el.textContent);
    if (!inCode && visible) put(safe(pseudoText(el, '::before')));
    if (!decoration) children(el, { style, display, visible }, inCode || tag === 'pre', depth);
    if (!inCode && visible) put(safe(pseudoText(el, '::after')));
    if (tag !== 'img' && tag !== 'hr') put(`</${tag}>${gap === ' ' ? gap : ''}${gap === '<br>' && el.nextSibling?.data?.trim() ? gap : ''}`);
  }

  /** A table that the page has built from other elements. @param {Element} el @param {number} depth */
  function grid(el, depth) {
    const numbered = [...numberedRows(el).values()].map(([row]) => row);
    const others = [...el.querySelectorAll('[role=row]:not([aria-rowindex])')].filter((row) => row.closest(GRIDS) === el && partsOfRow(row)[0] === row);
    put('<table>');
    if (Number(el.ariaRowCount) > numbered.length + others.length) put(`<caption>${numbered.length + others.length} of ${Number(el.ariaRowCount)} rows are drawn</caption>`);
    for (const row of [...others, ...numbered]) {
      put('<tr>');
      for (const cell of cellsOf(row)) {
        const [style, tag] = [getComputedStyle(cell), cell.role === 'columnheader' ? 'th' : 'td'];
        put(`<${tag}>`);
        children(cell, { style, display: style.display, visible: true }, false, depth + 1);
        put(`</${tag}>`);
      }
    }
    put('</table>');
  }

  const [body, title, type] = ['body', 'title', 'contentType'].map((name) => getter(Document, name).call(document));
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
  const style = body && getComputedStyle(body);
  if (style) children(body, { style, display: style.display, visible: style.visibility === 'visible' }, false, 0);
  let text = '';
  let spaced = false;
  for (let at = start; at < out.length && text.length < 4000; at++) {
    const piece = out[at].replace(/<[^>]*>/g, ' ').replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
    const squeezed = piece.slice(0, 20000).replace(/\s+/g, ' ');
    /** @type {string} */
    const added = spaced ? squeezed.trimStart() : squeezed;
    text += added;
    if (added) spaced = added.endsWith(' ');
  }
  return JSON.stringify({ url: location.href, title, type, html: out.join(''), text, password, cut: size > limit });
}
