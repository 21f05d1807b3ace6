// A partitioned cookie in Playwright's form, and as it travels to and from Camoufox: with Gecko's key for its
// partition after the path. `supervisor/setup/mends.cfg` is the other end.

const isCamoufox = process.env.PIFOX_ENGINE === 'camoufox';

/** @param {any} cookie */
export function toEngine(cookie) {
  const site = isCamoufox && cookie.partitionKey && URL.parse(cookie.partitionKey);
  if (!site) return cookie;
  const parts = [site.protocol.slice(0, -1), site.hostname];
  if (site.port) parts.push(site.port);
  // Gecko marks a frame that is of the top page's site, with another site's frame between them.
  if (cookie._crHasCrossSiteAncestor && `.${cookie.domain}`.endsWith(`.${site.hostname}`)) parts.push('f');
  return { ...cookie, path: `${cookie.path};(${parts.join(',')})` };
}

/** @param {any} cookie */
export function fromEngine(cookie) {
  const found = isCamoufox && /^(.*);\((\w+),([^,]+)(?:,(\d+))?(,f)?\)$/.exec(cookie.path);
  if (!found) return cookie;
  const [, path, scheme, host, port, foreign] = found;
  const crossSite = Boolean(foreign) || !`.${cookie.domain}`.endsWith(`.${host}`);
  return { ...cookie, path, partitionKey: `${scheme}://${host}${port ? `:${port}` : ''}`, _crHasCrossSiteAncestor: crossSite };
}
