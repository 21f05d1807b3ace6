// What is worked out at most once for each call from the daemon.

/** @type {{ labels?: Map<Node, Map<Element, HTMLLabelElement[]>>, hover?: string, uses?: Map<string, number> }} */
export const cache = {};

export function clearCache() {
  cache.labels = cache.hover = cache.uses = undefined;
}
