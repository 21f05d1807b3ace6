// PiFox for pi: the daemon's tools over its socket, a /pifox command and a footer item.
// tools.json is generated from the daemon's registry by `make tools`.

import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Link, pifoxctl } from "./link.js";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const POLL_MS = 5_000;
const LET_GO_MS = 600_000;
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

/** @import { Json, Options } from "./link.js" */

/** Whether it is worth asking which parts of the toolkit are on. */
function mentionsToolkit() {
  const home = (process.env.PIFOX_HOME?.trim() || "~/.pifox").replace(/^~(?=$|\/)/, homedir);
  const file = join(home, "config.toml");
  return Boolean(process.env.PIFOX_TOOLKIT?.trim()) || (existsSync(file) && /^[\s"']*toolkit/m.test(readFileSync(file, "utf8")));
}

/** pi's key for OpenAI, or else its Codex login. The newer ChatGPT login cannot make images. @param {Json} registry */
async function openaiCredential(registry) {
  for (const provider of ["openai", "openai-codex"]) {
    const model = registry.getAvailable().find((/** @type {Json} */ one) => one.provider === provider);
    const isLogin = provider === "openai-codex";
    if (!model || (!isLogin && registry.isUsingOAuth(model))) continue;
    const { apiKey, baseUrl = model.baseUrl } = await registry.getApiKeyAndHeaders(model);
    if (apiKey) return { token: apiKey, isLogin, url: isLogin ? baseUrl.replace(/(\/codex)?\/*$/, "/codex") : baseUrl };
  }
  return null;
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
  /** @type {import("./toolkit.js").Toolkit | undefined} */
  let toolkit;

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
      const definition = {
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
      };
      pi.registerTool(toolkit?.tools.includes(tool) ? toolkit.adapt(tool, definition) : definition);
    }
    if (!known.some((tool) => tool.exposure)) {
      // Before 0.99, pi ignores `exposure` and switches on whatever is registered.
      const active = new Set(pi.getActiveTools());
      for (const tool of list) if (tool.group !== "default" && !toolkit?.tools.includes(tool)) active.delete(names.get(tool.name));
      pi.setActiveTools([...active]);
    }
  }

  /** @param {string} name @param {Json} args @param {AbortSignal} signal @param {Json} onUpdate @param {Json} ctx */
  async function execute(name, args, signal, onUpdate, ctx) {
    if (!link) throw new Error("The pi session has ended.");
    const seesImages = ctx.model?.input?.includes("image") ?? true;
    link.lend = () => openaiCredential(ctx.modelRegistry);
    if (["camofox_snapshot", "computer_use_get_app_state"].includes(name) && !seesImages) args = { ...args, screenshot: false };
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
    if (name === "status") return [await pifoxctl(command, [name]), ...((await toolkit?.problems(ctx, openaiCredential)) ?? [])].join("\n");
    if (name !== "authorize" && name !== "revoke") return pifoxctl(command, [name]);
    if (name === "revoke") return link.request("pifox/revoke").then(() => "This session is locked out of the browser until /pifox authorize.");
    const [time, app] = rest.join(" ").split("@").map((words) => words.trim());
    const done = await link.request("pifox/authorize", { seconds: time ? seconds(time) : undefined, app });
    const span = time || (done.seconds && "an hour");
    const extent = done.needed ? (span ? ` for ${span}` : "") : ", which is not locked";
    return `This session may use ${app ? `your application "${app}"` : `profile "${done.profile}"`}${extent}.`;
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

  on("session_start", async (_event, ctx) => {
    const loaded = pi.getCommands().some((/** @type {Json} */ one) => one.name === "pifox");
    if (loaded && !names.size) return; // PiFox is installed twice, and the other copy came first.
    const session = `pi-${ctx.sessionManager.getSessionId()}`;
    const profile = process.env.PIFOX_USER_ID?.trim() || undefined;
    // A daemon that was started without these refuses us.
    const limits = Object.fromEntries(limitNames.map((/** @type {string} */ name) => [name, process.env[name]]));
    const settings = Object.fromEntries(Object.entries(process.env).filter(([name]) => starts.some((start) => name.startsWith(start))));
    const identity = { session, cwd: ctx.cwd, client: "pi", profile, limits, settings, environment: process.env, umask: process.umask(), lendsOpenai: true };
    link = links.get(session) ?? new Link(identity, protocol, command);
    links.set(session, link);
    if (link.socket) watch(ctx);
    if (names.size) return toolkit?.follow(ctx.model);
    if (mentionsToolkit()) {
      const { Toolkit } = await import("./toolkit.js");
      toolkit = await Toolkit.open(pi, command, names).catch((error) => void ctx.ui.notify(error.message, "error"));
    }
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
  on("resources_discover", (_event, ctx) => {
    if (!link) return;
    register([...tools, ...(toolkit?.tools ?? [])].filter((tool) => !names.has(tool.name)));
    toolkit?.follow(ctx.model);
  });

  // The daemon and the browser start while the model is still writing the call.
  on("message_update", ({ assistantMessageEvent: { type, partial, contentIndex } }) => {
    const name = type === "toolcall_start" && partial.content[contentIndex]?.name;
    if (!link || !name || ![...names.values()].includes(name)) return;
    const opensPage = [names.get("camofox_create_tab"), names.get("web_fetch")].includes(name);
    link.request(opensPage ? "pifox/prepare" : "ping").catch(() => {});
  });
  on("model_select", ({ model }) => toolkit?.follow(model));
  on("session_before_compact", (event, ctx) => toolkit?.compaction?.compact(event, ctx));
  on("before_provider_request", (event, ctx) => toolkit?.compaction?.replay(event.payload, ctx));
  on("message_end", ({ message }) => toolkit?.compaction?.hear(message));

  on("session_shutdown", async ({ reason }, ctx) => {
    toolkit?.follow(undefined);
    const ended = link;
    link = undefined;
    clearTimeout(timer);
    if (!ended || reason === "reload") return;
    ctx.ui.setStatus("pifox", undefined);
    links.delete(ended.identity.session);
    await ended.release();
  });
}
