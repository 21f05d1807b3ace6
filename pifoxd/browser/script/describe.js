// An element's name and state, and the text that tells it from its twins.

const NAME_LIMIT = 120;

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
