// Which parts of a large page a walk enters: those near the view, and those that have changed.
import { touched } from './changes.js';
import { DIALOGS } from './roles.js';
import { parentOf } from './tree.js';

const LARGE = 2000; // elements
let entered = new WeakSet();
const skipped = new WeakSet();
let hasLooked = false;

export class Laziness {
  /** @param {boolean} lazy @param {boolean} afresh forget what earlier walks entered */
  constructor(lazy, afresh) {
    if (afresh) entered = new WeakSet();
    if (afresh || !hasLooked) touched.clear(); // A change is news only to one who saw the page before it.
    hasLooked = true;
    this.isLazy = lazy;
    this.isOn = lazy && document.getElementsByTagName('*').length > LARGE;
    /** Elements that are entered wherever they are: on the way to a dialog, the focus, or a change. */
    this.wanted = new Set();
    const points = this.isOn ? [0.02, 0.5, 0.98].flatMap((y) => [0.1, 0.5, 0.95].map((x) => [x * innerWidth, y * innerHeight])) : [];
    const drawn = points.map(([x, y]) => document.elementFromPoint(x, y));
    for (let el of [...document.querySelectorAll(DIALOGS), document.activeElement, ...drawn, ...touched]) {
      for (; el && !this.wanted.has(el); el = parentOf(el)) this.wanted.add(el);
    }
    this.height = innerHeight;
  }

  /** @param {Element} el @param {DOMRect} box */
  shouldSkip(el, box) {
    const isFar = box.height > 0 && (box.bottom < -this.height / 4 || box.top > this.height * 3);
    return isFar && !this.wanted.has(el) && !entered.has(el);
  }

  /** Notes that an element is entered without a choice, so that it is not skipped once the page has grown. @param {Element} el */
  pass(el) {
    if (this.isLazy) entered.add(el);
  }

  /** Notes that an element is skipped, and gives whether it was before. @param {Element} el */
  skip(el) {
    const before = skipped.has(el);
    skipped.add(el);
    return before;
  }

  /**
   * Notes that an element is entered. `whole` says that nothing in it may be skipped, and `old` that it was there
   * at the last look but was not entered then.
   * @param {Element} el @param {boolean} wasOld
   */
  enter(el, wasOld) {
    const changed = touched.has(el);
    const whole = changed && el.getElementsByTagName('*').length < 60;
    const old = !changed && (wasOld || (skipped.has(el) && !entered.has(el)));
    entered.add(el);
    return { whole, old };
  }
}
