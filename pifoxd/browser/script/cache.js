// What is worked out at most once for each call from the daemon.

/**
 * @type {{
 *   labels?: Map<Node, Map<Element, HTMLLabelElement[]>>, hover?: string, uses?: Map<string, number>,
 *   rows?: Map<Element, Map<number, Element[]>>, odd?: Map<Element, Element | null>, ordinals?: Map<Element, number>,
 * }}
 */
export const cache = {};

export function clearCache() {
  cache.labels = cache.hover = cache.uses = cache.rows = cache.odd = cache.ordinals = undefined;
}
