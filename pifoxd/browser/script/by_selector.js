// Input by way of a server that acts only by selector, and clicks the middle of what that finds.
import { activeGuard } from './guard.js';
import { node } from './nodes.js';
import { stolen } from './points.js';
import { kindOf } from './roles.js';
import { squeeze } from './text.js';
import { elementAt, holds } from './tree.js';

const NESTED_CONTROLS = 'a,button,input,select,textarea,summary,[role],[onclick],[tabindex]';
const PINNED = ['id', 'name', 'href', 'type', 'aria-label'];

/** A selector whose middle is as good a place to click an element as (x, y), or null. @param {number} id @param {number} x @param {number} y */
export function path(id, x, y) {
  const [el, hit] = [node(id), elementAt(x, y)];
  if (!el || !hit) return null;
  const fair = (/** @type {Element} */ part) => {
    const box = [...part.getClientRects()].find(({ width, height }) => width * height > 1);
    if (!box) return false;
    const inView = box.left >= 0 && box.top >= 0 && box.right <= innerWidth && box.bottom <= innerHeight;
    if (!inView) return holds(part, hit) && !part.querySelector(NESTED_CONTROLS);
    const at = elementAt(box.left + box.width / 2, box.top + box.height / 2);
    return at && holds(part, at) && (at === hit || (holds(el, at) && !stolen(el, at)));
  };
  const target = [el, hit, ...[...el.querySelectorAll('*')].slice(0, 200)].find(fair);
  if (!target) return null;

  const steps = [];
  for (let up = target; up !== document.documentElement; up = up.parentElement ?? up.parentNode.host) {
    steps.unshift(`${CSS.escape(up.localName)}:nth-child(${[...up.parentNode.children].indexOf(up) + 1})`);
  }
  // The guard ends with its document. Should another arrive first, a look-alike at this place must not match.
  const text = (/** @type {string} */ value) => `"${value.replace(/[^\w ]/gu, (char) => `\\${char.codePointAt(0)?.toString(16)} `)}"`;
  const pins = PINNED.filter((name) => target.hasAttribute(name)).map((name) => `[${name}^=${text(target.getAttribute(name).slice(0, 300))}]`);
  const said = target.shadowRoot || target.querySelector('script,style,noscript') ? '' : /[\p{L}\p{N} ]{2,40}/u.exec(squeeze(target.textContent))?.[0].trim();
  return [':root', ...steps].join(' > ') + pins.filter((pin) => !pin.endsWith('""]')).join('') + (said ? `:has-text("${said}")` : '');
}

/**
 * Clicks an element, or with no id presses Enter, by script and a moment after this has returned.
 * @param {number | null} id
 */
export function mimic(id) {
  const el = id ? node(id) : document.activeElement;
  const options = { bubbles: true, cancelable: true, composed: true, key: 'Enter', code: 'Enter', keyCode: 13 };
  const guard = activeGuard();
  if (guard) guard.landed = 'hit';
  AbortSignal.timeout(30).addEventListener('abort', () => {
    if (id) {
      for (const type of ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click']) el.dispatchEvent(new PointerEvent(type, options));
    } else if (['keydown', 'keypress'].every((type) => el.dispatchEvent(new KeyboardEvent(type, options)))) {
      const submit = [...(el.form?.elements ?? [])].find((control) => control.type === 'submit');
      if (el.localName === 'textarea' || el.isContentEditable) document.execCommand('insertLineBreak');
      else if (kindOf(el) !== 'field') el.matches('a,button,summary,input[type=submit],input[type=button]') && el.click();
      else if (submit) submit.click();
      else el.form?.requestSubmit();
    }
  });
}
