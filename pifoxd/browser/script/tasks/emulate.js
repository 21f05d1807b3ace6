// Tells one page's scripts of a place, permissions or a device, where its engine could only tell the whole profile.

/** Runs among the page's own scripts. @param {any} wanted */
function patch({ geolocation, permissions, device, offline }) {
  const define = (/** @type {object} */ owner, /** @type {string} */ name, /** @type {unknown} */ value) => Object.defineProperty(owner, name, { get: () => value, configurable: true });
  if (device) {
    define(Navigator.prototype, 'userAgent', device.userAgent);
    define(Navigator.prototype, 'maxTouchPoints', device.hasTouch ? 1 : 0);
  }
  if (offline !== undefined && offline === navigator.onLine) {
    define(Navigator.prototype, 'onLine', !offline);
    dispatchEvent(new Event(offline ? 'offline' : 'online'));
  }
  if (!(geolocation || permissions)) return;
  const granted = [...(permissions ?? []), ...(geolocation ? ['geolocation'] : [])];
  const stateOf = (/** @type {string} */ name) => (granted.includes(name) ? 'granted' : 'denied');
  const { query } = Permissions.prototype;
  Permissions.prototype.query = async function (asked) {
    const status = await query.call(this, asked);
    return /^(geolocation|notifications)$/.test(asked.name) ? /** @type {PermissionStatus} */ (define(status, 'state', stateOf(asked.name))) : status;
  };
  if (globalThis.Notification) {
    define(Notification, 'permission', stateOf('notifications'));
    Notification.requestPermission = async (then) => {
      then?.(Notification.permission);
      return Notification.permission;
    };
  }
  /** @param {any} found @param {any} failed */
  function locate(found, failed) {
    const [latitude, longitude] = geolocation ?? [];
    const coords = { latitude, longitude, accuracy: 10, altitude: null, altitudeAccuracy: null, heading: null, speed: null };
    const error = { code: granted.includes('geolocation') ? 2 : 1, message: 'No position', PERMISSION_DENIED: 1, POSITION_UNAVAILABLE: 2, TIMEOUT: 3 };
    return Number(setTimeout(() => (geolocation ? found({ coords, timestamp: Date.now() }) : failed?.(error))));
  }
  Object.assign(Geolocation.prototype, { getCurrentPosition: locate, watchPosition: locate });
}

/** @param {object} wanted */
export function run(wanted) {
  // Camoufox runs a document's first scripts apart from the page's.
  const page = /** @type {any} */ (document.defaultView).wrappedJSObject;
  if (page && page !== globalThis) page.eval(`(${patch})(${JSON.stringify(wanted)})`);
  else patch(wanted);
  return 'true';
}
