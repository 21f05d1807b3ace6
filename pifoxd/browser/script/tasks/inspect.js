// An element's box, the styles that decide it, its markup, and what covers or overflows it.
import { elementAt, holds, parentOf } from '../tree.js';

const MOST_MARKUP = 1500;
const MOST_LOOKED_AT = 3000;
const ALWAYS = 'display color background-color font-family font-size font-weight line-height'.split(' ');
// These are given only if they are not what an element has with no styles.
const PLAIN = /^(none|auto|normal|static|visible|0px|0s|row|nowrap|start|clip|content-box|0 1 auto|0px none.*|0px solid.*)$/;
const OTHERS = `position inset z-index margin padding border border-radius box-sizing min-width max-width min-height max-height overflow
  text-overflow text-align flex-direction flex-wrap justify-content align-items flex gap grid-template-columns float transform visibility
  pointer-events cursor background-image box-shadow clip-path text-decoration-line`.split(/\s+/);

/** As a developer would write it in a selector. @param {Element} el */
const tagOf = (el) => el.localName + (el.id ? `#${el.id}` : '') + [...el.classList].slice(0, 3).map((name) => `.${name}`).join('');

/** @param {any} api @param {number} id */
export function run(api, id) {
  const el = api.node(id);
  if (!el?.isConnected) return 'null';
  const [style, box] = [getComputedStyle(el), el.getBoundingClientRect()];
  const others = OTHERS.filter((name) => style.getPropertyValue(name) && !PLAIN.test(style.getPropertyValue(name)));
  const special = [style.opacity !== '1' && 'opacity', style.whiteSpace !== 'normal' && 'white-space'].filter((name) => name !== false);
  const named = (/** @type {Element} */ one) => ({ id: api.ids([one])[0], tag: tagOf(one).slice(0, 120) });
  const around = [];
  for (let up = parentOf(el); up; up = parentOf(up)) around.push(up);
  const hider = [el, ...around].findLast((one) => hidingStyle(one));
  const cutter = around.find((one) => one !== document.documentElement && one !== document.body && /hidden|clip/.test(getComputedStyle(one).overflow) && sticksOut(box, one.getBoundingClientRect()));
  const page = /** @type {Element} */ (document.documentElement);
  const inside = [...el.querySelectorAll('*')].slice(0, MOST_LOOKED_AT).filter((one) => !isScrolled(one, el) && sticksOut(one.getBoundingClientRect(), box));
  const outermost = inside.filter((one) => !inside.includes(one.parentElement)).slice(0, 5);
  return JSON.stringify({
    tag: tagOf(el).slice(0, 120),
    box: { x: box.x, y: box.y, width: box.width, height: box.height },
    styles: Object.fromEntries([...ALWAYS, ...others, ...special].map((name) => [name, style.getPropertyValue(name).slice(0, 120)])),
    markup: markupOf(el),
    hiddenBy: hider ? { ...named(hider), how: hidingStyle(hider) } : null,
    cutBy: cutter ? { ...named(cutter), how: sticksOut(box, cutter.getBoundingClientRect()) } : null,
    covers: hider ? [] : coversOf(el, box).map((one) => ({ ...named(one), how: placing(one) })),
    overflowing: outermost.map((one) => ({ ...named(one), how: sticksOut(one.getBoundingClientRect(), box) })),
    content: el.clientWidth && (el.scrollWidth > el.clientWidth + 1 || el.scrollHeight > el.clientHeight + 1) ? [el.scrollWidth, el.scrollHeight] : null,
    pastViewport: Math.max(0, Math.round(box.right + scrollX - page.clientWidth)),
    isInView: box.bottom > 0 && box.top < innerHeight && box.right > 0 && box.left < innerWidth,
  });
}

/** @param {Element} el */
function hidingStyle(el) {
  const { display, opacity, visibility } = getComputedStyle(el);
  return display === 'none' ? 'display: none' : opacity === '0' ? 'opacity: 0' : visibility === 'visible' ? '' : `visibility: ${visibility}`;
}

/** @param {DOMRect} box @param {DOMRect} outer */
function sticksOut(box, outer) {
  const sides = { left: outer.left - box.left, right: box.right - outer.right, top: outer.top - box.top, bottom: box.bottom - outer.bottom };
  const past = Object.entries(box.width && box.height ? sides : {}).filter(([, by]) => by > 1);
  return past.map(([side, by]) => `${Math.round(by)} px at the ${side}`).join(', ');
}

/** Whether a pane within `root` holds it in. @param {Element} el @param {Element} root */
function isScrolled(el, root) {
  for (let up = el.parentElement; up && up !== root; up = up.parentElement) if (getComputedStyle(up).overflowX !== 'visible') return true;
  return getComputedStyle(el).position === 'fixed';
}

/** @param {Element} el @param {DOMRect} box */
function coversOf(el, box) {
  const points = [0.5, 0.15, 0.85].flatMap((across) => [0.5, 0.2, 0.8].map((down) => elementAt(box.x + box.width * across, box.y + box.height * down)));
  const tops = points.filter((top) => top && !holds(el, top) && !holds(top, el));
  // What matters is the part that is placed over it, and not the text within that.
  const placed = (/** @type {any} */ top) => {
    for (let up = top; up && !holds(up, el); up = parentOf(up)) if (getComputedStyle(up).position !== 'static') return up;
    return top;
  };
  return [...new Set(tops.map(placed))].slice(0, 3);
}

/** @param {Element} el */
const placing = (el) => ['position', 'z-index', 'opacity'].map((name) => `${name}: ${getComputedStyle(el).getPropertyValue(name)}`).join('; ');

/** Some frameworks copy what is typed into an attribute. @param {Element} el */
function markupOf(el) {
  const whole = el.outerHTML.slice(0, 20 * MOST_MARKUP).replace(/<input\b(?:[^>"]|"[^"]*")*>/g, (tag) => (/type="(password|hidden)"/i.test(tag) ? tag.replace(/ value="[^"]*"/, '') : tag));
  const brief = whole.replace(/\s+/g, ' ').replace(/="([^"]{120})[^"]+"/g, '="$1…"');
  return brief.length > MOST_MARKUP ? `${brief.slice(0, MOST_MARKUP)}…` : brief;
}
