// The linter's packages are installed outside this folder, and found through NODE_PATH.
import { createRequire } from 'node:module';

export default [
  createRequire(import.meta.url)('@eslint/js').configs.recommended,
  {
    files: ['*.js'],
    // The files are joined into one function.
    languageOptions: { sourceType: 'script' },
    rules: { eqeqeq: 'error', 'prefer-const': 'error', 'no-shadow': 'error' },
  },
];
