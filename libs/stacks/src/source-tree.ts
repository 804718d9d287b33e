/** Read access to files by normalised POSIX path. For an upload, `.` is the stack's folder and paths may start with `..`. */
export interface SourceTree {
  /** The names of the files directly in a folder, or undefined if there is no such folder. */
  list(directory: string): readonly string[] | undefined;
  read(path: string): Uint8Array;
  /** The files in a folder, at any depth, whose content is not there. */
  missing(directory: string): readonly MissingFile[];
}

export interface MissingFile {
  readonly path: string;
  readonly cause: 'lfs-pointer' | 'broken-link' | 'empty-submodule';
}

/** A `source` that is no local path, with the `version` beside it. */
export interface RemoteSource {
  readonly address: string;
  readonly version?: string;
}

/** The frozen files of a remote source. */
export interface SourcePackage {
  readonly id: string;
  /** Fit for a folder's name, and the same for every version, so that `path.module` survives an upgrade. */
  readonly name: string;
  /** The address without credentials. Diagnostics name a file in the package as `LABEL//PATH`. */
  readonly label: string;
  /** The version that a registry chose. */
  readonly version?: string;
  readonly tree: SourceTree;
}

/** A folder in the upload, or in a package. */
export interface Folder {
  readonly package?: SourcePackage;
  readonly path: string;
}

/** Gives a remote source's folder, the reason why it cannot be had, or undefined if it was not fetched. */
export type RemoteResolver = (source: RemoteSource) => Required<Folder> | { readonly failure: string } | undefined;
