export { extractArchive } from './archive/extract.js';
export { ARCHIVE_LIMITS } from './archive/limits.js';
export { type Archive, readArchive } from './archive/read.js';
export { SourceCredentials, SourceSettings } from './settings.js';
export { directoryTree } from './upload/directory-tree.js';
export { packUpload, type Upload } from './upload/pack-upload.js';
export { VersionConstraints } from './versions.js';
