// For `node --import`: an unmodified camofox, with no driver, that launches Chromium for Camoufox.
import { createRequire, registerHooks } from 'node:module';

const playwright = createRequire(process.argv[1])('playwright-core');
playwright.firefox.launch = ({ handleSIGTERM, handleSIGINT, handleSIGHUP }) =>
  playwright.chromium.launch({ handleSIGTERM, handleSIGINT, handleSIGHUP, executablePath: process.env.STOCK_BROWSER });

registerHooks({
  load(url, context, next) {
    const source = {
      'index.js': 'export function Camoufox() {} export async function launchOptions() { return {}; }',
      'virtdisplay.js': 'export class VirtualDisplay { get() {} kill() {} }',
    }[url.split('/camoufox-js/dist/')[1]];
    return source ? { format: 'module', source, shortCircuit: true } : next(url, context);
  },
});
