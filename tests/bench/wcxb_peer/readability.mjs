// Readability + Turndown as a filter. Install with `npm ci` in this folder.
//
//   node readability.mjs URL < page.html     one page in, its markdown out
//   node readability.mjs                     lines of {"url", "html"} in, lines of {"markdown", "ms"} out
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { Readability } from "@mozilla/readability";
import { JSDOM, VirtualConsole } from "jsdom";
import TurndownService from "turndown";

const turndown = new TurndownService({ headingStyle: "atx", codeBlockStyle: "fenced" });

function convert(html, url) {
  // The silent console drops jsdom's complaints about style sheets.
  const { window } = new JSDOM(html, { url, virtualConsole: new VirtualConsole() });
  return turndown.turndown(new Readability(window.document).parse()?.content ?? "").toWellFormed();
}

if (process.argv[2]) {
  console.log(convert(await text(process.stdin), process.argv[2]));
} else {
  for await (const line of createInterface({ input: process.stdin })) {
    const { html, url } = JSON.parse(line);
    const start = performance.now();
    let result;
    try {
      result = { markdown: convert(html, url) };
    } catch (error) {
      result = { markdown: "", error: String(error) };
    }
    console.log(JSON.stringify({ ...result, ms: performance.now() - start }));
    await new Promise(setImmediate); // jsdom frees a window only once the event loop turns.
  }
}
