// The page as a reader sees it, as HTML: without what is hidden, and with open shadow roots and frames of the
// same origin in place. It only reads, so it leaves no trace.
import { browserError } from '../document.js';
import { Folds } from '../folded.js';
import { drawnFormula, isDrawingOfScript, scriptedFormula } from '../formulas.js';
import { cellsOf, GRIDS, numberedRows, partsOfRow } from '../grids.js';
import { iconName, meaningOfCell } from '../icons.js';
import { isMonospace, isStruck, pseudoText, raisedMark } from '../styled_text.js';
import { squeeze } from '../text.js';
import { childrenOf, getter, HEADINGS } from '../tree.js';
import { drawsText, keepsLines, sightOf, UNSEEN } from '../visibility.js';
import { wallSigns } from '../walls.js';

/** @param {number} limit most characters of HTML */
export function run(limit) {
  const SKIPPED = /^(svg|canvas|video|audio|object|embed|select|wbr)$/;
  const BLOCKS = /^(div|p|li|[uod]l|d[dt]|h[1-6]|t[a-z]+|pre|section|article|main|aside|nav|header|footer|form|fig\w+|details|summary|blockquote|caption)$/;
  const KEPT = /^(id|class|role|itemprop|name|alt|colspan|rowspan|start|value|aria-hidden|(data-)?lang(uage)?)$/;
  const MAX_DEPTH = 400;
  /** @type {string[]} */
  const out = [];
  let size = 0;
  /** Where in `out` each element that was read begins and ends. @type {Map<Element, number[]>} */
  const ranges = new Map();
  const folds = new Folds((el) => ranges.has(el));
  /** Notes on lines of code, which show when their mark has the focus. @type {Element[]} */
  const annotations = [];
  const NOT_LOADED = '(not loaded until it is clicked)';
  const put = (/** @type {string} */ text) => (size += text.length) <= limit && out.push(text);
  const safe = (/** @type {string} */ text) => text.replace(/[&<"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const [nodeType, localName] = [getter(Node, 'nodeType'), getter(Element, 'localName')];
  const { getAttributeNames, getAttribute } = Element.prototype;

  // Reading a style is most of the work, so each is read once, and only where it matters.
  /** @typedef {{ style: CSSStyleDeclaration, display: string, visible: boolean, opened?: boolean }} Look `opened` is within a panel that is invisible until then */
  /** @param {any} el @param {CSSStyleDeclaration} style @param {string} display */
  function isLeftOut(el, style, display) {
    const sight = sightOf(el, style, display);
    // A formula's source is kept out of sight beside its drawing.
    if (sight !== 'shown') return sight === 'transparent' || el.firstElementChild?.localName !== 'math' || (sight === 'absent' && el.nextElementSibling?.ariaHidden !== 'true');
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
      shown ??= look.opened || drawsText(look.style);
      const text = shown ? safe(child.data) : ' ';
      if (!inCode && text.includes('\n')) hasLines ??= keepsLines(look.style);
      put(hasLines ? text.replaceAll('\n', '<br>') : text);
    }
  }

  /** @param {any} el @param {Look} outer its parent's @param {boolean} inCode @param {number} depth */
  function element(el, outer, inCode, depth) {
    let tag = localName.call(el);
    if (tag === 'script' && /^math\/(tex|mml)/.test(el.type)) return put(scriptedFormula(el));
    if (UNSEEN.has(tag) || (SKIPPED.test(tag) && el.role !== 'img') || (hasScriptedMath && isDrawingOfScript(el))) return;
    const style = getComputedStyle(el);
    let { display } = style;
    let { opened } = outer;
    let visible = opened || style.visibility === 'visible';
    // A checkbox is often transparent, under one that the page draws.
    if (tag === 'input') return display !== 'none' && outer.visible && el.type === 'checkbox' && put(`<input type="checkbox"${el.checked ? ' checked' : ''}>`);
    const isOut = isLeftOut(el, style, display);
    if (inCode && (isOut || !visible) && el.parentElement?.matches('[tabindex="0"]:not(pre,code)') && el.textContent.trim()) return put(`(${annotations.push(el)})`);
    const isPanel = (isOut || (!visible && outer.visible)) && !inCode && folds.opens(el, style);
    if (isPanel) {
      opened ||= !visible;
      visible = true;
      if (display === 'none') display = /^(span|a|b|i|em|strong)$/.test(tag) ? 'inline' : 'block';
      if (!el.textContent.trim() && !el.shadowRoot && !el.querySelector('img,slot')) return el.role === 'region' && put(`<p>${NOT_LOADED}</p>`);
    } else if (isOut) return;
    if (tag === 'mjx-container') return visible && put(drawnFormula(el));
    if (tag !== 'img' && el.role === 'img' && (SKIPPED.test(tag) || !el.textContent.trim()) && !el.querySelector('img')) {
      return visible && el.ariaHidden !== 'true' && put(`<img alt="${safe(iconName(el))}">`);
    }
    if (depth > MAX_DEPTH) return put(safe(el.innerText ?? ''));
    if (tag === 'math') return visible && put(el.outerHTML);
    if (tag === 'br') return put('<br>');
    if (tag === 'textarea') return visible && el.readOnly && put(`<pre>${safe(el.value)}</pre>`);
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
    if (tag === 'span' && !inCode && !isBlock && raisedMark(el, style) === '^') tag = 'sup';
    const strikes = !inCode && isStruck(style);
    const apart = !inCode && !BLOCKS.test(tag) && isBlock;
    const gap = !apart ? '' : isLine && !/grid/.test(outer.display) ? '<br>' : ' ';
    let open = `${gap}<${tag}${inCode && isLine ? ' data-block' : ''}${tag === 'code' && !inCode && keepsLines(style) ? ' data-spaced' : ''}`;
    for (const name of getAttributeNames.call(el)) if (KEPT.test(name)) open += ` ${name}="${safe(getAttribute.call(el, name) ?? '')}"`;
    if (tag === 'a' && el.href) open += ` href="${safe(el.getAttribute('href') === '#' ? '#' : String(el.href))}"`;
    if (tag === 'img' && /^http/.test(el.currentSrc || el.src)) open += ` src="${safe(el.currentSrc || el.src)}"`;
    const range = [out.length, 0];
    ranges.set(el, range);
    put(`${open}>`);
    if (strikes) put('<del>');
    // Line numbers that the page keeps out of a selection are no part of the code.
    const decoration = inCode && style.userSelect === 'none' && outer.style.userSelect !== 'none' && /^\s*\d+\s*$/.test(el.textContent);
    const start = out.length;
    if (visible && (!inCode || el.parentElement?.matches('pre,code') || isLine)) put(inCode ? diffMarker(el) : safe(pseudoText(el, '::before')));
    if (!decoration) children(el, { style, display, visible, opened }, inCode || tag === 'pre', depth);
    if (!inCode && visible) put(safe(pseudoText(el, '::after')));
    if (tag === 'td' && visible) nameIcons(el, start);
    if (strikes) put('</del>');
    if (tag !== 'img' && tag !== 'hr') put(`</${tag}>${gap === ' ' ? gap : ''}${gap === '<br>' && el.nextSibling?.data?.trim() ? gap : ''}`);
    if (tag === 'pre' && annotations.length) put(`<ol>${annotations.splice(0).map((note) => `<li>${safe(squeeze(note.textContent))}`).join('')}</ol>`);
    range[1] = out.length;
  }

  /** @param {Element} line of code */
  const diffMarker = (line) => /^ ?[-+−] ?$/.exec(pseudoText(line, '::before'))?.[0].trim().replace('−', '-') ?? '';

  /** If a cell has given no words since `start`, it gives what its icon means. @param {Element} cell @param {number} start */
  function nameIcons(cell, start) {
    if (out.length - start > 40 || out.slice(start).some((piece) => /^(<img [^>]*alt="[^"]|<math|<a |\s*[^<\s\p{Co}])/u.test(piece))) return;
    const meaning = meaningOfCell(cell);
    if (meaning) out.fill('', start);
    put(safe(meaning));
  }

  /** Each tab's words go from its row to the top of its panel. */
  function labelPanels() {
    const tabs = [...ranges.keys()].filter((el) => el.role === 'tab');
    if (tabs.length) folds.pairByName(ranges.keys());
    const moved = new Set();
    for (const [panel, tab] of folds.tabs) {
      const [own, row] = [ranges.get(panel), ranges.get(tab)];
      if (!own || !row || tab.querySelector(HEADINGS)) continue;
      out[own[0]] += `<p><b>${safe(squeeze(tab.textContent))}</b></p>`;
      out.fill('', row[0], row[1]);
      moved.add(tab.closest('[role=tablist]')).add(tab);
    }
    for (const tab of tabs.filter((one) => !moved.has(one) && one.ariaSelected === 'false' && moved.has(one.closest('[role=tablist]') ?? one))) {
      const [from, to] = ranges.get(tab) ?? [];
      out.fill('', from, to);
      out[from] = `<p>${safe(squeeze(tab.textContent))} ${NOT_LOADED}</p>`;
    }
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
        const start = out.length;
        children(cell, { style, display: style.display, visible: true }, false, depth + 1);
        nameIcons(cell, start);
        put(`</${tag}>`);
      }
    }
    put('</table>');
  }

  const [body, title, type] = ['body', 'title', 'contentType'].map((name) => getter(Document, name).call(document));
  const hasScriptedMath = Boolean(document.querySelector('script[type^="math/"]'));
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
  // A page may hide all of itself until a script has run.
  if (style) children(body, { style, display: style.display, visible: true, opened: style.visibility !== 'visible' }, false, 0);
  labelPanels();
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
  return JSON.stringify({ url: location.href, title, type, html: out.join(''), cut: size > limit, failure: browserError(), signs: { title, text, ...(text.length < 4000 && wallSigns()) } });
}
