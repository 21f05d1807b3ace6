// What an element is: its id, role, name and state, and the text that tells it from its twins.
// The files of this folder are joined into one function scope, which `main.js` ends.

const DOC = Math.random().toString(36).slice(2);
const NAME_LIMIT = 120;

/** @type {WeakMap<Node, number>} */
const idOf = new WeakMap();
/** @type {Map<number, WeakRef<any>>} */
const nodes = new Map();
const collected = new FinalizationRegistry((/** @type {number} */ id) => nodes.delete(id));
let lastId = 0;

/** @param {Node} target */
function identify(target) {
  let id = idOf.get(target);
  if (!id) {
    idOf.set(target, (id = ++lastId));
    if (target.nodeType === 1) {
      nodes.set(id, new WeakRef(target));
      collected.register(target, id);
    }
  }
  return id;
}

/** @param {number} id @returns {any} */
const node = (id) => nodes.get(id)?.deref();
const words = (/** @type {string} */ list) => new Set(list.split(' '));
const squeeze = (/** @type {string | null} */ text) => (text ?? '').replace(/\s+/g, ' ').trim();
const clip = (/** @type {string} */ text, /** @type {number} */ most) =>
  text.length > most ? `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;

const UNSEEN = words('script style noscript template head datalist defs title desc');
const FIELDS = words('textbox searchbox combobox spinbutton slider');
const LABELLED_BY_CONTENT = words(
  'button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option treeitem clickable heading',
);
const CONTROLS = new Set([...FIELDS, ...LABELLED_BY_CONTENT, 'listbox', 'file', 'canvas', 'video', 'audio']);
CONTROLS.delete('heading');
const GROUPS = words(
  'dialog alertdialog alert status navigation search form group radiogroup region row listitem table grid treegrid ' +
    'menu menubar tablist tabpanel toolbar tree tooltip banner contentinfo complementary main article',
);
/** @type {Record<string, string>} */
const TAG_ROLES = Object.assign(Object.create(null), {
  button: 'button', summary: 'button', textarea: 'textbox', img: 'img', iframe: 'iframe', frame: 'iframe',
  h1: 'heading', h2: 'heading', h3: 'heading', h4: 'heading', h5: 'heading', h6: 'heading',
  dialog: 'dialog', nav: 'navigation', form: 'form', fieldset: 'group', tr: 'row', li: 'listitem', table: 'table',
  main: 'main', aside: 'complementary', article: 'article', canvas: 'canvas', video: 'video', audio: 'audio',
  progress: 'progressbar', meter: 'progressbar',
});
/** @type {Record<string, string>} */
const INPUT_ROLES = {
  button: 'button', submit: 'button', reset: 'button', image: 'button', checkbox: 'checkbox', radio: 'radio',
  range: 'slider', number: 'spinbutton', search: 'searchbox', file: 'file',
};
const POINTERS = words('pointer move grab');
const HEADINGS = 'h1,h2,h3,h4,h5,h6';
const NESTED = '[role=group],[role=menu],[role=tree],[role=listbox],li > ul';

/** @param {any} el @returns {any} the parent as it is drawn, across slots and shadow roots */
const parentOf = (el) => el.assignedSlot ?? el.parentElement ?? el.parentNode?.host;

/** @param {any} el @returns {Iterable<any>} */
function childrenOf(el) {
  if (el.shadowRoot) return el.shadowRoot.childNodes;
  if (el.localName === 'slot' && el.assignedNodes().length) return el.assignedNodes();
  if (el.localName === 'details' && !el.open) return el.querySelectorAll(':scope > summary');
  return el.childNodes;
}

/** @param {Element} outer @param {any} el */
function holds(outer, el) {
  while (el && el !== outer) el = parentOf(el);
  return Boolean(el);
}

/** @param {Element} el */
function isShown(el) {
  if (!el.checkVisibility({ visibilityProperty: true, checkVisibilityCSS: true })) {
    return getComputedStyle(el).display === 'contents' && [...el.children].some((child) => child.checkVisibility());
  }
  return [el, ...el.children].some((part) => {
    const { width, height } = part.getBoundingClientRect();
    return width > 0 && height > 0;
  });
}

// Worked out at most once for each call from the daemon.
/** @type {{ labels?: Map<Node, Map<Element, HTMLLabelElement[]>>, hover?: string, large?: boolean, uses?: Map<string, number> }} */
let memo = {};

/** `el.labels` scans the document for each control. @param {Element} el */
function labelsOf(el) {
  const root = /** @type {Document} */ (el.getRootNode());
  let byControl = (memo.labels ??= new Map()).get(root);
  if (!byControl) {
    memo.labels.set(root, (byControl = new Map()));
    for (const label of root.querySelectorAll('label')) {
      if (label.control) byControl.set(label.control, [...(byControl.get(label.control) ?? []), label]);
    }
  }
  return /** @type {HTMLLabelElement[]} */ (byControl.get(el) ?? []);
}

/** @type {WeakMap<CSSStyleSheet, string[]>} */
const hoverRules = new WeakMap();

/** A selector for what gets a pointer cursor only under the mouse. */
function hoverPointers() {
  return (memo.hover ??= [...document.styleSheets]
    .flatMap((sheet) => {
      if (!hoverRules.has(sheet)) {
        let rules = /** @type {any[]} */ ([]);
        try {
          rules = [...sheet.cssRules];
        } catch {
          // A sheet from another origin is closed to us.
        }
        const hovers = rules.filter((rule) => rule.selectorText?.includes(':hover') && POINTERS.has(rule.style.cursor));
        const selectors = hovers.flatMap((rule) => rule.selectorText.split(/,(?![^(]*\))/));
        const plain = selectors.map((selector) => selector.replace(/(?<=[\w\])]):hover/g, ''));
        hoverRules.set(sheet, plain.filter((selector) => CSS.supports(`selector(${selector})`)));
      }
      return hoverRules.get(sheet);
    })
    .join(','));
}

/** The role that markup gives, or ''. @param {any} el */
function declaredRole(el) {
  const tag = el.localName;
  const given = el.getAttribute('role')?.trim().split(' ')[0];
  if (given && (CONTROLS.has(given) || GROUPS.has(given) || /^(heading|img|progressbar)$/.test(given))) return given;
  if (tag === 'a') return el.hasAttribute('href') ? 'link' : '';
  if (tag === 'input') return INPUT_ROLES[el.type] ?? 'textbox';
  if (tag === 'select') return el.multiple || el.size > 1 ? 'listbox' : 'combobox';
  if (el.isContentEditable && !el.parentElement?.isContentEditable) return 'textbox';
  return given === 'presentation' || given === 'none' ? '' : (TAG_ROLES[tag] ?? '');
}

/** Drag libraries turn off touch scrolling on their handles. @param {any} el @param {CSSStyleDeclaration} style */
const drags = (el, style) =>
  el.getAttribute('draggable') === 'true' ||
  (style.touchAction === 'none' && !style.cursor.endsWith('resize') && el.clientWidth * el.clientHeight < (innerWidth * innerHeight) / 4);

/** An icon in a clickable row, such as a mail's star, inherits the row's cursor but has its own action. @param {any} el */
function isRowIcon(el) {
  if (el.localName !== 'svg' && (el.hasChildNodes() || el instanceof SVGElement)) return false;
  const { width, height } = el.getBoundingClientRect();
  if (Math.min(width, height) < 8 || Math.max(width, height) > 32 || el.closest('[aria-hidden=true],label')) return false;
  let row = el;
  for (let up = parentOf(el); up && getComputedStyle(up).cursor === 'pointer'; up = parentOf(up)) {
    if (CONTROLS.has(declaredRole((row = up))) || (up.matches('[onclick]') && !up.textContent.trim())) return false;
  }
  // Beside a single label, an icon is only its picture.
  return /\S\s*[\n\t]\s*\S/.test(row.innerText ?? '');
}

/** The sign beside a heading that links to that heading. @param {any} el */
function isPermalink(el) {
  if (el.localName !== 'a' || !/^#./.test(el.getAttribute('href') ?? '') || /[\p{L}\p{N}]/u.test(el.textContent)) return false;
  const heading = el.closest(`${HEADINGS},dt`) ?? el.parentElement?.querySelector(`:scope > :is(${HEADINGS})`);
  const target = document.getElementById(el.getAttribute('href').slice(1));
  return Boolean(heading) && (el.id.endsWith(el.hash.slice(1)) || [el, heading, heading.parentElement].includes(target));
}

/** @param {any} el @param {CSSStyleDeclaration} style @returns {boolean} */
function looksClickable(el, style) {
  const tag = el.localName;
  if (el === document.body || el === document.documentElement || (tag === 'label' && el.control)) return false;
  // A list that takes clicks takes them for its items.
  if (tag === 'ul' && el.firstElementChild) return false;
  const list = tag === 'li' && el.parentElement?.localName === 'ul' && !el.parentElement.role && el.parentElement;
  if (list && (invitesClicks(list, getComputedStyle(list)) || (style.cursor === 'pointer' && list.matches('li > ul')))) return true;
  // A link that a script runs, and a choice in a pop-up grid such as a calendar.
  const scripted = tag === 'a' && (el.title || el.className) && !el.name;
  const choice = (tag === 'td' || el.role === 'gridcell') && el.hasAttribute('tabindex') && el.closest('dialog,[role=dialog]');
  return Boolean((scripted || choice) && el.textContent.trim()) || invitesClicks(el, style);
}

/** @param {any} el @param {CSSStyleDeclaration} style */
function invitesClicks(el, style) {
  if (el.hasAttribute('onclick') || drags(el, style)) return true;
  const hover = hoverPointers();
  if (hover && el.matches(hover)) return true;
  if (POINTERS.has(style.cursor)) {
    const parent = parentOf(el);
    // The cursor is inherited. A parent that has one only under the mouse must not change this.
    return getComputedStyle(parent).cursor !== style.cursor || isRowIcon(el);
  }
  return el.hasAttribute('tabindex') && el.tabIndex >= 0;
}

/** @param {any} el @param {CSSStyleDeclaration} style */
function roleOf(el, style) {
  const role = declaredRole(el);
  if (CONTROLS.has(role) || /^(iframe|dialog|tabpanel|menu|menubar|tree|grid|region|main)$/.test(role)) return role;
  return looksClickable(el, style) ? 'clickable' : role;
}

/** The text drawn inside an element, as far as a name needs it. @param {any} el @param {boolean} all */
function textOf(el, all = false) {
  let text = '';
  for (const child of childrenOf(el)) {
    if (text.length > NAME_LIMIT * 2) break;
    if (child.nodeType === 3) text += child.data.replace(/\s+/g, ' ');
    if (child.nodeType !== 1 || UNSEEN.has(child.localName) || child.matches(`select,textarea,${NESTED}`) || isPermalink(child)) continue;
    const style = getComputedStyle(child);
    if (style.display === 'none' || style.visibility === 'hidden') continue;
    if (!all && child.getAttribute('aria-hidden') === 'true') continue;
    const own = child.getAttribute('aria-label') || child.getAttribute('alt') || svgTitle(child);
    const inner = own ? ` ${own} ` : textOf(child, all);
    text += style.display === 'inline' && child.localName !== 'br' ? inner : ` ${inner} `;
  }
  return text;
}

const svgTitle = (/** @type {Element} */ el) => (el instanceof SVGElement ? el.querySelector(':scope > title')?.textContent : '');

/** @param {any} el @param {string} role */
function nameOf(el, role) {
  const tag = el.localName;
  const by = el.getAttribute('aria-labelledby');
  const sources = by?.split(/\s+/).flatMap((/** @type {string} */ id) => el.getRootNode().getElementById(id) ?? []) ?? [];
  const joined = (/** @type {Element[]} */ list) =>
    squeeze(list.map((part) => part.getAttribute('aria-label') || textOf(part)).join(' '));
  const pressable = tag === 'input' && role === 'button';
  const caption = tag === 'fieldset' || tag === 'table' ? el.querySelectorAll(':scope > :is(legend,caption)') : [];
  const name =
    joined(sources) ||
    squeeze(el.getAttribute('aria-label')) ||
    (pressable && squeeze(el.getAttribute('alt') || el.value || { submit: 'Submit', reset: 'Reset' }[/** @type {'submit'} */ (el.type)])) ||
    ('labels' in el && joined(labelsOf(el))) ||
    joined([...caption]) ||
    (LABELLED_BY_CONTENT.has(role) && (squeeze(textOf(el)) || squeeze(textOf(el, true)))) ||
    squeeze(el.getAttribute('alt') || el.getAttribute('title') || svgTitle(el) || el.getAttribute('placeholder'));
  return clip(name, NAME_LIMIT);
}

/** For an element with no name: what its author called it. @param {any} el */
function hintOf(el) {
  const file = (/** @type {string | null} */ url) => (url?.startsWith('data:') ? '' : url?.split(/[?#]/)[0].split('/').pop());
  const chosen = /\d|:/.test(el.id) ? '' : el.id; // the others are mostly generated
  const hint = el.getAttribute('name') || chosen || file(el.getAttribute('href')) || rareClasses(el) || el.id;
  return clip(squeeze(hint || file(el.getAttribute('src') ?? el.querySelector('img')?.getAttribute('src'))), 40);
}

/** Of the classes of an element and its icon, the rarest say most: `fa-trash`, not `btn`. @param {Element} el */
function rareClasses(el) {
  const uses = (memo.uses ??= new Map());
  const icon = el.textContent?.trim() ? null : el.querySelector('[class]');
  const names = [...new Set([...el.classList, ...(icon?.classList ?? [])])].slice(0, 12);
  for (const name of names) {
    // Each count is a pass over the document.
    if (!uses.has(name) && uses.size < 100) uses.set(name, document.getElementsByClassName(name).length);
  }
  const count = (/** @type {string} */ name) => uses.get(name) ?? 0;
  const least = Math.min(...names.map(count));
  return names.filter((name) => count(name) === least).slice(0, 3).join(' ');
}

const secret = new WeakSet();

/** Once a password field, always one: "show password" only changes the type. @param {any} el */
function isSecret(el) {
  if (el.type === 'password' || /password/.test(el.getAttribute('autocomplete') ?? '')) secret.add(el);
  return secret.has(el);
}

/** @param {any} el */
const isDisabled = (el) => el.matches(':disabled') || Boolean(el.closest('[aria-disabled=true]'));

/** @param {any} el @returns {boolean | 'mixed' | null} */
function checkedOf(el) {
  if (el.localName === 'input' && /^(checkbox|radio)$/.test(el.type)) return el.indeterminate ? 'mixed' : el.checked;
  const given = el.getAttribute('aria-checked') ?? el.getAttribute('aria-pressed');
  return given === 'mixed' ? given : given === null ? null : given === 'true';
}

/** @param {any} el @param {string} role */
function stateOf(el, role) {
  const on = (/** @type {string} */ name) => el.getAttribute(`aria-${name}`) === 'true';
  const checked = checkedOf(el);
  const branch = el.localName === 'li' && el.querySelector(':scope > ul:has(li)');
  const open = el.localName === 'summary' ? el.parentElement?.open : branch && isShown(branch);
  const expanded = el.getAttribute('aria-expanded') ?? ((branch || el.localName === 'summary') && String(open));
  const current = el.getAttribute('aria-current');
  return [
    el.localName === 'input' && /^(date|time|datetime-local|month|week|color)$/.test(el.type) && el.type,
    checked === 'mixed' ? checked : checked && (el.hasAttribute('aria-pressed') ? 'pressed' : 'checked'),
    expanded === 'true' ? 'expanded' : (expanded === 'false' || (role === 'menuitem' && el.ariaHasPopup)) && 'collapsed',
    /^(a|de)scending$/.exec(el.closest('[aria-sort]')?.getAttribute('aria-sort'))?.[0],
    role === 'clickable' && drags(el, getComputedStyle(el)) && 'draggable',
    on('selected') && 'selected',
    current && current !== 'false' && 'current',
    isDisabled(el) && 'disabled',
    (el.readOnly === true || on('readonly')) && 'readonly',
    (el.required === true || on('required')) && 'required',
    el.localName === 'select' && el.multiple && 'multiple',
    (on('invalid') || (el.willValidate && el.matches(':user-invalid'))) && 'invalid',
    isSecret(el) && (el.value ? 'password filled' : 'password'),
  ].filter(Boolean).join(' ');
}

/** @param {any} el @param {string} role @returns {string} */
function valueOf(el, role) {
  if (isSecret(el)) return '';
  if (el.localName === 'select') return [...el.selectedOptions].map((option) => squeeze(option.label)).join(', ');
  if (role === 'file') return [...el.files].map((file) => file.name).join(', ');
  if (!FIELDS.has(role) && role !== 'progressbar') return '';
  if (/^(input|textarea|progress|meter)$/.test(el.localName)) return String(el.value);
  return el.getAttribute('aria-valuetext') ?? el.getAttribute('aria-valuenow') ?? el.innerText?.trim() ?? '';
}

/** @param {any} el @param {string} role @returns {any} */
function describe(el, role = roleOf(el, getComputedStyle(el)) || 'generic') {
  const name = nameOf(el, role === 'generic' ? 'clickable' : role);
  /** @type {any} */
  const item = { id: identify(el), role, name };
  if (GROUPS.has(role) || role === 'heading') return item;
  item.acts = CONTROLS.has(role) || role === 'generic';
  item.state = stateOf(el, role);
  item.value = valueOf(el, role).slice(0, 100000);
  if (!name && item.acts) item.hint = hintOf(el);
  if (el.localName === 'select') item.options = [...el.options].map((option) => squeeze(option.label));
  return item;
}

/** A menu that opens in a row does not make it another row. @param {any} el */
const isPopup = (el) =>
  el.nodeType === 1 && el.matches('ul,[role=menu],[role=listbox],[role=tooltip]') && /absolute|fixed/.test(getComputedStyle(el).position);

/** The first pieces of text around an element, such as the cells of its row. @param {any} el */
function contextOf(el) {
  const ticking = /\d:\d\d|\bago$|^just now$/i;
  /** @type {string[]} */
  const pieces = [];
  let steps = 0;
  const gather = (/** @type {any} */ parent, /** @type {Node} */ skip) => {
    for (const child of childrenOf(parent)) {
      if (pieces.length >= 6 || ++steps > 200) return;
      if (child === skip || isPopup(child)) continue;
      let text = child.nodeType === 3 ? squeeze(child.data) : '';
      if (child.nodeType === 1 && !UNSEEN.has(child.localName) && !child.matches('button,[role=button],select,textarea')) {
        if (child.matches('input:read-only[type=text]') && !isSecret(child)) text = squeeze(child.value);
        else if (child.checkVisibility() || getComputedStyle(child).display === 'contents') gather(child, skip);
      }
      if (/[\p{L}\p{N}]/u.test(text) && !(pieces.length && ticking.test(text))) pieces.push(clip(text, 60));
    }
  };
  // Where twins share one parent, only the text just before each one tells them apart.
  const flat = [el.previousElementSibling, el.nextElementSibling].some((other) => other?.localName === 'br');
  if (flat && squeeze(el.previousSibling?.textContent)) return [clip(squeeze(el.previousSibling.textContent), 60)];
  const row = el.closest('tr,[role=row]');
  if (row) gather(row, el);
  for (let from = el, hops = 0; !pieces.length && parentOf(from) && hops < 8; from = parentOf(from), hops++) {
    gather(parentOf(from), from);
  }
  return pieces;
}
