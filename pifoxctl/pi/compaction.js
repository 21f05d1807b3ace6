// Codex's remote compaction. OpenAI turns the history into one encrypted item, which is kept beside pi's own readable
// summary, and sent in its place to the model and account that made it. On any failure, the summary alone is used.

import { createHash } from "node:crypto";

/** @import { Json } from "./link.js" */

const PROVIDERS = ["openai", "openai-codex"];
const PATIENCE_MS = 180_000;
const BETA = { "x-codex-beta-features": "remote_compaction_v2" };
const MOST_USER_TEXT = 80_000; // characters of the user's own messages, which go before the item

/** A login's token changes and its account does not. Only a digest is stored. @param {Json} ctx */
async function ownerOf({ model, modelRegistry }) {
  const { apiKey, baseUrl = model.baseUrl } = await modelRegistry.getApiKeyAndHeaders(model);
  if (!apiKey) throw new Error("there is no key or login");
  const [, claims] = apiKey.split(".");
  const account = claims && JSON.parse(Buffer.from(claims, "base64url").toString())["https://api.openai.com/auth"]?.chatgpt_account_id;
  return createHash("sha256").update(JSON.stringify([model.provider, model.id, baseUrl, account || apiKey])).digest("hex");
}

/** @param {Json} item */
const textOf = (item) => (Array.isArray(item.content) ? item.content.map((/** @type {Json} */ part) => part.text ?? "").join("") : (item.content ?? ""));

/** @param {Json} ctx */
const lastCompaction = (ctx) => ctx.sessionManager.getBranch().findLast((/** @type {Json} */ entry) => entry.type === "compaction");

export class Compaction {
  /** @type {Set<string>} The compactions whose item OpenAI has refused. */
  refused = new Set();
  replayed = "";

  /** @param {Json} pi @param {Json} host pi's own module */
  constructor(pi, host) {
    this.pi = pi;
    this.host = host;
  }

  /** @param {Json} model */
  suits(model) {
    return PROVIDERS.includes(model?.provider) && model.api.endsWith("responses");
  }

  /** @param {Json} event @param {Json} ctx */
  async compact({ preparation, customInstructions, signal }, ctx) {
    // The item could not follow instructions, and would hide the summary that does.
    if (!this.suits(ctx.model) || customInstructions) return;
    const stream = (/** @type {Json[]} */ ...given) => ctx.modelRegistry.streamSimple(...given);
    const [summary, remote] = await Promise.allSettled([
      this.host.compact(preparation, ctx.model, undefined, undefined, undefined, signal, this.pi.getThinkingLevel(), stream),
      this.ask(preparation, AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)]), ctx),
    ]);
    if (summary.status === "rejected") return;
    if (remote.status === "fulfilled") return { compaction: { ...summary.value, details: { ...summary.value.details, pifox: remote.value } } };
    ctx.ui.notify(`Remote compaction failed, so pi's own summary is used: ${remote.reason.message}`, "warning");
    return { compaction: summary.value };
  }

  /** @param {Json} preparation @param {AbortSignal} signal @param {Json} ctx */
  async ask({ previousSummary, messagesToSummarize, turnPrefixMessages }, signal, ctx) {
    const owner = await ownerOf(ctx);
    const earlier = previousSummary ? [{ role: "compactionSummary", summary: previousSummary, timestamp: 0 }] : [];
    const history = [...earlier, ...messagesToSummarize, ...turnPrefixMessages];
    const messages = this.host.convertToLlm(history).filter((/** @type {Json} */ one) => one.role !== "system");
    /** @type {Json[]} */
    const made = [];
    /** @type {Json[]} */
    let sent = [];
    const answer = await ctx.modelRegistry.complete(ctx.model, { systemPrompt: ctx.getSystemPrompt(), messages }, {
      signal,
      headers: BETA,
      transport: "sse",
      maxRetries: 0,
      onPayload: (/** @type {Json} */ payload) => {
        sent = this.swapped(payload.input, lastCompaction(ctx), owner) ?? payload.input;
        return { ...payload, input: [...sent, { type: "compaction_trigger" }] };
      },
      onProviderStreamEvent: (/** @type {Json} */ { type, item }) => {
        if (type === "response.output_item.done" && item.type === "compaction") made.push(item);
      },
    });
    if (["error", "aborted"].includes(answer.stopReason)) throw new Error(answer.errorMessage ?? answer.stopReason);
    if (made.length !== 1 || !made[0].encrypted_content) throw new Error(`${made.length} items came, in place of one`);
    const users = [];
    let room = MOST_USER_TEXT;
    for (const text of sent.filter((item) => item.role === "user").map(textOf).reverse()) {
      if ((room -= text.length) < 0) break;
      if (text && !(previousSummary && text.includes(previousSummary))) users.unshift({ role: "user", content: [{ type: "input_text", text }] });
    }
    return { owner, items: [...users, { type: "compaction", encrypted_content: made[0].encrypted_content }] };
  }

  /** @param {Json} payload @param {Json} ctx */
  async replay(payload, ctx) {
    this.replayed = "";
    const entry = lastCompaction(ctx);
    // The payload's model may be another than the session's, as for a title or a routed request.
    if (!entry?.details?.pifox || !this.suits(ctx.model) || payload.model !== ctx.model.id) return;
    const input = this.swapped(payload.input, entry, await ownerOf(ctx).catch(() => ""));
    if (!input) return;
    this.replayed = entry.id;
    return { ...payload, input };
  }

  /** After a refusal, the next try has the summary. @param {Json} message */
  hear({ errorMessage }) {
    if (this.replayed && /encrypted|compaction/i.test(errorMessage ?? "")) this.refused.add(this.replayed);
  }

  /** @param {Json[]} input @param {Json} entry @param {string} owner */
  swapped(input, entry, owner) {
    if (entry?.details?.pifox?.owner !== owner || this.refused.has(entry.id)) return;
    const at = input.findIndex((item) => item.role === "user" && textOf(item).includes(`<summary>\n${entry.summary}\n</summary>`));
    return at < 0 ? undefined : input.toSpliced(at, 1, ...entry.details.pifox.items);
  }
}
