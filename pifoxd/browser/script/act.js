// Makes sure that input reaches the element that was meant, and no other.

const POINTER_EVENTS = ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick', 'contextmenu'];
const KEY_EVENTS = ['keydown', 'keypress', 'beforeinput', 'input', 'change', 'keyup'];
/**
 * @typedef {{ within: number, by: number }} Lease input must begin `within` so many ms, and end `by` that time of day
 * @typedef {{ allowed: Element[] | null, events: string[], startBy: number, endBy: number, landed: string, muted: boolean, changed: boolean }} Guard
 */
/** With no `allowed`, input may land anywhere. @type {Guard | null} */
let guard = null;

// The page can move between our hit test and the real event. The first event decides: if it is
// for another element, all of them are stopped before the page sees them. So is input that a busy
// page gets to only after its call has ended.
/** @param {Event} event */
function watchInput(event) {
  if (event.type === 'click' && /** @type {any} */ (event.composedPath()[0]).type === 'file') action.chooses = true;
  if (!guard || !event.isTrusted) return;
  const path = event.composedPath();
  const isMeant = guard.allowed?.some((el) => path.includes(el)) ?? true;
  guard.landed ||= isMeant && performance.now() < guard.startBy ? 'hit' : 'blocked';
  if (/^(keydown|pointerdown|pointerup)$/.test(event.type) && Date.now() > guard.endBy) guard.landed = 'blocked';
  if (guard.landed === 'blocked') event.preventDefault();
  if (guard.landed === 'blocked' || guard.muted) event.stopImmediatePropagation();
  else guard.changed ||= event.type === 'change';
  if (event.type === 'keyup') guard.muted = false;
  if (event.type === 'click') noteOpening(event, /** @type {any[]} */ (path));
}

/** A new tab or a download is reported a moment after the click. @param {Event} event @param {any[]} path */
function noteOpening(event, path) {
  const link = path.find((el) => el.matches?.('a[href]'));
  const target = link?.target || path.find((el) => el.type === 'submit')?.form?.getAttribute('target');
  const active = navigator.userActivation?.isActive;
  const after = () => {
    const elsewhere = !event.defaultPrevented && (target === '_blank' || link?.hasAttribute('download'));
    // window.open uses up the click's activation.
    action.opens ||= Boolean(elsewhere || (active && !navigator.userActivation.isActive));
  };
  addEventListener('click', after, { once: true });
  task().then(() => {
    removeEventListener('click', after);
    after();
  });
}

/** @param {Element[] | null} allowed @param {string[]} events @param {Lease} lease */
function arm(allowed, events, lease) {
  disarm();
  guard = { allowed, events, startBy: performance.now() + lease.within, endBy: lease.by, landed: '', muted: false, changed: false };
  for (const type of events) addEventListener(type, watchInput, true);
}

/** Readies the page for input that is for no one element. @param {Lease} lease */
function beginUnaimed(lease) {
  begin();
  arm(null, [...POINTER_EVENTS, ...KEY_EVENTS], lease);
}

function disarm() {
  const landed = guard?.landed ?? 'unknown'; // as in a document that the click itself brought
  for (const type of guard?.events ?? []) removeEventListener(type, watchInput, true);
  guard = null;
  return landed;
}

/** @param {number} x @param {number} y */
function elementAt(x, y) {
  let el = document.elementFromPoint(x, y);
  for (let deeper; el?.shadowRoot && (deeper = el.shadowRoot.elementFromPoint(x, y)) && deeper !== el; ) el = deeper;
  return el;
}

/** The control, if any, that would take a click on `hit` before `el` could. @param {Element} el @param {any} hit */
function stolen(el, hit) {
  for (; hit && hit !== el; hit = parentOf(hit)) {
    const role = roleOf(hit, getComputedStyle(hit));
    // A link or button that is all that its parent shows stands for the parent.
    if (CONTROLS.has(role) && squeeze(textOf(hit)) !== squeeze(textOf(el))) return hit;
  }
  return null;
}

/** A point where a click reaches `el`, or what is in the way. @param {Element} el @param {(hit: Element) => boolean} excused */
function pointOn(el, excused) {
  /** @type {{ x: number, y: number } | { cover: Element | null }} */
  let miss = { cover: null };
  for (const scroll of [false, true]) {
    if (scroll) el.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
    for (const box of [...el.getClientRects(), ...[...el.children].slice(0, 3).map((child) => child.getBoundingClientRect())]) {
      const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
      const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
      if (width <= 0 || height <= 0) continue;
      for (const [across, down] of [[0.5, 0.5], [0.15, 0.5], [0.85, 0.5], [0.5, 0.1], [0.5, 0.9], [0.03, 0.03], [0.97, 0.97]]) {
        const [x, y] = [left + width * across, top + height * down];
        const hit = elementAt(x, y);
        // An element that lets clicks through is pressed by way of the control around it.
        const through = hit && holds(hit, el) && CONTROLS.has(declaredRole(hit));
        const cover = hit && holds(el, hit) ? stolen(el, hit) : through ? null : hit;
        if (hit && (!cover || excused(cover))) return { x, y, via: through ? hit : el };
        if ('cover' in miss && !miss.cover) miss = { cover };
      }
    }
  }
  return miss;
}

/** @param {any} cover @param {Element} el */
function covered(cover, el) {
  if (!cover || holds(cover, el)) return { problem: 'hidden', busy: isBusy() };
  let named = cover;
  for (let up = cover; up && !holds(up, el); up = parentOf(up)) if (declaredRole(up).endsWith('dialog')) named = up;
  return { problem: 'covered', other: describe(named), busy: isBusy() };
}

/** @param {any} el */
function kindOf(el) {
  if (el.localName === 'select') return 'select';
  if (el.localName === 'textarea') return 'field';
  if (el.localName !== 'input') return el.isContentEditable ? 'editor' : 'other';
  if (/^(date|time|datetime-local|month|week|range|color)$/.test(el.type)) return 'stepped';
  return el.type === 'file' ? 'file' : FIELDS.has(INPUT_ROLES[el.type] ?? 'textbox') ? 'field' : 'other';
}

/**
 * Checks that an element is still what the agent saw, and readies it for input.
 * @param {{ doc: string, id: number, role: string, name: string, context: string[] }} seen
 * @param {'point' | 'hover' | 'focus' | 'replace' | 'none'} need `replace` also selects what the field holds
 * @param {Lease} lease
 */
function aim(seen, need, lease) {
  let el = seen.doc === DOC && node(seen.id);
  if (!el?.isConnected) return { problem: 'gone' };
  const now = seen.role === 'scrollable' ? describe(el, seen.role) : describe(el);
  const context = seen.context.length ? contextOf(el) : [];
  if (now.name !== seen.name || seen.context.some((piece, n) => piece !== context[n])) {
    return { problem: 'changed', other: { ...now, context } };
  }
  const typing = need === 'focus' || need === 'replace';
  if (el.localName === 'label' && el.control) el = el.control;
  if (typing && kindOf(el) === 'other' && FIELDS.has(now.role)) el = el.querySelector('input,textarea') ?? el;
  const facts = { node: identify(el), kind: kindOf(el), secret: isSecret(el), checked: checkedOf(el), origin: location.origin };
  if (need !== 'hover' && need !== 'none' && isDisabled(el)) return { problem: 'disabled', busy: isBusy() };
  if (need === 'none') return { ...facts, disabled: isDisabled(el) };
  if (need === 'replace' && el.readOnly) return { problem: 'readonly' };

  const labels = 'labels' in el ? labelsOf(el) : [];
  // A floating label or a drawn placeholder lies over its field, inside the field's own small box.
  const snug = typing && parentOf(el).getBoundingClientRect().height < el.getBoundingClientRect().height * 3;
  const excused = (/** @type {Element} */ hit) =>
    hit === el ||
    labels.some((label) => holds(label, hit) && !stolen(label, hit)) ||
    (snug && hit !== parentOf(el) && holds(parentOf(el), hit) && !declaredRole(hit) && getComputedStyle(hit).position !== 'fixed');
  /** @type {any} */
  let point = {};
  for (const shape of [el, ...labels].filter(isShown)) {
    const found = pointOn(shape, excused);
    if ('x' in found || !point.cover) point = found;
    if ('x' in found) break;
  }
  if (!('x' in point)) return covered(point.cover, el);

  begin();
  if (typing) {
    el.focus({ preventScroll: true });
    if (isDisabled(el)) return { problem: 'disabled' }; // by the page's own answer to the focus
    const active = el.getRootNode().activeElement;
    if (!active || !(holds(el, active) || (active.isContentEditable && holds(active, el)))) return { problem: 'unfocusable' };
    if (need === 'replace' && facts.kind === 'field') el.select();
    if (need === 'replace' && facts.kind === 'editor') getSelection()?.selectAllChildren(el);
    arm([el, active], KEY_EVENTS, lease);
  } else if (need === 'point') arm([el, point.via, ...labels], POINTER_EVENTS, lease);
  return { ...facts, x: point.x, y: point.y, empty: !(el.value ?? el.textContent), unfocused: typing && !document.hasFocus() };
}

/** Takes a point in a frame out to this document, and stops any press that lands here instead. @param {number} id @param {number} x @param {number} y @param {Lease | null} lease */
function through(id, x, y, lease) {
  const el = node(id);
  if (!el?.isConnected) return { problem: 'gone' };
  /** @type {Element | null} */
  let hit = null;
  for (const scroll of [false, true]) {
    if (scroll) el.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
    const [box, style] = [el.getBoundingClientRect(), getComputedStyle(el)];
    const at = {
      x: box.left + (el.clientLeft + parseFloat(style.paddingLeft) + x) * (box.width / el.offsetWidth),
      y: box.top + (el.clientTop + parseFloat(style.paddingTop) + y) * (box.height / el.offsetHeight),
    };
    hit = elementAt(at.x, at.y);
    if (hit !== el) continue;
    begin();
    if (lease) arm([], POINTER_EVENTS, lease);
    // Input is routed to a frame by what was last painted.
    return frame().then(frame).then(() => at);
  }
  return covered(hit, el);
}

/** The place of an element in the page, for a screenshot or for coordinates. @param {number} id */
function boxOf(id) {
  const el = node(id);
  el.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  const { x, y, width, height } = el.getBoundingClientRect();
  return { x, y, width, height };
}

/** @param {any} el @param {string[]} values */
function setValue(el, values) {
  if (el.localName === 'select') for (const option of el.options) option.selected = values.includes(String(option.index));
  else Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value')?.set?.call(el, values[0]);
}

/** @param {number} id */
const optionsOf = (id) => ({
  multiple: node(id).multiple,
  options: [...node(id).options].map((option) => ({ label: squeeze(option.label), value: option.value, disabled: option.matches(':disabled') })),
});

/**
 * Puts a select, date or slider one real key press away from a value, so that the page gets trusted events.
 * @param {number} id @param {string[]} values option indexes, or one value @param {boolean} byKeys
 * @returns {string[] | null} the keys to press, or null if the field cannot hold the value
 */
function stage(id, values, byKeys) {
  const el = node(id);
  const before = el.value;
  setValue(el, values);
  if (el.localName === 'select') {
    const usable = [...el.options].filter((option) => !option.matches(':disabled') && getComputedStyle(option).display !== 'none');
    const at = usable.indexOf(el.selectedOptions[0]);
    if (!byKeys || el.multiple || at < 0 || usable.length < 2) return [];
    el.selectedIndex = usable[at ? at - 1 : 1].index;
    return [at ? 'ArrowDown' : 'ArrowUp'];
  }
  if (el.type === 'range' ? Number(el.value) !== Number(values[0]) : el.value.toLowerCase() !== values[0].toLowerCase()) {
    setValue(el, [before]);
    return null;
  }
  if (!byKeys || !guard || !el.value || el.type === 'color') return [];
  guard.muted = true; // the page does not hear the step away, only the step back
  return el.value === (el.max || '100') ? ['ArrowDown', 'ArrowUp'] : ['ArrowUp', 'ArrowDown'];
}

/** Where keys could not do it, sets the value and says so with synthetic events. @param {number} id @param {string[]} values */
function commit(id, values) {
  const el = node(id);
  const held = el.localName === 'select' ? [...el.selectedOptions].map((option) => String(option.index)) : [el.value];
  if (guard?.landed === 'blocked' || (guard?.changed && (held.join() === values.join() || changes > action.changes))) return;
  if (guard) guard.landed = 'hit';
  setValue(el, values);
  for (const type of ['input', 'change']) el.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}

/** Scrolls an element, or else what a person would mean. @param {number | null} id @param {number} dx @param {number} dy */
async function scroll(id, dx, dy) {
  const root = document.scrollingElement ?? document.documentElement;
  const roomy = (/** @type {Element} */ el) => (dy ? el.scrollHeight > el.clientHeight + 1 : el.scrollWidth > el.clientWidth + 1);
  const scrolls = (/** @type {Element} */ el) => roomy(el) && /auto|scroll/.test(getComputedStyle(el)[dy ? 'overflowY' : 'overflowX']);
  let el = id ? node(id) : elementAt(innerWidth / 2, innerHeight / 2);
  const inner = id || !roomy(root) || el?.closest(DIALOGS);
  while (el && !(inner && scrolls(el))) el = parentOf(el);
  el ??= root;
  begin();
  const position = () => Math.round(dy ? el.scrollTop : el.scrollLeft);
  const from = position();
  el.scrollBy({ left: dx, top: dy, behavior: 'instant' });
  await frame();
  await frame();
  const end = dy ? el.scrollHeight - el.clientHeight : el.scrollWidth - el.clientWidth;
  return { moved: Math.abs(position() - from), at: position(), end, x: innerWidth / 2, y: innerHeight / 2 };
}
