import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { StackOrigin } from '#contracts';

/** Where a folder lies in its git repository. It reads git's files, since a CI job may have no git, or one that distrusts the checkout. */
export function originOf(directory: string): StackOrigin | undefined {
  const folder = realpathSync(directory);
  let root = folder;
  while (!existsSync(path.join(root, '.git'))) {
    if (path.dirname(root) === root) return undefined;
    root = path.dirname(root);
  }
  const gitDirectory = commonDirectory(path.join(root, '.git'));
  const remotes = remoteUrls(textOf(path.join(gitDirectory, 'config'))).map((url) => withoutCredentials(url, root));
  return {
    repositories: [...new Set([...remotes, pathToFileURL(gitDirectory).href.replace(/\/\.git$/, '')])].slice(0, 50),
    directory: path.relative(root, folder).replaceAll(path.sep, '/') || '.',
  };
}

/** In a linked worktree or a submodule, `.git` is a file that leads elsewhere. */
function commonDirectory(dotGit: string): string {
  const link = /^gitdir: (.+)/.exec(textOf(dotGit))?.[1]?.trim();
  const own = link === undefined ? dotGit : path.resolve(path.dirname(dotGit), link);
  return path.resolve(own, textOf(path.join(own, 'commondir')).trim());
}

function remoteUrls(config: string): string[] {
  const sections = config.split(/^\s*(?=\[)/m).filter((section) => /^\[remote\b/i.test(section));
  return sections.flatMap((section) => /^\s*url\s*=\s*"?([^"\r\n]+)/im.exec(section)?.[1]?.trim() ?? []);
}

/** As `HOST/PATH`, since a checkout's URL often holds a token. */
function withoutCredentials(url: string, root: string): string {
  if (url.startsWith('file:')) return url;
  const address =
    /^\w[\w+]*:\/\/(?:.*@)?([^/:]+)(?::\d*)?\/([^?#]*)/.exec(url) ?? /^(?:.*@)?([^/:]{2,}):\/?(.*)/.exec(url);
  if (!address) return pathToFileURL(path.resolve(root, url)).href;
  return `${address[1]}/${address[2]?.replace(/\.git\/?$/, '')}`;
}

function textOf(file: string): string {
  return statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, 'utf8') : '';
}
