import { lstatSync, readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { JobDirectory } from './job-directory.js';

/** A smaller upload is unpacked as quickly as it is reused. */
const MIN_ENTRIES = 50;

/**
 * Tells whether a job touched its upload, outside the root module's folder. No program can set a change time back, and
 * a folder's changes with its entries, so nothing needs to be read.
 */
export class UploadStamps {
  /** By path within the upload, a folder before its contents. */
  private constructor(private readonly stamps: Map<string, string>) {}

  /** Undefined if the upload is not worth reusing, or if its file system's times are too coarse to tell. */
  static of({ upload, layout }: JobDirectory): UploadStamps | undefined {
    const stamps = new Map<string, string>();
    const visit = (path: string, isFolder: boolean): void => {
      if (upload + path === layout.root) return;
      stamps.set(path, stampOf(upload + path));
      if (!isFolder) return;
      for (const entry of readdirSync(upload + path, { withFileTypes: true })) {
        visit(`${path}/${entry.name}`, entry.isDirectory());
      }
    };
    visit('', true);
    return stamps.size >= MIN_ENTRIES && lstatSync(upload).ctimeMs % 1 !== 0 ? new UploadStamps(stamps) : undefined;
  }

  /** For the two folders that change when the upload is moved and given a new root module. */
  renew({ upload, layout }: JobDirectory): this {
    for (const path of ['', dirname(layout.root).slice(upload.length)]) this.stamps.set(path, stampOf(upload + path));
    return this;
  }

  match({ upload }: JobDirectory): boolean {
    for (const [path, stamp] of this.stamps) if (stampOf(upload + path) !== stamp) return false;
    return true;
  }
}

function stampOf(path: string): string {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.ctimeMs}`;
}
