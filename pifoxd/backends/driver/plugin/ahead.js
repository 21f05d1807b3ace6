// For a Node that is started before the daemon knows all that it will need. It loads Playwright, then waits for the rest.
import { closeSync, readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';

createRequire(realpathSync(process.argv[1]))('playwright-core');
const pipe = Number(process.env.PIFOX_ORDERS);
const orders = readFileSync(pipe, 'utf8');
if (!orders) process.exit();
closeSync(pipe);
const { environment, folder } = JSON.parse(orders);
Object.assign(process.env, environment);
process.chdir(folder);
