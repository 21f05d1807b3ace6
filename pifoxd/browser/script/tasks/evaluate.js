// Runs an agent's script in the page, and answers with JSON that says what JSON cannot hold.

/** @param {string} source @param {number} limit most characters of the answer */
export async function run(source, limit) {
  const AsyncFunction = /** @type {any} */ ((async () => {}).constructor);
  const compiled = (/** @type {string} */ body, Maker = AsyncFunction) => {
    try {
      return new Maker(body);
    } catch {
      return null;
    }
  };

  function start() {
    const expression = compiled(`return (${source.replace(/;\s*$/, '')}\n)`);
    if (expression) return expression();
    // Plain statements give their last value. `return` or `await` among them needs a function.
    if (compiled(`class _ { static { ${source}\n} }`, Function)) return (0, eval)(source);
    const [, head, last] = /^(.*[;}]\s*\n|(?:.*\n)?(?:(?!\/\/)[^\n])*;)([^\n;]+);?\s*$/s.exec(source) ?? [];
    return ((last && compiled(head) && compiled(`${head}\nreturn (${last}\n)`)) || new AsyncFunction(source))();
  }

  let room = limit;
  /** @param {any} value @param {unknown[]} above @returns {unknown} */
  function plain(value, above) {
    const mark = (/** @type {string} */ $type, /** @type {unknown} */ text = undefined) => ({ $type, value: text });
    if ((room -= typeof value === 'string' ? value.length + 2 : 4) < 0) throw new RangeError(`The result is over ${limit} characters`);
    if (value === undefined) return mark('undefined');
    if (typeof value === 'number') return Number.isFinite(value) ? value : mark('number', String(value));
    if (typeof value === 'bigint' || typeof value === 'symbol') return mark(typeof value, String(value));
    if (typeof value === 'function') return mark('function', value.name);
    if (typeof value !== 'object' || value === null) return value;
    if (above.includes(value)) return mark('cycle');
    if (above.length >= 64) return mark('too deep');
    if (value === value.window) return mark('window');
    if (typeof value.nodeType === 'number' && typeof value.cloneNode === 'function') {
      return mark('node', value.nodeName.toLowerCase() + (value.id ? `#${value.id}` : ''));
    }
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    const within = (/** @type {unknown} */ part) => plain(part, [...above, value]);
    if (/^(Error|DOMException|RegExp|Promise)$/.test(kind)) return mark(kind, String(value));
    if (kind === 'Map' || kind === 'Set') return mark(kind, [...value].map(within));
    if (typeof value[Symbol.iterator] === 'function' && 'length' in value) return Array.from(value, within);
    if (typeof value.toJSON === 'function') return within(value.toJSON());
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, within(part)]));
  }

  try {
    const value = await start();
    return JSON.stringify({ value: plain(typeof value === 'function' ? await value() : value, []) });
  } catch (error) {
    return JSON.stringify({ error: String(error) });
  }
}
