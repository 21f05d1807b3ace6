// The private line to the daemon: one JSON message a line, on the socket that is our stdin.
// Unlike a route, it carries events, needs no key, and tells us when the daemon has died.
import { Socket } from 'node:net';

const socket = new Socket({ fd: 0 });
socket.setEncoding('utf8').on('error', () => {});

export const isBehind = () => socket.writableLength > 8 << 20;

/** @param {object} message */
export function send(message) {
  socket.write(`${JSON.stringify(message)}\n`);
}

/**
 * @param {(op: string, args: any) => unknown} handle
 * @param {() => void} onEnd
 */
export function serve(handle, onEnd) {
  let partial = '';
  socket.on('close', onEnd).on('data', (chunk) => {
    const lines = String(chunk).split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? '';
    lines.forEach(async (line) => {
      const { id, op, args } = JSON.parse(line);
      try {
        const result = await handle(op, args);
        send({ id, result: Buffer.isBuffer(result) ? result.toString('base64') : result });
      } catch (error) {
        send({ id, error: error instanceof Error ? error.message : String(error) });
      }
    });
  });
}
