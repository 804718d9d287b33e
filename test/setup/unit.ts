import type { TestProject } from 'vitest/node';
import { makeRunFolder, removeFolders } from './run-folder.js';

export default async function setup(project: TestProject) {
  const folder = await makeRunFolder(project);
  return () => removeFolders(folder);
}
