import path from 'node:path';
import axe from 'axe-core';
import { chromium, type Browser, type Locator, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchOptions } from '../../../scripts/chromium.mjs';

const WIDE = { width: 1280, height: 800 };
const NARROW = { width: 390, height: 800 };

/** One Chromium for all tests of a file. Each page has a profile of its own. */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch(launchOptions());
  });
  afterAll(() => browser?.close());

  /** The test fails on any error in the browser's console, unless it is `expected`. */
  return async function open(url: string, { token, expected }: { token?: string; expected?: RegExp } = {}) {
    // Spinners would keep a core busy.
    const context = await browser.newContext({ viewport: WIDE, reducedMotion: 'reduce' });
    context.setDefaultTimeout(60_000);
    const errors: string[] = [];
    context.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    context.on('weberror', (error) => errors.push(error.error().message));
    onTestFinished(async () => {
      await context.close();
      expect(errors.filter((error) => !expected?.test(error))).toEqual([]);
    });
    const page = await context.newPage();
    await page.goto(url);
    if (token) await signIn(page, token);
    return page;
  };
}

export async function signIn(page: Page, token: string) {
  await page.getByLabel('API token').fill(token);
  await page.keyboard.press('Enter');
  await page.getByRole('navigation', { name: 'Sections' }).waitFor();
}

export const button = (within: Page | Locator, name: string) => within.getByRole('button', { name, exact: true });
export const link = (within: Page | Locator, name: string) => within.getByRole('link', { name, exact: true });

export const main = (page: Page) => page.getByRole('main');
export const status = (page: Page) => page.locator('.page-header [role=status]');
export const graph = (page: Page) => page.getByRole('group', { name: 'Component graph' });
export const outcomes = (page: Page) => page.getByRole('table', { name: 'Outcomes' });

export async function confirm(page: Page, opener: string, verb: string, comment?: string) {
  await button(page, opener).first().click();
  const dialog = page.getByRole('dialog');
  if (comment) await dialog.getByRole('textbox').fill(comment);
  await button(dialog, verb).click();
  await dialog.waitFor({ state: 'detached' });
}

/** Waits until the element holds each of these. */
export async function shows(element: Locator, ...texts: (string | RegExp)[]) {
  for (const text of texts) await expect.poll(() => element.innerText()).toMatch(text);
}

/**
 * Fails on a serious finding of axe in either theme, and on a page too wide for a phone. With CONSOLE_SCREENSHOTS set
 * to a folder, it also saves a picture of each.
 */
export async function inspect(page: Page, name: string) {
  await page.getByText('Loading…').first().waitFor({ state: 'detached' });
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const folder = process.env.CONSOLE_SCREENSHOTS;
  const picture = (kind: string) =>
    folder && page.screenshot({ path: path.join(folder, `${name}-${kind}.png`), fullPage: true, caret: 'initial' });

  expect(await seriousFindings(page, {}), name).toEqual([]);
  await picture('light');
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await seriousFindings(page, { runOnly: ['color-contrast'] }), `${name}, dark`).toEqual([]);
  await picture('dark');
  await page.emulateMedia({ colorScheme: 'light' });
  await page.setViewportSize(NARROW);
  await picture('narrow');
  expect(await page.evaluate('document.documentElement.scrollWidth'), `${name}, narrow`).toBe(NARROW.width);
  await page.setViewportSize(WIDE);
}

async function seriousFindings(page: Page, options: axe.RunOptions) {
  // Preloading fetches the style sheets from a script, which is no part of the page's own doing.
  const settings = JSON.stringify({ ...options, preload: false, resultTypes: ['violations'] });
  const violations = await page.evaluate<axe.Result[]>(`axe.run(${settings}).then(({ violations }) => violations)`);
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
}
