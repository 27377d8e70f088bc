// The linter's packages are installed outside this folder, and found through NODE_PATH.
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

export default [require('@eslint/js').configs.recommended, { files: ['*.js'], languageOptions: { globals: require('globals').browser } }];
