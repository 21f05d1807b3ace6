// Lists what a page shows, in document order. The daemon turns the list into a snapshot.

const LARGE = 2000; // elements; past this, a lazy walk does not enter what is far from the view
const DIALOGS = 'dialog[open],[role=dialog],[role=alertdialog],[aria-modal=true],[role=alert],[role=status]';
let opened = new WeakSet();
const passed = new WeakSet();
let looked = false;

/** Elements that a lazy walk enters wherever they are: on the way to a dialog, the focus, or a change. */
function hotPaths() {
  const spots = [0.02, 0.5, 0.98].flatMap((y) => [0.1, 0.5, 0.95].map((x) => [x * innerWidth, y * innerHeight]));
  const drawn = memo.large ? spots.map(([x, y]) => document.elementFromPoint(x, y)) : [];
  const hot = new Set();
  for (let el of [...document.querySelectorAll(DIALOGS), document.activeElement, ...drawn, ...touched]) {
    for (; el && !hot.has(el); el = parentOf(el)) hot.add(el);
  }
  return hot;
}

/** A link within a sentence, or to a place on this page: its words and its place say enough. @param {any} el */
function isCitation(el) {
  if (/^#./.test(el.getAttribute('href')) && document.getElementById(el.hash.slice(1))) return true;
  const worded = (/** @type {Node | null} */ side) => side?.nodeType === 3 && /\p{L}/u.test(side.textContent ?? '');
  return worded(el.previousSibling) && worded(el.nextSibling);
}

function focused() {
  let el = /** @type {any} */ (document.activeElement);
  while (el?.shadowRoot?.activeElement) el = el.shadowRoot.activeElement;
  return el;
}

/** The element with the focus, or the option that it points at. */
function focusHolder() {
  let el = focused();
  el = el?.getRootNode().getElementById(el.getAttribute('aria-activedescendant')) ?? el;
  return el && !el.matches('body,iframe') ? { ...describe(el), doc: DOC } : null;
}

/**
 * @param {{ lazy: boolean, afresh: boolean, marks: number[] }} options `marks` are nodes whose place in the
 *   list is wanted even if they show nothing. `afresh` forgets what earlier lazy walks entered.
 */
function look({ lazy, afresh, marks }) {
  if (afresh) opened = new WeakSet();
  if (afresh || !looked) touched.clear(); // a change is news only to one who saw the page before it
  looked = true;
  memo.large = lazy && document.getElementsByTagName('*').length > LARGE;
  const [high, wide] = [innerHeight, innerWidth];
  const hot = hotPaths();
  const marked = new Set(marks);
  const range = document.createRange();
  /** @type {any[]} */
  const items = [];
  /** @type {Map<string, [any, any][]>} */
  const twins = new Map();
  /** @type {{ first: Node, text: string, exact: boolean, depth: number, old: boolean } | null} */
  let run = null;
  let separator = '';

  /** How far outside the view a box is, in pixels; above it is negative. @param {DOMRect} box */
  const away = (box) =>
    Math.round(box.bottom < 0 ? box.bottom - 1 : Math.max(0, box.top - high, box.left - wide, -box.right));

  function flush() {
    const text = run && (run.exact ? run.text.replace(/^\n+|\s+$/g, '') : squeeze(run.text));
    if (run && text) {
      range.selectNodeContents(run.first);
      const { depth, old } = run;
      items.push({ id: identify(run.first), role: 'text', name: text, depth, old, away: away(range.getBoundingClientRect()) });
    }
    run = null;
    separator = '';
  }

  /** @param {any} el @param {DOMRect} box @param {number} depth @param {boolean} old */
  function pass(el, box, depth, old) {
    const heading = /^h[1-6]$/.test(el.localName) ? el : el.querySelector(HEADINGS);
    const last = items.at(-1);
    const known = old || passed.has(el);
    passed.add(el);
    if (last?.role === 'more' && !heading && last.depth === depth) return;
    const name = clip(squeeze(heading ? textOf(heading) : textOf(el)), 60);
    items.push({ id: identify(el), role: 'more', name, depth, old: known, away: away(box), state: heading ? 'heading' : '' });
  }

  /**
   * @param {any} el
   * @param {{ depth: number, mute: boolean, inControl: boolean, whole: boolean, old: boolean }} at
   */
  function visit(el, at) {
    const tag = el.localName;
    if (UNSEEN.has(tag) || isPermalink(el)) return;
    if (marked.size && marked.has(idOf.get(el) ?? 0)) {
      flush();
      items.push({ id: idOf.get(el), role: 'mark', name: '', depth: at.depth });
    }
    const style = getComputedStyle(el);
    const { display } = style;
    // A styled checkbox or upload hides the real input behind its label.
    const standIn = tag === 'input' && /^(checkbox|radio|file)$/.test(el.type) && labelsOf(el).find(isShown);
    if (!standIn && (display === 'none' || el.hidden === 'until-found')) return;
    const cell = display === 'table-cell';
    const block = tag === 'br' || !(cell || display.startsWith('inline') || display === 'contents');
    if (block) flush();
    else if (cell && (run || el.previousElementSibling?.hasChildNodes() === false)) separator = `${separator.trimEnd()} | `;
    else if (display !== 'inline' && run) separator ||= ' ';

    let scrolls = false;
    if (block && tag !== 'body' && tag !== 'html') {
      if (memo.large && !at.whole && !at.mute) {
        const box = el.getBoundingClientRect();
        const far = box.height > 0 && (box.bottom < -high / 4 || box.top > high * 3);
        if (far && !hot.has(el) && !opened.has(el)) return pass(el, box, at.depth, at.old);
        const changed = touched.has(el);
        const whole = changed && el.getElementsByTagName('*').length < 60;
        at = { ...at, whole, old: !changed && (at.old || (passed.has(el) && !opened.has(el))) };
        opened.add(el);
      } else if (memo.large) opened.add(el);
      const { overflowY } = style;
      if (overflowY !== 'visible' && !hot.has(el) && !(el.clientHeight && el.clientWidth) && !standIn && el instanceof HTMLElement) return;
      if (style.opacity === '0' && style.pointerEvents === 'none' && !standIn) return;
      scrolls = (overflowY === 'auto' || overflowY === 'scroll') && el.scrollHeight > el.clientHeight + 4;
    }

    const visible = style.visibility === 'visible';
    let role = visible || standIn ? roleOf(el, style) : '';
    if (role === 'clickable' && at.inControl && !el.hasAttribute('onclick') && !memo.hover) role = '';
    if (scrolls && !CONTROLS.has(role) && !role.endsWith('dialog')) role = 'scrollable';
    if (role === 'img' && (at.mute || !nameOf(el, role))) return;
    if (at.mute && !CONTROLS.has(role) && !el.matches(NESTED)) role = '';

    let inside = at;
    if (role) {
      const box = (standIn || el).getBoundingClientRect();
      if (role === 'iframe' && (box.width < 5 || box.height < 5)) return;
      const item = describe(el, role);
      const empty = (item.name ? !box.width && !box.height : !box.width || !box.height) && display !== 'contents' && !el.firstElementChild;
      // An icon has no width until its file has come.
      const awaited = style.content.startsWith('url(') || el.complete === false;
      if (empty && !awaited && (item.acts || role === 'img')) return;
      flush();
      items.push(Object.assign(item, { depth: at.depth, old: at.old, away: away(box) }));
      if (role === 'scrollable') Object.assign(item, { acts: true, hint: item.name ? '' : hintOf(el) });
      if (role === 'iframe' && el.loading === 'lazy' && item.away) item.state = 'unloaded';
      if (role === 'link') item.url = el.href?.baseVal ?? el.href;
      if (el.matches('[aria-modal=true],:modal')) item.state = `${item.state ?? ''} modal`.trim();
      if (item.acts) {
        const key = `${role} ${item.name} ${item.hint}`;
        if (!twins.get(key)?.push([item, el])) twins.set(key, [[item, el]]);
      }
      if (/^(input|select|textarea|iframe|frame|img|video|audio|progress|meter)$/.test(tag) || (role === 'textbox' && el.isContentEditable)) return;
      const said = item.name && !item.name.endsWith('…') && !el.hasAttribute('aria-labelledby') && !el.hasAttribute('aria-label');
      const mute = (LABELLED_BY_CONTENT.has(role) && said) || (FIELDS.has(role) && Boolean(item.value));
      inside = { ...at, depth: at.depth + 1, mute, inControl: at.inControl || /^(button|link)$/.test(role) };
    } else if (at.mute && el.matches(NESTED)) {
      inside = { ...at, mute: false }; // it is no part of the name
    } else if (tag === 'label' && !at.mute && el.control && (isShown(el.control) || /^(checkbox|radio|file)$/.test(el.control.type))) {
      // Its text is already the control's name.
      if (nameOf(el.control, '') === squeeze(textOf(el))) inside = { ...at, mute: true };
    }

    if (el.shadowRoot) observe(el.shadowRoot);
    for (const child of childrenOf(el)) {
      if (child.nodeType === 1) visit(child, inside);
      else if (child.nodeType === 3 && visible && !inside.mute) {
        if (!run && !child.data.trim()) continue;
        run ??= { first: child, text: '', exact: style.whiteSpace.startsWith('pre'), depth: inside.depth, old: inside.old };
        if (separator && !child.data.trim()) continue;
        run.text += separator + child.data;
        separator = '';
      }
    }
    if (block || role) flush();
    else if (display !== 'inline' && run) separator ||= ' ';
  }

  if (document.documentElement) visit(document.documentElement, { depth: 0, mute: false, inControl: false, whole: false, old: false });
  flush();
  for (const group of twins.values()) {
    // Links to one address do the same thing, so they need no telling apart.
    const { url } = group[0][0];
    const leads = url && !/#$|^javascript:/.test(url);
    const apart = group.some(([, el]) => !group[0][1].contains(el));
    if (!apart || (leads && group.every(([item]) => item.url === url))) continue;
    for (const [item, el] of group) if (!(leads && isCitation(el))) item.context = contextOf(el);
  }
  if (lazy) touched.clear();
  acting = false;
  noisy.clear();
  return {
    doc: DOC,
    url: location.href,
    title: title(),
    edited,
    items,
  };
}

/** @param {string} selector CSS, `text=…` or XPath @returns {Element[] | null} null if it is none of those */
function query(selector) {
  /** @type {(Document | ShadowRoot)[]} */
  const roots = [document];
  for (const root of roots) for (const el of root.querySelectorAll('*')) if (el.shadowRoot) roots.push(el.shadowRoot);
  const all = (/** @type {string} */ css) => roots.flatMap((root) => [...root.querySelectorAll(css)]);
  const [, quote, wanted] = /^text=(["']?)(.*)\1$/s.exec(selector) ?? [];
  if (wanted && !/^\/.*\/\w*$| >> /.test(wanted)) {
    const said = (/** @type {any} */ el) => squeeze(el.matches('input[type=submit],input[type=button]') ? el.value : el.textContent);
    const lower = squeeze(wanted).toLowerCase();
    const near = all('*').filter((el) => !el.closest('head,script,style') && said(el).toLowerCase().includes(lower));
    const exact = near.filter((el) => said(el) === squeeze(wanted));
    const found = quote || exact.some(isShown) ? exact : near;
    const parents = new Set(found.map(parentOf));
    return found.filter((el) => !parents.has(el));
  }
  try {
    if (!/^(xpath=|\(*\/)/.test(selector)) return all(selector.replace(/^css=/, ''));
    const result = document.evaluate(selector.replace(/^xpath=/, ''), document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return /** @type {any[]} */ (Array.from({ length: result.snapshotLength }, (_, n) => result.snapshotItem(n))).filter((el) => el.nodeType === 1);
  } catch {
    return null;
  }
}

/** The elements that a selector, or a list of ids, names. Hidden ones count only if none is shown. @param {string | number[]} wanted */
function find(wanted) {
  const all = typeof wanted === 'string' ? query(wanted) : wanted.map(node);
  if (!all) return null;
  const shown = all.filter(isShown);
  const found = shown.length ? shown : all;
  return {
    doc: DOC,
    count: found.length,
    shown: shown.length > 0,
    busy: isBusy(),
    items: found.slice(0, 10).map((el) => ({ ...describe(el), acts: true, context: found.length > 1 ? contextOf(el) : [] })),
    frames: all.length ? [] : (query('iframe,frame') ?? []).filter(isShown).map(identify),
  };
}

/** @param {string} text */
function shows(text) {
  const wanted = squeeze(text).toLowerCase();
  const hosts = (query('*') ?? []).flatMap((el) => [...(el.shadowRoot?.children ?? [])]).filter(isShown);
  return [document.body, ...hosts].some((/** @type {any} */ el) => squeeze(el?.innerText).toLowerCase().includes(wanted));
}
