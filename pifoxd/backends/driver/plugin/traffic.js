// What is kept of a page's traffic until the daemon asks for it.

const KEPT_FRAMES = 200;
const MOST_TEXT = 2000;
const MOST_BODY = 1 << 20;

/** @param {import('playwright-core').WebSocket} socket @param {(event: 'asked' | 'answered') => void} tell */
export function keepFrames(socket, tell) {
  const began = Date.now();
  const kept = { frames: /** @type {object[]} */ ([]), frameCount: 0 };
  const note = (/** @type {boolean} */ sent) => (/** @type {{ payload: string | Buffer }} */ { payload }) => {
    const text = typeof payload === 'string' ? Buffer.from(payload.slice(0, MOST_TEXT)).toString() : null; // A slice would keep all of it.
    if (kept.frames.push({ sent, ms: Date.now() - began, text, size: Buffer.byteLength(payload) }) > KEPT_FRAMES) kept.frames.shift();
    kept.frameCount++;
    tell(sent ? 'asked' : 'answered');
  };
  socket.on('framesent', note(true)).on('framereceived', note(false));
  return kept;
}

/** @param {any} request one of Playwright's, or what `keepFrames` gave @param {boolean} isAnswered */
export async function details(request, isAnswered) {
  if (request.frames) return request;
  const response = isAnswered ? await request.response() : null;
  const body = request.postDataBuffer();
  return {
    // Until the answer comes, only those that the page gave are known.
    requestHeaders: isAnswered ? await request.headersArray() : Object.entries(request.headers()).map(([name, value]) => ({ name, value })),
    responseHeaders: (await response?.headersArray()) ?? [],
    body: body?.subarray(0, MOST_BODY).toString('base64') ?? '',
    bodySize: body?.length ?? 0,
    timing: request.timing(),
  };
}
