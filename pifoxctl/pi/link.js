// A session's connection to the daemon.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { connect } from "node:net";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../..", import.meta.url)).slice(0, -1);
const PATIENCE_MS = 30_000;

/**
 * @typedef {any} Json A message of the protocol, or one of pi's objects: pi's types are not installed here.
 * @typedef {{ signal?: AbortSignal, onProgress?: (params: Json) => void }} Options
 */

/** The daemon hung up before it answered. */
class Lost extends Error {}

/**
 * Run pifoxctl, which alone knows where the socket is and how to start the daemon.
 * @param {string[] | undefined} command
 * @param {string[]} args
 * @returns {Promise<string>}
 */
export function pifoxctl(command, args) {
  const onPath = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const folders = [...onPath, join(homedir(), ".local/bin"), join(ROOT, ".venv/bin")];
  const file = command?.[0] ?? folders.map((folder) => join(folder, "pifoxctl")).find(existsSync);
  if (!file) {
    const quoted = `'${ROOT.replaceAll("'", "'\\''")}'`;
    const how = `\`uv tool install ${quoted}\` (or \`pipx install\`)`;
    return Promise.reject(new Error(`PiFox's daemon is not installed. Install it with ${how}, then try again.`));
  }
  return new Promise((resolve, reject) => {
    execFile(file, [...(command ?? []).slice(1), ...args], (error, stdout, stderr) => {
      if (error) reject(new Error(`${stdout}${stderr}`.trim() || error.message));
      else resolve(stdout.trimEnd());
    }).stdin?.end();
  });
}

/** One session's connection. It is made on first use, and again after a loss; nothing is sent twice. */
export class Link {
  /** @type {import("node:net").Socket | null} */
  socket = null;
  /** @type {Promise<void> | null} */
  opening = null;
  path = "";
  waiting = new Map();
  lastId = 0;
  lastUse = 0;
  /** @type {() => Promise<Json>} pi's OpenAI key or login, for a call that asks for it. */
  lend = async () => null;

  /** @param {Json} identity @param {number} protocol @param {string[]} [command] */
  constructor(identity, protocol, command) {
    this.identity = identity;
    this.protocol = protocol;
    this.command = command;
  }

  /** @param {string} method @param {Json} [params] @param {Options} [options] */
  async request(method, params, { signal, onProgress } = {}) {
    this.lastUse = Date.now();
    signal?.throwIfAborted();
    if (!this.socket) this.opening ??= this.open().finally(() => (this.opening = null));
    if (this.opening) {
      const aborted = new Promise((_, reject) => signal?.addEventListener("abort", () => reject(signal.reason)));
      await Promise.race([this.opening, aborted]);
    }
    return this.send(method, params, { signal, onProgress });
  }

  async open() {
    for (let tries = 3; ; tries--) {
      this.path = JSON.parse(await pifoxctl(this.command, ["daemon", "start", "--on-demand", "--json"])).socket;
      try {
        return await this.attach(PATIENCE_MS);
      } catch (error) {
        // A daemon may leave, for want of clients or for an upgrade, just as we arrive.
        if (!(error instanceof Lost) || tries === 1) throw error;
      }
    }
  }

  /** @param {number} timeout */
  async attach(timeout) {
    const socket = (this.socket = connect(this.path).setEncoding("utf8"));
    let partial = "";
    socket.on("data", (chunk) => {
      const lines = String(chunk).split("\n"); // readline would also split on U+2028.
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? "";
      for (const line of lines) this.receive(JSON.parse(line));
    });
    for (const event of ["error", "end"]) socket.on(event, () => this.socket === socket && this.close());
    try {
      const daemon = await this.send("pifox/attach", this.identity, { signal: AbortSignal.timeout(timeout) });
      if (daemon.protocol === this.protocol) return;
      throw new Error(
        `The running daemon (PiFox ${daemon.version}) speaks protocol ${daemon.protocol}, and this extension ` +
          `speaks ${this.protocol}. Upgrade the older one, run \`pifoxctl daemon stop\`, and restart pi.`,
      );
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** @param {string} method @param {Json} [params] @param {Options} [options] @returns {Promise<Json>} */
  send(method, params = {}, { signal, onProgress } = {}) {
    const id = ++this.lastId;
    let cancel = () => {};
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      if (!this.socket) throw new Error("The PiFox daemon went away, and nothing was done. Try again.");
      cancel = () => {
        this.write({ method: "notifications/cancelled", params: { requestId: id } });
        reject(signal?.reason);
      };
      signal?.addEventListener("abort", cancel);
      this.waiting.set(id, { resolve, reject, onProgress });
      this.socket.ref();
      this.write({ id, method, params: onProgress ? { ...params, _meta: { progressToken: id } } : params });
    }).finally(() => {
      signal?.removeEventListener("abort", cancel);
      this.waiting.delete(id);
      if (!this.waiting.size) this.socket?.unref(); // An idle socket must not keep `pi -p` alive.
    });
  }

  /** @param {Json} message */
  write(message) {
    /** @type {(key: string, value: unknown) => unknown} */
    const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
    this.socket?.write(`${JSON.stringify({ jsonrpc: "2.0", ...message }, wellFormed)}\n`);
  }

  /** @param {Json} message */
  receive({ id, method, params, result, error }) {
    if (method === "notifications/progress") this.waiting.get(params.progressToken)?.onProgress?.(params);
    else if (method === "notifications/pifox/openai") this.answerLoan(params.number);
    // A request too large or too deep to read is refused with a null id, as soon as it is sent.
    else if (error) this.waiting.get(id ?? this.lastId)?.reject(new Error(error.message));
    else this.waiting.get(id)?.resolve(result);
  }

  /** @param {number} number */
  async answerLoan(number) {
    const credential = await this.lend().catch(() => null);
    this.write({ method: "pifox/openai", params: { number, credential } });
  }

  close() {
    this.socket?.destroy();
    this.socket = null;
    const text = "outcome_unknown: The PiFox daemon went away before it answered. Look before you repeat an action.";
    for (const { reject } of this.waiting.values()) reject(new Lost(text));
  }

  /** The session is over. This starts no daemon, and does not wait long for one. */
  async release() {
    try {
      await this.opening;
      if (this.path && !this.socket) await this.attach(1000);
      await this.send("pifox/release", {}, { signal: AbortSignal.timeout(1000) });
    } catch {
      // With no daemon there are no pages, and a slow one still gets the request.
    }
    this.close();
  }
}
