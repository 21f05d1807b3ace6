// What the daemon can call.
import { aim, through } from './aim.js';
import { mimic, path } from './by_selector.js';
import { clearCache } from './cache.js';
import { focusHolder, focusIsSecret } from './describe.js';
import { browserError, hasFrames, isThere, sizes, title } from './document.js';
import { extract, images } from './extract.js';
import { commit, insert, insertAimed, optionsOf, stage } from './fields.js';
import { findElements, shows } from './find.js';
import { beginUnaimed, disarm, finishInput } from './guard.js';
import { look } from './look.js';
import { identify, node } from './nodes.js';
import { boxOf } from './points.js';
import { scrollPane } from './scroll.js';
import { nextChange, ready } from './settle.js';

/** @type {Record<string, (...args: any[]) => unknown>} */
const calls = {
  look, find: findElements, shows, images, extract,
  sizes, title, browserError, isThere, hasFrames, focusIsSecret, focusHolder,
  aim, through, boxOf, begin: beginUnaimed, disarm, quiet: finishInput, ready, change: nextChange,
  optionsOf, stage, commit, insert, insertAimed, scroll: scrollPane, path, mimic,
};

export const api = {
  node,
  ids: (/** @type {Element[]} */ found) => found.map(identify),
  /** @param {string} name @param {...unknown} args */
  async run(name, ...args) {
    clearCache();
    return JSON.stringify((await calls[name](...args)) ?? null);
  },
};
