// The sessions with their tabs, and one session's recent actions. What pages and agents wrote only ever becomes text.

/** @param {string} tag @param {object} properties @param {...(Node | string | false)} children */
function make(tag, properties, ...children) {
  const el = Object.assign(document.createElement(tag), properties);
  el.append(...children.filter((child) => child !== false));
  return el;
}

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/** Draws anew only what has changed, and keeps the focus. @param {Element} parent @param {HTMLElement[]} children */
function redraw(parent, children) {
  const markup = children.map((child) => child.outerHTML).join('');
  if (drawn.get(parent) === markup) return;
  const focus = parent.contains(document.activeElement) && document.activeElement?.id;
  drawn.set(parent, markup);
  parent.replaceChildren(...children);
  if (focus) document.getElementById(focus)?.focus();
}

/**
 * @param {Element} parent @param {any[]} sessions @param {any} current the tab that is watched
 * @param {(session: any, tab: any) => void} watch @param {(session: any) => void} revoke
 */
export function drawSessions(parent, sessions, current, watch, revoke) {
  const tabOf = (/** @type {any} */ session, /** @type {any} */ tab) =>
    make(
      'button',
      { id: `${session.name} ${tab.id}`, className: 'tab', ariaCurrent: String(tab === current), onclick: () => watch(session, tab) },
      make('span', {}, tab.title || 'Untitled'),
      make('small', {}, tab.url.replace(/^https?:\/\//, '')),
      (tab.isHeld || tab.reason !== '') && make('strong', {}, tab.isHeld ? 'You have it' : 'Needs you'),
    );
  const sections = sessions.map((session) => {
    const facts = [session.client, `profile ${session.profile}`, session.isLocked && 'locked'].filter(Boolean).join(' · ');
    const button = { id: `${session.name} revoke`, className: 'revoke', ariaLabel: `Revoke ${session.name}`, hidden: session.isLocked, onclick: () => revoke(session) };
    const head = make('div', {}, make('h2', {}, session.name), make('small', {}, facts), ...session.commands.map((/** @type {string} */ text) => make('small', {}, `$ ${text}`)));
    return make('section', {}, head, make('button', button, 'Revoke'), ...session.tabs.map((/** @type {any} */ tab) => tabOf(session, tab)));
  });
  redraw(parent, sections);
}

/** @param {Element} parent @param {any[]} calls */
export function drawRecent(parent, calls) {
  const row = (/** @type {any} */ { at, tool, outcome, said }) =>
    make(
      'li',
      {},
      make('time', {}, new Date(at * 1000).toLocaleTimeString()),
      make('b', {}, tool.replace(/^(camofox|pifox)_/, '').replaceAll('_', ' ')),
      make('span', { className: outcome === 'ok' ? 'ok' : 'failed' }, outcome.replaceAll('_', ' ')),
      make('span', {}, said),
    );
  redraw(parent, calls.map(row));
}
