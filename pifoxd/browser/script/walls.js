// What a page shows of being a bot challenge or a login wall. The daemon decides.

import { squeeze } from './text.js';
import { HEADINGS } from './tree.js';

export const SITE_PARTS = 'header,footer,nav,aside,[role=banner],[role=contentinfo],[role=navigation],[role=complementary]';
const MOST_NAMES = 400;

/** @param {any} el */
const isDrawn = (el) => el.checkVisibility({ visibilityProperty: true }) && el.offsetWidth > 1;
/** @param {string} selector @returns {any[]} */
const all = (selector) => [...document.querySelectorAll(selector)];

/** The paragraphs that are the page's own, and not its site's or a form's. */
export const ownParagraphs = () => all('p,pre,blockquote').slice(0, 300).filter((el) => !el.closest(`${SITE_PARTS},form,dialog`) && el.checkVisibility());

export function wallSigns() {
  const lengths = ownParagraphs().map((el) => ({ el, length: squeeze(el.textContent).length }));
  const fields = all('input,textarea').filter(isDrawn);
  const passwords = fields.filter((el) => el.type === 'password');
  const [password] = passwords;
  const isAnswer = (/** @type {any} */ el) => /captcha|answer/i.test(el.name + el.id + el.form?.getAttribute('action'));
  const named = all('[id],[class],form[action],input[name],script[src],img[src]').slice(0, MOST_NAMES);
  const namesOf = (/** @type {any} */ el) => [el.getAttribute('id'), el.getAttribute('name'), el.getAttribute('action'), el.getAttribute('src'), ...el.classList];
  // A link or a heading may be named for its topic.
  const isWidget = (/** @type {any} */ el) => el.localName === 'script' || (!el.matches(`a,body,article,main,section,${HEADINGS}`) && el.checkVisibility() && !el.closest('.grecaptcha-badge'));
  return {
    prose: lengths.reduce((sum, { length }) => sum + length, 0),
    paragraphs: lengths.filter(({ el, length }) => length > 60 && el.closest('article,main,[role=main]')).length,
    frames: all('iframe').filter((el) => isDrawn(el) && el.offsetHeight > 30).slice(0, 20).map((el) => el.src.slice(0, 500)),
    markup: [...new Set(named.filter(isWidget).flatMap(namesOf))].filter(Boolean).map((name) => name.slice(0, 200)),
    fields: fields.filter((el) => /^(text|textarea|email|tel|password)$/.test(el.type) && !isAnswer(el) && !el.closest(SITE_PARTS)).length,
    passwords: passwords.length === 1 && password.autocomplete !== 'new-password' ? 1 : 0,
    isLoginAside: Boolean(password) && isAside(password),
    isLoginOver: Boolean(password?.closest('dialog,[role=dialog]')),
  };
}

/** Whether a login box stands apart from the page's heading and its text. @param {any} field */
function isAside(field) {
  const heading = all('h1').find((el) => isDrawn(el) && !el.closest(SITE_PARTS));
  if (field.closest('dialog,[role=dialog]')) return false;
  if (field.closest(SITE_PARTS)) return Boolean(heading) || ownParagraphs().length > 0;
  const subject = heading?.closest('main,article,[role=main]') ?? heading?.parentElement;
  return Boolean(subject) && !subject.contains(field) && squeeze(subject.textContent).length > squeeze(heading.textContent).length + 30;
}
