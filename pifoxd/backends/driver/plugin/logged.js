// The objects of a page's last messages. They are looked into only when an agent asks, as a page can notice that.

const KEPT = 60;

/** Runs in the page. It calls no getter. @param {unknown} logged */
function written(logged) {
  /** @param {any} value @param {number} depth @returns {string} */
  function write(value, depth) {
    if (typeof value === 'string') return JSON.stringify(value.slice(0, 200));
    if (typeof value === 'function') return `function ${value.name}`;
    if (typeof value !== 'object' || !value || value instanceof Date || value instanceof RegExp) return String(value);
    if (value.nodeType === 1) return `<${value.localName}${value.id ? `#${value.id}` : ''}>`;
    if (typeof value.stack === 'string') {
      const frames = value.stack.split('\n').filter((/** @type {string} */ line) => /:\d+:\d+\)?$/.test(line));
      return [`${value.name}: ${value.message}`, ...(depth ? [] : frames).map((/** @type {string} */ line) => `    at ${line.trim().replace(/^at /, '')}`)].join('\n');
    }
    if (depth > 3) return '…';
    const some = (/** @type {any[]} */ all, /** @type {(one: any) => string} */ each) => [...all.slice(0, 20).map(each), ...(all.length > 20 ? [`${all.length - 20} more`] : [])].join(', ');
    if (value instanceof Map || value instanceof Set) return `${value.constructor.name} ${write([...value], depth)}`;
    if (Array.isArray(value)) return `[${some(value, (one) => write(one, depth + 1))}]`;
    const member = (/** @type {string} */ key) => Object.getOwnPropertyDescriptor(value, key) ?? {};
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    return `${kind === 'Object' ? '' : `${kind} `}{${some(Object.keys(value), (key) => `${JSON.stringify(key)}: ${member(key).get ? '(getter)' : write(member(key).value, depth + 1)}`)}}`;
  }
  return write(logged, 0).slice(0, 4000);
}

export class Logged {
  /** @type {Map<number, any[]>} */
  kept = new Map();
  count = 0;

  /** Gives the message's number, or 0 if it has no objects. @param {any[]} values Playwright's handles */
  keep(values) {
    if (!values.some((value) => value._objectId)) return 0;
    this.kept.set(++this.count, values);
    for (const value of this.kept.get(this.count - KEPT) ?? []) value.dispose();
    this.kept.delete(this.count - KEPT);
    return this.count;
  }

  /** @param {number[]} numbers */
  async texts(numbers) {
    const textOf = (/** @type {any} */ value) => (value._objectId ? value.evaluate(written).catch(() => value.preview()) : value.preview());
    const read = async (/** @type {number} */ number) => [number, (await Promise.all(/** @type {any[]} */ (this.kept.get(number)).map(textOf))).join(' ')];
    const found = await Promise.allSettled(numbers.filter((number) => this.kept.has(number)).map(read));
    return found.flatMap((one) => (one.status === 'fulfilled' ? [one.value] : []));
  }
}
