// The source of a formula that MathJax has drawn, as MathML for the daemon to turn into TeX.

import { elementsIn } from './tree.js';

const STRUCTURES = /^(m(i|n|o|text|frac|sqrt|root|su[bp]|subsup|under|over|underover|table|tr|td))$/;
/** @param {string} text */
const safe = (text) => text.replace(/[&<"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
/** @param {string} tex @param {boolean} isBlock */
const fromTex = (tex, isBlock) => `<math${isBlock ? ' display="block"' : ''} alttext="${safe(tex)}"></math>`;

/** @param {any} el an `mjx-container` */
export function drawnFormula(el) {
  const isBlock = el.getAttribute('display') === 'true';
  const root = el.querySelector('mjx-math,[data-mml-node=math]');
  const tex = root?.getAttribute('data-latex');
  if (tex) return fromTex(tex, isBlock);
  return el.querySelector('math')?.outerHTML ?? `<math${isBlock ? ' display="block"' : ''}>${root ? rebuilt(root) : ''}</math>`;
}

/** MathJax 2 leaves the source in a script, after its preview and its drawing. @param {any} script */
export const scriptedFormula = (script) => (/^math\/mml/.test(script.type) ? `<math>${script.text.replace(/<\/?math[^>]*>/g, '')}</math>` : fromTex(script.text, /mode=display/.test(script.type)));

/** @param {any} el */
export const isDrawingOfScript = (el) => /^(MathJax|mjx-chtml)/.test(el.className) && [el.nextElementSibling, el.nextElementSibling?.nextElementSibling].some((next) => /^math\//.test(next?.type));

/** Its drawing keeps the names of the MathML elements. @param {any} el @returns {string} */
function rebuilt(el) {
  const code = el.dataset?.c ?? /\bmjx-c([\dA-F]+)\b/.exec(el.getAttribute('class') ?? '')?.[1];
  if (code) return safe(String.fromCodePoint(Number.parseInt(code, 16)).normalize('NFKC'));
  if (el.localName === 'mjx-surd') return '';
  const own = el.dataset?.mmlNode ?? el.localName.replace('mjx-', '');
  const name = el.getAttribute('limits') === 'false' ? own.replace('under', 'sub').replace('over', 'sup') : own;
  if (!el.firstElementChild) return STRUCTURES.test(name) ? `<${name}>${safe(el.textContent)}</${name}>` : safe(el.textContent);
  const parts = argumentsIn(el).flatMap((part) => (name === 'munderover' && part.matches('mjx-box > mjx-munder') ? argumentsIn(part) : [part]));
  const isSvg = Boolean(el.ownerSVGElement);
  if (isSvg && /^m(sqrt|root)$/.test(name)) parts.pop(); // the radical sign
  // In the order of drawing, an upper script comes before a lower one, and a root's index before its base.
  if (name === 'msubsup') parts.push(...parts.splice(1, 1));
  if (!isSvg && /^m(root|over)$/.test(name)) parts.reverse();
  if (!isSvg && name === 'munderover') parts.push(...parts.splice(0, 1));
  const tag = STRUCTURES.test(name) ? name : 'mrow';
  return `<${tag}>${parts.map(rebuilt).join('')}</${tag}>`;
}

/** The parts of a formula in an element, past the boxes that only place them. @param {any} el @returns {any[]} */
function argumentsIn(el) {
  const isPart = (/** @type {any} */ one) => one.dataset?.mmlNode || one.dataset?.c || /^(mjx-(m[a-z]+|c|utext|texatom)|text)$/.test(one.localName);
  return elementsIn(el).flatMap((child) => (isPart(child) && child.localName !== 'mjx-mark' ? [child] : child.localName === 'mjx-surd' ? [] : argumentsIn(child)));
}
