// Runs axe-core, which has been loaded just before.

const MOST_NODES = 10;

/** @param {any} api @param {number} id of the element to audit, or 0 for all */
export async function run(api, id) {
  const { axe } = /** @type {any} */ (window);
  const options = { elementRef: true, iframes: false, preload: false, resultTypes: ['violations'] };
  const { violations, incomplete } = await axe.run(id ? api.node(id) : document, options);
  const faults = violations.map((/** @type {any} */ rule) => ({
    rule: rule.id,
    impact: rule.impact,
    help: rule.help,
    count: rule.nodes.length,
    nodes: rule.nodes.slice(0, MOST_NODES).map((/** @type {any} */ one) => ({
      id: api.ids([one.element])[0],
      selector: one.target.flat().join(' '),
      detail: [...one.any, ...one.all, ...one.none][0]?.message ?? '',
    })),
  }));
  return JSON.stringify({ version: axe.version, faults, undecided: incomplete.map((/** @type {any} */ rule) => rule.id) });
}
