// What the daemon can call.

import { aim, through } from './aim.js';
import { mimic, path } from './by_selector.js';
import { clearCache } from './cache.js';
import { hasChangedSinceLook } from './changes.js';
import { focusedField, focusHolder, isFocusSecret, sealFocus } from './describe.js';
import { asksToStay, browserError, hasFrames, isThere, sizes, title } from './document.js';
import { copied, drawnIn, drawsPart, enterEditor, insertLines, paste, selectInEditor } from './editors.js';
import { extract, images } from './extract.js';
import { commit, insert, insertAimed, optionsOf, prefill, selectField, stage } from './fields.js';
import { describeAll, findElements, shows } from './find.js';
import { admitsInput, beginUnaimed, disarm, finishInput } from './guard.js';
import { boxesFrom, heldAtLast, heldBy, rangeOf, takeFiles } from './held.js';
import { blurFocus, chosenState, holdsText, listState, optionItem, turnList, unwatchList, watchList } from './lists.js';
import { look } from './look.js';
import { identify, node } from './nodes.js';
import { boxesInView, firstRestyled, frameCorner, largestCutPane } from './pixels.js';
import { boxOf } from './points.js';
import { followTools } from './redrawn.js';
import { afterWheel, revealText, scrollPane } from './scroll.js';
import { asksToWait, awaitEffect, nextChange, ready } from './settle.js';
import { wholeText } from './whole.js';

/** @type {Record<string, (...args: any[]) => unknown>} */
const calls = {
  look, find: findElements, describeAll, shows, images, extract,
  sizes, title, browserError, isThere, hasFrames, focusedField, focusHolder, isFocusSecret, sealFocus,
  aim, through, boxOf, begin: beginUnaimed, disarm, quiet: finishInput, ready, change: nextChange,
  optionsOf, stage, commit, insert, insertAimed, prefill, selectField, admitsInput, path, mimic,
  heldBy, heldAtLast, boxesFrom, rangeOf, takeFiles, asksToStay,
  paste, copied, insertLines, enterEditor, selectInEditor, drawnIn, drawsPart,
  watchList, unwatchList, listState, turnList, optionItem, chosenState, blurFocus, holdsText,
  wholeText, boxesInView, frameCorner, largestCutPane, firstRestyled, hasChangedSinceLook, awaitEffect, asksToWait,
  scroll: scrollPane, afterWheel, revealText,
};

export const api = {
  node,
  ids: (/** @type {Element[]} */ found) => found.map(identify),
  /** @param {string} name @param {...unknown} args */
  async run(name, ...args) {
    clearCache();
    followTools();
    return JSON.stringify((await calls[name](...args)) ?? null);
  },
};
