// States that a page shows only by style, and tells no screen reader.
import { cache } from './cache.js';

const DECLARED = '[aria-checked],[aria-pressed],[aria-selected],[aria-current],[aria-expanded],input';
// Authors everywhere use these words, whatever stands around them: `active`, `is-selected`, `tab_current__x1`.
const STATE_WORD = /(?:^|\s)(?!\S*(?::|not?-|non-))(?:\S*[-_])?(?:is)?(checked|selected|active|current)(?:__\S*)?(?=\s|$)/i;
const MOST_PEERS = 15;

/** A state's word, or ''. @param {any} el a control */
export function styledState(el) {
  if (el.matches(DECLARED)) return '';
  const parent = el.parentElement;
  const member = parent?.localName === 'li' && parent.firstElementChild === el ? parent : el;
  if (member !== el && member.matches(DECLARED)) return '';
  const word = STATE_WORD.exec(`${el.getAttribute('class') ?? ''} ${member.getAttribute('class') ?? ''}`)?.[1];
  if (word && (word.toLowerCase() !== 'active' || hasIdlePeer(member))) return word.toLowerCase();
  return member.parentElement && oddOneOut(member.parentElement) === member ? 'highlighted' : '';
}

/** `active` is also the name of a style for while a button is pressed, which all of its kind have. @param {Element} member */
function hasIdlePeer(member) {
  const peers = [member.previousElementSibling, member.nextElementSibling].filter((peer) => peer?.localName === member.localName);
  return peers.some((peer) => ![peer, peer?.firstElementChild].some((one) => /active/i.test(one?.getAttribute('class') ?? '')));
}

/** The one of several like children that is drawn apart from the rest. @param {Element} parent */
function oddOneOut(parent) {
  const known = (cache.odd ??= new Map());
  if (known.has(parent)) return known.get(parent);
  const peers = parent.childElementCount >= 3 && parent.childElementCount <= MOST_PEERS ? [...parent.querySelectorAll(':scope > *')] : [];
  const faces = peers.map((peer) => (peer.localName === 'li' && peer.firstElementChild) || peer);
  const markup = peers.map((peer, at) => [peer, faces[at]].map((one) => `${one.getAttribute('class')} ${one.getAttribute('style')}`).join());
  const odd = markup.findIndex((one) => markup.indexOf(one) === markup.lastIndexOf(one));
  const isAlike = odd >= 0 && new Set(markup).size === 2 && faces.every((face) => face.localName === faces[0].localName && face.textContent?.trim());
  const looks = (/** @type {number} */ at) => [peers[at], faces[at]].map((one) => emphasisOf(getComputedStyle(one))).join();
  const found = isAlike && peers.some((peer, at) => at !== odd && !peer.matches(':hover') && looks(at) !== looks(odd)) ? peers[odd] : null;
  known.set(parent, found);
  return found;
}

/** @param {CSSStyleDeclaration} style */
const emphasisOf = (style) => `${style.backgroundColor} ${style.fontWeight} ${style.borderBottomWidth === '0px' ? '' : style.borderBottomColor}`;
