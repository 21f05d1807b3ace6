// A video's captions, from the data that YouTube's watch page holds for its player.

/** @param {string} language @param {number} patience ms for the player to ask for captions */
export async function run(language, patience) {
  const data = /** @type {any} */ (window).ytInitialPlayerResponse;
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
  for (const video of document.querySelectorAll('video')) video.muted = true;
  if (!track) return JSON.stringify(found);

  const url = new URL(track.baseUrl, location.href);
  url.searchParams.set('fmt', 'json3');
  const get = () => fetch(url).then((answer) => (answer.ok ? answer.text() : '')).catch(() => '');
  found.body = await get();
  if (!found.body) {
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
  return JSON.stringify(found);
}
