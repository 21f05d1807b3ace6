// The toolkit in pi: its tools, and the rules by which they replace pi's own. It is loaded only if a part is listed.

import { readFileSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { pifoxctl } from "./link.js";

/** @import { Json } from "./link.js" */

const PI_PACKAGE = "@earendil-works/pi-coding-agent";
/** @type {Record<string, string[]>} */
const REPLACED = { shell: ["bash"], patch: ["edit", "write"] };
const PATCH_GRAMMAR = String.raw`start: "*** Begin Patch\n" section+ "*** End Patch" "\n"?
section: add | delete | update
add: "*** Add File: " TEXT "\n" ("+" TEXT? "\n")*
delete: "*** Delete File: " TEXT "\n"
update: "*** Update File: " TEXT "\n" ("*** Move to: " TEXT "\n")? row* "*** End of File\n"?
row: ("@@" | " " | "-" | "+") TEXT? "\n"
TEXT: /[^\n]+/
`;

/** The running pi's own module. One that Node loads as it is, as this one, does not get it by its name. */
function piModule() {
  const main = realpathSync(process.argv[1] ?? ".");
  const isPi = /coding-agent\/dist\/(bundle\/)?[\w-]+\.js$/.test(main);
  return import(isPi ? new URL("index.js", pathToFileURL(main)).href : PI_PACKAGE).catch(() => undefined);
}

/** The files that a patch names, each once and in one order, so that two patches cannot wait for each other. @param {string} text @param {string} cwd */
function filesIn(text, cwd) {
  const real = (/** @type {string} */ path) => {
    try {
      return realpathSync(path);
    } catch {
      return path;
    }
  };
  const names = text.matchAll(/^\s*\*\*\* (?:\w+ File|Move to):(.+)$/gm);
  return [...new Set(names.map(([, name]) => real(resolve(cwd, name.trim()))))].sort();
}

export class Toolkit {
  /** @type {import("./compaction.js").Compaction | undefined} */
  compaction;
  /** @type {string[]} The tools that the rule in force has switched off. */
  withheld = [];

  /** @param {Json} pi @param {string[] | undefined} command @param {Map<string, string>} names */
  static async open(pi, command, names) {
    const [text, host] = await Promise.all([pifoxctl(command, ["toolkit", "--json"]), piModule()]);
    const toolkit = new Toolkit(pi, host, names, JSON.parse(text));
    if (host && "compaction" in toolkit.parts) toolkit.compaction = new (await import("./compaction.js")).Compaction(pi, host);
    return toolkit;
  }

  /** @param {Json} pi @param {Json} host @param {Map<string, string>} names @param {{ parts: Record<string, string>, rules: Json[] }} listed */
  constructor(pi, host, names, { parts, rules }) {
    this.pi = pi;
    this.host = host;
    this.names = names;
    this.parts = parts;
    this.rules = rules;
    /** @type {Json[]} */
    const all = JSON.parse(readFileSync(new URL("toolkit.json", import.meta.url), "utf8"));
    this.tools = all.filter((tool) => parts[tool.group] === "");
  }

  /** @param {Json} tool @param {Json} definition */
  adapt(tool, definition) {
    const adapted = { ...definition, exposure: "direct", namespace: undefined, promptSnippet: tool.description.split(". ")[0] };
    if (tool.name === "apply_patch") {
      adapted.constrainedSampling = { type: "grammar", variants: { openai_lark: PATCH_GRAMMAR } };
      adapted.prepareArguments = (/** @type {Json} */ args) => (typeof args === "string" ? { input: args } : args);
      if (!this.host) adapted.executionMode = "sequential";
    }
    if (this.host && ["apply_patch", "exec_command"].includes(tool.name)) {
      adapted.execute = (/** @type {Json[]} */ ...given) => {
        const [, { input, cmd, workdir }, , , ctx] = given;
        const queued = filesIn(input ?? cmd, resolve(ctx.cwd, workdir ?? "")).reduceRight(
          (inner, path) => () => this.host.withFileMutationQueue(path, inner),
          () => definition.execute(...given),
        );
        return queued();
      };
    }
    return adapted;
  }

  /** Gives back what the last model's rule took, and applies this one's. @param {Json} model */
  follow(model) {
    const spellings = model ? [model.id, `${model.provider}/${model.id}`] : [];
    const rule = this.rules.find(({ pattern }) => spellings.some((name) => new RegExp(pattern).test(name)));
    const unwanted = Object.entries(REPLACED).flatMap(([part, pis]) => {
      const ours = this.tools.filter((tool) => tool.group === part).map((tool) => this.names.get(tool.name));
      if (rule?.[part] === false) return ours;
      return rule?.[part] && ours.length ? pis : [];
    });
    const active = [...new Set([...this.pi.getActiveTools(), ...this.withheld])];
    const withheld = active.filter((name) => unwanted.includes(name));
    if (withheld.length || this.withheld.length) this.pi.setActiveTools(active.filter((name) => !withheld.includes(name)));
    this.withheld = withheld;
  }

  /** What only pi can know. @param {Json} ctx @param {(registry: Json) => Promise<Json>} credential */
  async problems(ctx, credential) {
    const lines = [];
    if (this.parts.image === "" && !process.env.OPENAI_API_KEY && !(await credential(ctx.modelRegistry))) {
      lines.push("image cannot work: pi has no OpenAI key or Codex login, and `openai_key` would have to be set");
    }
    if ("compaction" in this.parts && !this.compaction?.suits(ctx.model)) {
      lines.push(`compaction cannot work: ${this.host ? "it needs a model of OpenAI's or Codex's" : "this pi does not give its modules"}`);
    }
    return lines.map((line) => line.padStart(line.length + 9));
  }
}
