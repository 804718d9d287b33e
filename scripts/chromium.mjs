import { existsSync } from 'node:fs';
import path from 'node:path';
import { installFromDebian } from './debian.mjs';
import { fail } from './shell.mjs';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
/** Chromium would otherwise start a renderer for each of these, for each window, even when headless. */
const UNSEEN_PAGES = [
  'InitialWebUI',
  'PreloadTopChromeWebUI',
  'SpareRendererForSitePerProcess',
  'WebUIOmniboxAimPopup',
  'WebUIOmniboxPopup',
  'WebUIReloadButton',
];
const ADVICE =
  'The tests of the console need Chromium. Install it (on Debian: sudo apt-get install chromium), or set CHROMIUM_PATH to a Chromium or Chrome program.';

/** For Playwright. The browser reaches nothing but loopback. */
export function launchOptions() {
  const executablePath = findChromium();
  if (!executablePath) throw new Error(ADVICE);
  const offline = ['quic', 'background-networking', 'component-update', 'sync'].map((each) => `--disable-${each}`);
  const args = [...offline, '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--disable-gpu'];
  return { executablePath, args: [...args, `--disable-features=${UNSEEN_PAGES.join()}`] };
}

export function provideChromium() {
  const { CHROMIUM_PATH: given } = process.env;
  if (given && !existsSync(given)) fail(`CHROMIUM_PATH is ${given}, and there is no such file.`);
  if (findChromium()) return;
  installFromDebian('chromium', ADVICE);
  if (!findChromium()) fail(ADVICE);
}

function findChromium() {
  const folders = (process.env.PATH ?? '').split(path.delimiter);
  const candidates = NAMES.flatMap((name) => folders.map((folder) => path.resolve(folder, name)));
  return process.env.CHROMIUM_PATH || candidates.find((candidate) => existsSync(candidate));
}
