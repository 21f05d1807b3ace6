// The live view: the line to the daemon, and the tab that is watched.
import { drawRecent, drawSessions } from './lists.js';
import { Stage } from './stage.js';

const WRONG_TOKEN = 4001;
const HEAD_BYTES = 12; // of a picture: its tab's id, and the page's width

/** @param {string} id @returns {any} */
const byId = (id) => document.getElementById(id);
const say = (/** @type {string} */ id, /** @type {string} */ text) => byId(id).textContent === text || (byId(id).textContent = text);

// The token leaves the address bar, so that it shows in no history and on no shared screen.
if (location.hash) sessionStorage.token = location.hash.slice(1);
history.replaceState(null, '', '/');
addEventListener('hashchange', () => location.reload());

const socket = Object.assign(new WebSocket('/socket'), { binaryType: 'arraybuffer' });
const send = (/** @type {object} */ message) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));
const command = (/** @type {string} */ name) => send({ type: 'command', name });
const stage = new Stage(byId('picture'), byId('keys'), send, () => byId('hold').focus());

/** @type {any[]} */
let sessions = [];
/** @type {{ session?: any, tab?: any }} */
let watched = {};
let drawing = Promise.resolve();

/** @param {any} session @param {any} tab */
function watch(session, tab) {
  if (tab?.id !== watched.tab?.id || session?.name !== watched.session?.name) {
    stage.clear();
    say('problem', '');
    send({ type: 'watch', session: session?.name ?? '', tab: tab?.id ?? '' });
  }
  watched = { session, tab };
  draw();
}

/** It follows the person into a popup and back out, and goes to a tab that asks unless they are busy. @param {any[]} before */
function choose(before) {
  const all = sessions.flatMap((session) => session.tabs.map((/** @type {any} */ tab) => ({ session, tab })));
  const was = new Map(before.flatMap((session) => session.tabs).map((tab) => [tab.id, tab]));
  const { id, opener, isHeld } = watched.tab ?? {};
  /** @type {((tab: any) => unknown)[]} */
  const preferred = [
    (tab) => tab.isHeld && !was.has(tab.id),
    (tab) => !isHeld && tab.reason && !was.get(tab.id)?.reason,
    (tab) => tab.id === id && (!tab.isDesktop || sessions.find((one) => one.name === watched.session.name)?.tabs.includes(tab)),
    (tab) => tab.id === opener,
    (tab) => tab.isOpen,
  ];
  const { session, tab } = preferred.map((test) => all.find((one) => test(one.tab))).find(Boolean) ?? all[0] ?? {};
  watch(session, tab);
}

function draw() {
  const { session, tab } = watched;
  const revoke = (/** @type {any} */ { name }) => confirm(`Close the pages of ${name}, and lock it out of the browser?`) && send({ type: 'revoke', session: name });
  drawSessions(byId('sessions'), sessions, tab, watch, revoke);
  document.title = sessions.some((one) => one.tabs.some((/** @type {any} */ { reason, isHeld }) => reason && !isHeld)) ? 'An agent needs you · PiFox' : 'PiFox';
  byId('empty').hidden = Boolean(tab);
  byId('tab').hidden = !tab;
  if (!tab) return;
  say('title', tab.title || 'Untitled');
  say('url', tab.url);
  say('hold', tab.isHeld ? 'Hand back' : 'Take over');
  say('notice', noticeOf(tab));
  for (const id of ['hold', 'close']) byId(id).hidden = Boolean(tab.isDesktop);
  const isTaken = tab.isHeld && byId('keys').hidden;
  for (const id of ['back', 'reload', 'keys']) byId(id).hidden = !tab.isHeld;
  byId('stage').classList.toggle('held', tab.isHeld);
  byId('stage').hidden = !tab.isOpen;
  drawDialog(tab);
  if (isTaken && !tab.dialog) byId('keys').focus({ preventScroll: true });
  drawRecent(byId('recent'), session.recent.filter((/** @type {any} */ call) => !call.tab || call.tab === tab.id));
}

/** @param {any} tab */
function noticeOf({ reason, isHeld, isOpen, alert }) {
  const lines = [
    reason && `The agent asks: ${reason}`,
    isHeld && 'You have this tab. Your keys go to the page; press Escape twice to leave it.',
    alert && `The page said: ${alert}`,
    !isOpen && 'Its page is closed. It opens again when the agent uses it, or when you take over.',
  ];
  return lines.filter(Boolean).join('\n');
}

/** @param {any} tab */
function drawDialog({ dialog, isHeld }) {
  const isNew = dialog && byId('dialog').hidden;
  const hadFocus = byId('dialog').contains(document.activeElement);
  byId('dialog').hidden = !dialog;
  if (!dialog) return hadFocus && byId('keys').focus({ preventScroll: true });
  say('question', dialog.kind === 'beforeunload' ? 'The page asks whether to leave it.' : `The page asks: ${dialog.text}`);
  byId('answer').hidden = !isHeld || dialog.kind !== 'prompt';
  byId('accept').hidden = byId('dismiss').hidden = !isHeld;
  if (isNew) byId(dialog.kind === 'prompt' ? 'answer' : 'accept').focus();
}

/** @param {boolean} accept */
function answer(accept) {
  send({ type: 'answer', accept, text: byId('answer').value });
  byId('answer').value = '';
}

/** @param {ArrayBuffer} data */
async function show(data) {
  const isOwn = new TextDecoder().decode(data.slice(0, 6)) === watched.tab?.id;
  if (isOwn) await stage.draw(new Blob([data.slice(HEAD_BYTES)]), new DataView(data).getFloat32(8)).catch(() => {});
  send({ type: 'drawn' });
}

socket.onopen = () => socket.send(sessionStorage.token ?? '');
socket.onclose = ({ code }) => {
  sessions = [];
  watch(undefined, undefined);
  say('browser', 'Not connected');
  say('empty', `${code === WRONG_TOKEN ? 'This address lacks the right token.' : 'The view has ended.'} Run “pifoxctl view” again.`);
};
socket.onmessage = ({ data }) => {
  if (data instanceof ArrayBuffer) return void (drawing = drawing.then(() => show(data)));
  const message = JSON.parse(data);
  if (message.problem) return void say('problem', message.problem);
  const before = sessions;
  sessions = message.sessions;
  say('browser', `Browser ${message.browser} · ${sessions.length} session${sessions.length === 1 ? '' : 's'}`);
  choose(before);
};

byId('hold').onclick = () => {
  say('problem', '');
  command(watched.tab.isHeld ? 'give' : 'take');
};
byId('close').onclick = () => confirm('Close this tab? What is entered in it is lost.') && command('close');
byId('back').onclick = () => command('back');
byId('reload').onclick = () => command('reload');
byId('dismiss').onclick = () => answer(false);
byId('dialog').onsubmit = (/** @type {Event} */ event) => {
  event.preventDefault();
  answer(true);
};
