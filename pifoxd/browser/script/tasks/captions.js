// A video's captions, from the data that YouTube gives its players.

/** @param {string} language @param {number} patience ms for the player to ask for captions */
export async function run(language, patience) {
  const page = /** @type {any} */ (window);
  const own = page.ytInitialPlayerResponse;
  for (const video of document.querySelectorAll('video')) video.muted = true;
  // The Android app's captions need no proof token, and no advert comes before them.
  const found = own && (await read(await asAndroid(own.videoDetails?.videoId, page.ytcfg?.get?.('INNERTUBE_API_KEY')), language, 0));
  return JSON.stringify(found?.body ? found : await read(own, language, patience));
}

/** @param {string} videoId @param {string | undefined} key */
function asAndroid(videoId, key) {
  const body = JSON.stringify({ context: { client: { clientName: 'ANDROID', clientVersion: '20.10.38' } }, videoId });
  const options = { method: 'POST', headers: { 'Content-Type': 'application/json' }, body, signal: AbortSignal.timeout(8000) };
  return fetch(`/youtubei/v1/player${key ? `?${new URLSearchParams({ key })}` : ''}`, { ...options, credentials: 'omit' })
    .then((answer) => answer.json())
    .catch(() => null);
}

/** @param {any} data what a player is told of its video @param {string} language @param {number} patience */
async function read(data, language, patience) {
  /** @type {any[]} */
  const tracks = data?.captions?.playerCaptionsTracklistRenderer?.captionTracks ?? [];
  const rank = (/** @type {any} */ { languageCode, kind }) => {
    const [has, wanted] = [languageCode.toLowerCase(), (language || 'en').toLowerCase()];
    return (has.split('-')[0] === wanted.split('-')[0] ? 0 : 4) + (kind === 'asr' ? 2 : 0) + (has === wanted ? 0 : 1);
  };
  const track = tracks.toSorted((a, b) => rank(a) - rank(b)).find((one) => !language || rank(one) < 4);
  const status = data?.playabilityStatus;
  const found = {
    isVideo: Boolean(data),
    refusal: status && status.status !== 'OK' ? String(status.reason ?? status.status) : '',
    title: data?.videoDetails?.title ?? '',
    languages: [...new Set(tracks.map((one) => one.languageCode))],
    language: track?.languageCode ?? '',
    automatic: track?.kind === 'asr',
    body: '',
  };
  if (!track) return found;

  const url = new URL(track.baseUrl, location.href);
  url.searchParams.set('fmt', 'json3');
  const get = () => fetch(url).then((answer) => (answer.ok ? answer.text() : '')).catch(() => '');
  found.body = await get();
  if (!found.body && patience) {
    // The server may want a proof token, which only the player's own request for captions carries.
    /** @type {URLSearchParams | undefined} */
    let proven;
    new PerformanceObserver((list) => {
      const asked = list.getEntries().findLast(({ name }) => name.includes('/api/timedtext') && name.includes('pot='));
      if (asked) proven = new URL(asked.name).searchParams;
    }).observe({ type: 'resource', buffered: true });
    const deadline = performance.now() + patience;
    while (!proven && performance.now() < deadline) {
      const player = /** @type {any} */ (document.getElementById('movie_player'));
      for (const method of ['mute', 'playVideo', 'toggleSubtitlesOn']) player?.[method]?.();
      await new Promise((done) => setTimeout(done, 250));
    }
    for (const name of ['pot', 'potc', 'c']) if (proven?.has(name)) url.searchParams.set(name, proven.get(name) ?? '');
    if (proven) found.body = await get();
  }
  return found;
}
