// PiFox for pi: the daemon's tools over its socket, a /pifox command and a footer item.
// tools.json is generated from the daemon's registry by `make tools`.

import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const ROOT = join(HERE, "..", "..");
const POLL_MS = 5_000;
const LET_GO_MS = 600_000;
const PATIENCE_MS = 30_000;
const SUBCOMMANDS = ["status", "view", "start", "stop", "doctor", "cleanup", "reload", "authorize", "revoke"];
const NAMESPACE = { name: "pifox", description: "A shared browser: tabs, pages, web fetch and search" };
// A code-mode script gets only the structured result, so the text and the images go there too.
const EXTRA_OUTPUT = {
  text: { type: "string" },
  dataPath: { type: "string", description: "A JSON file with all of a result over 1 MB" },
  imageBlocks: { type: "array", items: { type: "object" }, description: "Show one with image(block)" },
};

// By session id. It outlives /reload, which so leaves the connection and the tabs alone.
/** @type {Map<string, Link>} */
const links = (/** @type {Json} */ (globalThis)[Symbol.for("pifox.links")] ??= new Map());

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
function pifoxctl(command, args) {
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
class Link {
  /** @type {import("node:net").Socket | null} */
  socket = null;
  /** @type {Promise<void> | null} */
  opening = null;
  path = "";
  waiting = new Map();
  lastId = 0;
  lastUse = 0;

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
    // A request too large or too deep to read is refused with a null id, as soon as it is sent.
    else if (error) this.waiting.get(id ?? this.lastId)?.reject(new Error(error.message));
    else this.waiting.get(id)?.resolve(result);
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

/** @param {string} duration */
function seconds(duration) {
  const [, amount, unit] = /^(\d+(?:\.\d+)?)\s*(s|m|min|h|)$/.exec(duration) ?? [];
  if (!Number(amount)) throw new Error("Give a time such as 90s, 30m or 2h.");
  return Math.ceil(Number(amount) * ({ s: 1, h: 3600 }[unit] ?? 60));
}

/**
 * @param {Json} pi
 * @param {string[]} [command] How to run pifoxctl. `pifoxctl install pi` passes it; otherwise it is looked for.
 */
export default function pifox(pi, command) {
  /** @type {{ protocol: number, limits: string[], settings: string[], tools: Json[] }} */
  const { protocol, limits: limitNames, settings: starts, tools } = JSON.parse(readFileSync(join(HERE, "tools.json"), "utf8"));
  const names = new Map(); // The daemon's name for each registered tool, to pi's.
  /** @type {Link | undefined} */
  let link;
  /** @type {NodeJS.Timeout | undefined} */
  let timer;

  /**
   * Not in the factory: there, a name that another extension also registers makes pi exit.
   * @param {Json[]} list
   */
  function register(list) {
    /** @type {Json[]} */
    const known = pi.getAllTools();
    for (const tool of list) {
      const name = known.some((other) => other.name === tool.name) ? `pifox_${tool.name}` : tool.name;
      names.set(tool.name, name);
      const output = tool.outputSchema;
      pi.registerTool({
        name,
        label: name,
        description: tool.description,
        parameters: tool.inputSchema,
        outputSchema: { ...output, properties: { ...EXTRA_OUTPUT, ...output.properties } },
        annotations: tool.annotations,
        namespace: NAMESPACE,
        exposure: tool.group === "default" ? "direct" : "deferred",
        /** @type {(...given: Json[]) => Promise<Json>} */
        execute: (_id, args, signal, onUpdate, ctx) => execute(tool.name, args, signal, onUpdate, ctx),
      });
    }
    if (!known.some((tool) => tool.exposure)) {
      // Before 0.99, pi ignores `exposure` and switches on whatever is registered.
      const active = new Set(pi.getActiveTools());
      for (const tool of list) if (tool.group !== "default") active.delete(names.get(tool.name));
      pi.setActiveTools([...active]);
    }
  }

  /** @param {string} name @param {Json} args @param {AbortSignal} signal @param {Json} onUpdate @param {Json} ctx */
  async function execute(name, args, signal, onUpdate, ctx) {
    if (!link) throw new Error("The pi session has ended.");
    const seesImages = ctx.model?.input?.includes("image") ?? true;
    if (name === "camofox_snapshot" && !seesImages) args = { ...args, screenshot: false };
    if (name === "pifox_handoff") ctx.ui.notify(`The agent needs you: ${String(args.reason).replace(/\p{Cc}/gu, " ")} Run /pifox view.`, "warning");
    /** @type {Options["onProgress"]} */
    const onProgress = ({ message }) => onUpdate?.({ content: [{ type: "text", text: message }], details: {} });
    /** @type {{ content: Json[], structuredContent: Json, isError?: boolean }} */
    const result = await link
      .request("tools/call", { name, arguments: args }, { signal, onProgress })
      .finally(() => void watch(ctx));
    const texts = result.content.filter((block) => block.type === "text");
    const imageBlocks = result.content.filter((block) => block.type === "image");
    const text = texts.map((block) => block.text).join("\n");
    // Thrown, since pi 0.87 takes a returned `isError` for success.
    if (result.isError) throw new Error(`${result.structuredContent.error.code}: ${text}`);
    if (name === "pifox_tools") {
      const found = tools.filter((tool) => result.structuredContent.tools.includes(tool.name));
      pi.setActiveTools([...new Set([...pi.getActiveTools(), ...found.map((tool) => names.get(tool.name))])]);
    }
    const unseen = [...texts, { type: "text", text: "The image is left out: this model reads only text." }];
    return {
      content: seesImages || !imageBlocks.length ? result.content : unseen,
      structuredContent: { text, imageBlocks, ...result.structuredContent },
      details: {},
    };
  }

  /** Keep the footer true, and let an unused daemon go. @param {Json} ctx */
  async function watch(ctx) {
    const watched = link;
    const status = await link?.send("pifox/status").catch(() => null);
    if (!link || link !== watched) return; // The session has ended, and `ctx` with it.
    const running = status?.server.state === "running";
    const { session } = link.identity;
    const tabs = status?.sessions.find((/** @type {Json} */ one) => one.name === session)?.tabs.length ?? 0;
    ctx.ui.setStatus("pifox", running ? `PiFox: ${tabs} tab${tabs === 1 ? "" : "s"}` : undefined);
    if (!running && !link.waiting.size && Date.now() - link.lastUse > LET_GO_MS) link.close();
    clearTimeout(timer);
    if (link.socket) timer = setTimeout(watch, POLL_MS, ctx).unref();
  }

  /** @param {Link} link @param {string} input @param {Json} ctx */
  async function subcommand(link, input, ctx) {
    const [word, ...rest] = input.trim().split(/\s+/);
    const name = word || "status";
    if (!SUBCOMMANDS.includes(name)) throw new Error(`Use /pifox ${SUBCOMMANDS.join("|")}.`);
    if (name === "start") {
      await link.request("pifox/start", {}, { onProgress: ({ message }) => ctx.ui.setStatus("pifox", message) });
      return pifoxctl(command, ["status"]);
    }
    if (name === "doctor") ctx.ui.setStatus("pifox", "PiFox: checking");
    if (name !== "authorize" && name !== "revoke") return pifoxctl(command, [name]);
    const timed = name === "authorize" && rest.length > 0;
    const done = await link.request(`pifox/${name}`, timed ? { seconds: seconds(rest.join(" ")) } : {});
    if (name === "revoke") return "This session is locked out of the browser until /pifox authorize.";
    const extent = done.needed ? (timed ? ` for ${rest.join(" ")}` : done.seconds ? " for an hour" : "") : ", which is not locked";
    return `This session may use profile "${done.profile}"${extent}.`;
  }

  /** @param {string} input @param {Json} ctx */
  async function handler(input, ctx) {
    if (!link) return;
    const [text, level] = await subcommand(link, input, ctx).then(
      (text) => [text, "info"],
      (error) => [error.message, "error"],
    );
    if (ctx.hasUI) ctx.ui.notify(text, level);
    else console.error(text);
    await watch(ctx);
  }

  /** @type {(name: string, handle: (event: Json, ctx: Json) => unknown) => void} */
  const on = (name, handle) => pi.on(name, handle);

  // After /reload or resume, pi draws the history before our tools are registered, and would not fold their results.
  pi.registerToolRenderer?.((/** @type {string} */ name, /** @type {() => Json} */ next) => {
    return next() ?? (tools.some((tool) => [tool.name, `pifox_${tool.name}`].includes(name)) ? {} : undefined);
  });

  on("session_start", (_event, ctx) => {
    const loaded = pi.getCommands().some((/** @type {Json} */ one) => one.name === "pifox");
    if (loaded && !names.size) return; // PiFox is installed twice, and the other copy came first.
    const session = `pi-${ctx.sessionManager.getSessionId()}`;
    const profile = process.env.PIFOX_USER_ID?.trim() || undefined;
    // A daemon that was started without these refuses us.
    const limits = Object.fromEntries(limitNames.map((/** @type {string} */ name) => [name, process.env[name]]));
    const settings = Object.fromEntries(Object.entries(process.env).filter(([name]) => starts.some((start) => name.startsWith(start))));
    const identity = { session, cwd: ctx.cwd, client: "pi", profile, limits, settings };
    link = links.get(session) ?? new Link(identity, protocol, command);
    links.set(session, link);
    if (link.socket) watch(ctx);
    if (names.size) return;
    register(tools.filter((tool) => !tool.name.startsWith("web_")));
    for (const name of ["pifox", "camofox"]) {
      pi.registerCommand(name, {
        description: `The shared browser: ${SUBCOMMANDS.join(", ")}`,
        getArgumentCompletions: (/** @type {string} */ start) =>
          SUBCOMMANDS.filter((word) => word.startsWith(start)).map((value) => ({ value, label: value })),
        handler,
      });
    }
  });

  // This follows every extension's session_start, so by now we know who owns the common names.
  on("resources_discover", () => {
    if (link) register(tools.filter((tool) => !names.has(tool.name)));
  });

  on("session_shutdown", async ({ reason }, ctx) => {
    const ended = link;
    link = undefined;
    clearTimeout(timer);
    if (!ended || reason === "reload") return;
    ctx.ui.setStatus("pifox", undefined);
    links.delete(ended.identity.session);
    await ended.release();
  });
}
